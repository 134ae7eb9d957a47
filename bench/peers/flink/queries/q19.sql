SET 'results.key-columns' = '2';
CREATE VIEW Results AS
  SELECT auction, place, bidder, price, channel, url, date_time, extra
  FROM (SELECT *, row_number() OVER (PARTITION BY auction ORDER BY price DESC) AS place FROM Bids)
  WHERE place <= 10;
