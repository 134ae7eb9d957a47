-- The publisher has no `trader`, so it is NULL. Its `high` and `low` are dropped.
CREATE INPUT STREAM Bars (
  symbol string, trader string, window_start timestamp, open double, close double, vwap double, volume long
);

CREATE OUTPUT STREAM Report AS
  SELECT window_start, symbol, trader, close, round(100 * (close / open - 1), 2) AS change_percent,
         round(vwap, 2) AS vwap, volume
  FROM Bars;
