-- As each auction closes, the mean price of its seller's last ten. Times are whole milliseconds.
CREATE TABLE Leading (id long KEY, seller long, expires timestamp, price long);
INSERT INTO Leading
  SELECT a.id, a.seller, a.expires, b.price
  FROM Bids b ASOF JOIN Auctions a ON b.auction = a.id
  WHERE b.date_time <= a.expires
  ON CONFLICT DO UPDATE SET price = excluded.price WHERE excluded.price > price;
CREATE OUTPUT STREAM Results AS
  SELECT seller, sum(price) OVER latest // count(*) OVER latest AS mean_price
  FROM TICKS(1 MILLISECOND) t JOIN Leading ON expires = t.time
  WINDOW latest AS (PARTITION BY seller ROWS 9 PRECEDING);
