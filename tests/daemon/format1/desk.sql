CREATE INPUT STREAM Fills (time timestamp, symbol string, qty long) TIME time;
CREATE OUTPUT STREAM Bars AS
  SELECT window_start, symbol, sum(qty) AS qty FROM Fills GROUP BY symbol, TUMBLE(1 MINUTE);
