-- The auctions with the most bids in the last 10 seconds, every 2 seconds. LIMIT 1 would lose the ties.
CREATE STREAM Counts AS SELECT auction, count(*) AS bids FROM Bids GROUP BY auction, HOP(10 SECONDS, 2 SECONDS);
CREATE STREAM Most AS SELECT max(bids) AS bids FROM Counts GROUP BY TUMBLE(2 SECONDS);
CREATE OUTPUT STREAM Results AS SELECT c.auction, c.bids FROM Counts c ASOF JOIN Most m ON true WHERE c.bids >= m.bids;
