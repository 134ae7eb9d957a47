SET 'results.key-columns' = '1';
CREATE VIEW Leaders AS
  SELECT a.category, max(b.price) AS price
  FROM Auctions a JOIN Bids b ON b.auction = a.id AND b.date_time BETWEEN a.date_time AND a.expires
  GROUP BY a.id, a.category;
CREATE VIEW Results AS SELECT category, avg(price) AS mean_price FROM Leaders GROUP BY category;
