SET 'results.key-columns' = '2';
CREATE VIEW Results AS
  SELECT auction, bidder, price, channel, url, date_time, extra
  FROM (SELECT *, row_number() OVER (PARTITION BY bidder, auction ORDER BY date_time DESC) AS place FROM Bids)
  WHERE place <= 1;
