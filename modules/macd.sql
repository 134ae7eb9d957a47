-- Moving average convergence and divergence, with averages as in ema.sql, which start at their first value:
--   macd = EMA(price, fast) - EMA(price, slow),  signal = EMA(macd, signal),  histogram = macd - signal.
IMPORT 'prelude';
CREATE PARAMETER fast int = 12;
CREATE PARAMETER slow int = 26;
CREATE PARAMETER signal int = 9;
CREATE PARAMETER expiry interval = 90 DAYS;

CREATE INPUT STREAM Prices (time timestamp, symbol string, price double, rest @row) TIME time;

CREATE FUNCTION alpha(period) AS 2 / (period + 1);

CREATE OUTPUT STREAM Macd AS
  WITH Gaps AS (
    SELECT *, ema(price, alpha($fast)) OVER w - ema(price, alpha($slow)) OVER w AS macd
    FROM Prices WHERE isfinite(price) WINDOW w AS (PARTITION BY symbol))
  SELECT *, ema(macd, alpha($signal)) OVER (PARTITION BY symbol) AS signal, macd - signal AS histogram
  FROM Gaps
  EXPIRE AFTER $expiry;

TEST 'the signal trails the gap between the averages' PARAMETERS fast = 3, slow = 7, signal = 3 BEGIN
  SEND Prices VALUES (at(0), 'ACME', 8), (at(1), 'BOLT', 50), (at(2), 'ACME', 16), (at(3), 'ACME', NULL), (at(4), 'ACME', 2);
  -- ACME's fast average is 8, 12, 7, and its slow one 8, 10, 8.
  EXPECT Macd (macd, signal, histogram) VALUES (0, 0, 0), (0, 0, 0), (2, 1, 1), (-1, 0, -1);
END;
