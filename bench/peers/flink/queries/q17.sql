SET 'results.key-columns' = '2';
SET 'table.exec.mini-batch.enabled' = 'true';
-- With many keys, a local aggregation first costs more than it saves.
SET 'table.optimizer.agg-phase-strategy' = 'ONE_PHASE';
CREATE VIEW Results AS
  SELECT auction, DATE_FORMAT(date_time, 'yyyy-MM-dd') AS `day`,
         count(*) AS bids,
         count(*) FILTER (WHERE price < 10000) AS low_bids,
         count(*) FILTER (WHERE price >= 10000 AND price < 1000000) AS middle_bids,
         count(*) FILTER (WHERE price >= 1000000) AS high_bids,
         min(price) AS lowest, max(price) AS highest, avg(price) AS mean_price, sum(price) AS total
  FROM Bids GROUP BY auction, DATE_FORMAT(date_time, 'yyyy-MM-dd');
