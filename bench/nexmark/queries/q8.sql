-- The people who joined and opened an auction within the same 10 seconds.
CREATE STREAM Joined AS SELECT id, name, window_start FROM Persons GROUP BY id, name, TUMBLE(10 SECONDS);
CREATE STREAM Selling AS SELECT seller, window_start FROM Auctions GROUP BY seller, TUMBLE(10 SECONDS);
CREATE OUTPUT STREAM Results AS
  SELECT j.id, j.name, j.window_start FROM Joined j JOIN Selling s ON j.id = s.seller WITHIN 0 SECONDS;
