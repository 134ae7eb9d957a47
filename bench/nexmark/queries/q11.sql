-- How many bids each person made in each session.
CREATE OUTPUT STREAM Results AS
  SELECT bidder, count(*) AS bids, window_start, window_end FROM Bids GROUP BY bidder, SESSION(10 SECONDS);
