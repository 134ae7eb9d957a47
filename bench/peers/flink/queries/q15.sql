SET 'results.key-columns' = '1';
SET 'table.exec.mini-batch.enabled' = 'true';
CREATE VIEW Results AS
  SELECT DATE_FORMAT(date_time, 'yyyy-MM-dd') AS `day`,
         count(*) AS bids,
         count(*) FILTER (WHERE price < 10000) AS low_bids,
         count(*) FILTER (WHERE price >= 10000 AND price < 1000000) AS middle_bids,
         count(*) FILTER (WHERE price >= 1000000) AS high_bids,
         count(DISTINCT bidder) AS bidders,
         count(DISTINCT bidder) FILTER (WHERE price < 10000) AS low_bidders,
         count(DISTINCT bidder) FILTER (WHERE price >= 10000 AND price < 1000000) AS middle_bidders,
         count(DISTINCT bidder) FILTER (WHERE price >= 1000000) AS high_bidders,
         count(DISTINCT auction) AS auctions,
         count(DISTINCT auction) FILTER (WHERE price < 10000) AS low_auctions,
         count(DISTINCT auction) FILTER (WHERE price >= 10000 AND price < 1000000) AS middle_auctions,
         count(DISTINCT auction) FILTER (WHERE price >= 1000000) AS high_auctions
  FROM Bids GROUP BY DATE_FORMAT(date_time, 'yyyy-MM-dd');
