-- The .state files beside this were saved from it, so it never changes.
CREATE INPUT STREAM Prints (time timestamp, symbol string, price double, size long) TIME time;

CREATE OUTPUT STREAM Running AS
  SELECT symbol, count(*) AS n, sum(CAST(price AS decimal(30,2))) AS exact, avg(size) AS mean, last([size]) AS sizes
  FROM Prints GROUP BY symbol;
CREATE OUTPUT STREAM Bars AS
  SELECT symbol, first(price) AS open, max(price) AS high, sum(size) AS volume
  FROM Prints GROUP BY symbol, TUMBLE(10 SECONDS);
CREATE OUTPUT STREAM Frames AS
  SELECT sum(price * size) OVER (PARTITION BY symbol RANGE 9 SECONDS PRECEDING) AS turnover,
         min(price) OVER (ROWS 4 PRECEDING) AS low, max(symbol) OVER () AS latest
  FROM Prints;
CREATE OUTPUT STREAM Moves AS
  SELECT a.price - b.price AS move FROM Prints a ASOF JOIN Prints b ON a.symbol = b.symbol AND a.time > b.time;

CREATE TABLE Volumes (symbol string KEY, volume long, last (price double, size long));
INSERT INTO Volumes SELECT symbol, size, (price, size) FROM Prints
  ON CONFLICT DO UPDATE SET volume = volume + excluded.volume, last = excluded.last;
CREATE OUTPUT STREAM Changed AS SELECT * FROM CHANGES(Volumes);
CREATE OUTPUT STREAM Totals AS SELECT sum(volume) AS volume, min(last.price) AS low FROM Volumes;

CREATE STREAM Adds AS SELECT symbol, 'add' AS action, size AS order_id, 'buy' AS side, price, size FROM Prints;
LOAD MODULE 'order_book' AS book INPUT Messages = Adds;
CREATE OUTPUT STREAM Levels AS SELECT * FROM book.Levels;
