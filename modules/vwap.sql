-- Sliding VWAP: with each trade, sum(price * size) / sum(size) over its symbol's trades of the last
-- `width`. It is NULL while that volume is zero.
CREATE PARAMETER width interval = 1 MINUTE;

CREATE INPUT STREAM Trades (time timestamp, symbol string, price double, size long) TIME time;

CREATE OUTPUT STREAM Vwap AS
  SELECT time, symbol, price, sum(price * size) OVER w / NULLIF(sum(size) OVER w, 0) AS vwap
  FROM Trades
  WHERE price IS NOT NULL
  WINDOW w AS (PARTITION BY symbol RANGE $width PRECEDING);
