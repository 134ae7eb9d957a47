CREATE VIEW Results AS
  SELECT auction, bidder, price, date_time, extra,
         DATE_FORMAT(date_time, 'yyyy-MM-dd') AS `day`, DATE_FORMAT(date_time, 'HH:mm') AS `minute`
  FROM Bids;
