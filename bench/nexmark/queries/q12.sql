-- How many bids each person made in each 10 seconds.
CREATE OUTPUT STREAM Results AS
  SELECT bidder, count(*) AS bids, window_start, window_end FROM Bids GROUP BY bidder, TUMBLE(10 SECONDS);
