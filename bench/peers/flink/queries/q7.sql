CREATE VIEW Highest AS
  SELECT max(price) AS price, window_end FROM TUMBLE(TABLE Bids, DESCRIPTOR(date_time), INTERVAL '10' SECOND)
  GROUP BY window_start, window_end;
CREATE VIEW Results AS
  SELECT b.auction, b.bidder, b.price, b.date_time, b.extra FROM Bids b JOIN Highest h ON b.price = h.price
  WHERE b.date_time BETWEEN h.window_end - INTERVAL '10' SECOND AND h.window_end;
