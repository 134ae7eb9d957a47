-- The module macd of release 0.3.0, which saves the state that earlier_state_test.cpp restores.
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
