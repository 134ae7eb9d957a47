CREATE VIEW Results AS
  SELECT bidder, count(*) AS bids, window_start, window_end
  FROM TUMBLE(TABLE Bids, DESCRIPTOR(date_time), INTERVAL '10' SECOND)
  GROUP BY bidder, window_start, window_end;
