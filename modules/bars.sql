-- Time bars: for each symbol and each window of `width`, the first, highest, lowest and last price, and
-- the volume. A window with no trade gives no bar.
CREATE PARAMETER width interval = 1 MINUTE;

CREATE INPUT STREAM Trades (time timestamp, symbol string, price double, size long) TIME time;

CREATE OUTPUT STREAM Bars AS
  SELECT window_start, symbol,
         first(price) AS open, max(price) AS high, min(price) AS low, last(price) AS close,
         sum(size) AS volume
  FROM Trades
  WHERE price IS NOT NULL
  GROUP BY symbol, TUMBLE($width);
