-- The highest bids of each 10 seconds.
CREATE STREAM Highest AS SELECT max(price) AS price, window_start, window_end FROM Bids GROUP BY TUMBLE(10 SECONDS);
CREATE OUTPUT STREAM Results AS
  SELECT b.auction, b.bidder, b.price, b.date_time, b.extra
  FROM Bids b JOIN Highest h ON b.price = h.price WITHIN 10 SECONDS
  WHERE b.date_time BETWEEN h.window_start AND h.window_end;
