-- Tick bars: for each `trades` trades of a symbol, the first, highest, lowest and last price, and the volume.
-- `window_start` is the time of the first of them.
IMPORT 'prelude';
CREATE PARAMETER trades long = 100;
CREATE PARAMETER expiry interval = NULL;

CREATE INPUT STREAM Trades (time timestamp, symbol string, price double, size long) TIME time;

CREATE OUTPUT STREAM Bars AS
  SELECT window_start, symbol,
         first(price) AS open, max(price) AS high, min(price) AS low, last(price) AS close,
         sum(size) AS volume
  FROM Trades
  WHERE price IS NOT NULL
  GROUP BY symbol, TUMBLE($trades ROWS)
  EXPIRE AFTER $expiry;

TEST 'each symbol counts its own trades that have a price' PARAMETERS trades = 3 BEGIN
  SEND Trades VALUES (at(0), 'ACME', 10, 1), (at(1), 'BOLT', 5, 7), (at(2), 'ACME', 12, 2), (at(3), 'ACME', NULL, 9);
  EXPECT Bars EMPTY;
  SEND Trades VALUES (at(4), 'ACME', 9, 3);
  EXPECT Bars VALUES (at(0), 'ACME', 10, 12, 9, 9, 6);
  FINISH;
  EXPECT Bars VALUES (at(1), 'BOLT', 5, 5, 5, 5, 7);
END;
