CREATE VIEW Counts AS
  SELECT auction, count(*) AS bids, window_start, window_end
  FROM HOP(TABLE Bids, DESCRIPTOR(date_time), INTERVAL '2' SECOND, INTERVAL '10' SECOND)
  GROUP BY auction, window_start, window_end;
CREATE VIEW Most AS SELECT max(bids) AS bids, window_start, window_end FROM Counts GROUP BY window_start, window_end;
CREATE VIEW Results AS
  SELECT c.auction, c.bids
  FROM Counts c JOIN Most m ON c.window_start = m.window_start AND c.window_end = m.window_end AND c.bids >= m.bids;
