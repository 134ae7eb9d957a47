-- The mean of the leading bids in each category.
CREATE TABLE Leading (id long KEY, category long, price long);
INSERT INTO Leading
  SELECT a.id, a.category, b.price
  FROM Bids b ASOF JOIN Auctions a ON b.auction = a.id
  WHERE b.date_time <= a.expires
  ON CONFLICT DO UPDATE SET price = excluded.price WHERE excluded.price > price;
CREATE OUTPUT STREAM Results AS SELECT category, sum(price) // count(*) AS mean_price FROM Leading GROUP BY category;
