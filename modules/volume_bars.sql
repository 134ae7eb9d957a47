-- Volume bars: the first, highest, lowest and last price of a symbol's trades, until their sizes add up to
-- `volume`. The trade that gets there is not split, so a bar may hold more. `window_start` is its first trade's time.
IMPORT 'prelude';
CREATE PARAMETER volume long = 10_000;
CREATE PARAMETER expiry interval = NULL;

CREATE INPUT STREAM Trades (time timestamp, symbol string, price double, size long) TIME time;

CREATE OUTPUT STREAM Bars AS
  SELECT window_start, symbol,
         first(price) AS open, max(price) AS high, min(price) AS low, last(price) AS close,
         sum(size) AS volume
  FROM Trades
  WHERE price IS NOT NULL
  GROUP BY symbol, TUMBLE($volume OF size)
  EXPIRE AFTER $expiry;

TEST 'the excess of a bar does not count towards the next' PARAMETERS volume = 100 BEGIN
  SEND Trades VALUES (at(0), 'ACME', 10, 60), (at(1), 'BOLT', 5, 99), (at(2), 'ACME', NULL, 500), (at(3), 'ACME', 12, 90);
  EXPECT Bars VALUES (at(0), 'ACME', 10, 12, 10, 12, 150);
  SEND Trades VALUES (at(4), 'ACME', 11, 60), (at(5), 'BOLT', 4, 1);
  EXPECT Bars VALUES (at(1), 'BOLT', 5, 5, 4, 4, 100);
END;
