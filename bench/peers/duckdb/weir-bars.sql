CREATE INPUT STREAM Trades (time timestamp, symbol string, price double, size long) TIME time;
CREATE OUTPUT STREAM Bars AS
  SELECT window_start, symbol, first(price) AS open, max(price) AS high, min(price) AS low, last(price) AS close,
         sum(size) AS volume
  FROM Trades GROUP BY symbol, TUMBLE(1 MINUTE);
