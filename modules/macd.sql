-- Moving average convergence and divergence, with averages as in ema.sql, which start at their first value:
--   macd = EMA(price, fast) - EMA(price, slow),  signal = EMA(macd, signal),  histogram = macd - signal.
-- With start = 'mean' each average starts as a mean, as in TA-Lib. The two of the price start at the same row, so the
-- shorter skips the first prices. All three columns are NULL until the signal has started.
IMPORT 'prelude';
CREATE PARAMETER fast int = 12;
CREATE PARAMETER slow int = 26;
CREATE PARAMETER signal int = 9;
CREATE PARAMETER start string = 'first';
CREATE PARAMETER expiry interval = NULL;

CREATE INPUT STREAM Prices (time timestamp, symbol string, price double, rest @row) TIME time;

CREATE FUNCTION alpha(period) AS 2 / (period + 1);
CREATE FUNCTION seed(period) AS seed_values($start, period);
CREATE FUNCTION skipped(period) AS seed(greatest($fast, $slow)) - seed(period);

CREATE OUTPUT STREAM Macd AS
  WITH Gaps AS (
    SELECT *, ema(price, alpha($fast), seed($fast), skipped($fast)) OVER w
              - ema(price, alpha($slow), seed($slow), skipped($slow)) OVER w AS macd
    FROM Prices WHERE isfinite(price) WINDOW w AS (PARTITION BY symbol)),
  Signals AS (SELECT *, ema(macd, alpha($signal), seed($signal)) OVER (PARTITION BY symbol) AS signal FROM Gaps)
  SELECT time, symbol, price, rest, CASE WHEN signal IS NOT NULL THEN macd END AS macd,
         signal, macd - signal AS histogram
  FROM Signals
  EXPIRE AFTER $expiry;

TEST 'the signal trails the gap between the averages' PARAMETERS fast = 3, slow = 7, signal = 3 BEGIN
  SEND Prices VALUES (at(0), 'ACME', 8), (at(1), 'BOLT', 50), (at(2), 'ACME', 16), (at(3), 'ACME', NULL), (at(4), 'ACME', 2);
  -- ACME's fast average is 8, 12, 7, and its slow one 8, 10, 8.
  EXPECT Macd (macd, signal, histogram) VALUES (0, 0, 0), (0, 0, 0), (2, 1, 1), (-1, 0, -1);
END;

TEST 'the averages can start as means that end at the same price' PARAMETERS fast = 3, slow = 7, signal = 3, start = 'mean' BEGIN
  SEND Prices VALUES (at(0), 'ACME', 1), (at(1), 'ACME', 1), (at(2), 'ACME', 1), (at(3), 'ACME', 1), (at(4), 'ACME', 6),
                     (at(5), 'ACME', 8), (at(6), 'ACME', 10), (at(7), 'ACME', 12);
  EXPECT Macd (macd) VALUES (NULL), (NULL), (NULL), (NULL), (NULL), (NULL), (NULL), (NULL);
  SEND Prices VALUES (at(8), 'ACME', 2), (at(9), 'ACME', 9);
  -- The fast average is 8, 10, 6, 7.5, and the slow one 4, 6, 5, 6.
  EXPECT Macd (macd, signal, histogram) VALUES (1, 3, -2), (1.5, 2.25, -0.75);
END;
