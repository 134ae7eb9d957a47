CREATE VIEW Results AS
  SELECT b.auction, b.bidder, b.price, b.date_time, l.label
  FROM (SELECT *, PROCTIME() AS arrival FROM Bids) b
  JOIN Labels FOR SYSTEM_TIME AS OF b.arrival AS l ON l.id = MOD(b.auction, 10000);
