-- Realised volatility: sqrt(scale * mean(r^2)) over a symbol's last `period` returns r = ln(price / the one before).
-- `scale` is the number of returns in the time to quote it for, so 252 makes daily closes annual. It is NULL
-- until there are `period` returns. Prices that are not above zero are skipped.
IMPORT 'prelude';
CREATE PARAMETER period int = 20;
CREATE PARAMETER scale double = 1;
CREATE PARAMETER expiry interval = NULL;

CREATE INPUT STREAM Prices (time timestamp, symbol string, price double, rest @row) TIME time;

CREATE OUTPUT STREAM Volatility AS
  WITH Returns AS (
    SELECT *, ln(price / lag(price) OVER (PARTITION BY symbol)) AS r FROM Prices WHERE isfinite(price) AND price > 0)
  SELECT * EXCLUDE (r), CASE WHEN count(r) OVER w = $period THEN sqrt($scale * avg(r * r) OVER w) END AS volatility
  FROM Returns
  WINDOW w AS (PARTITION BY symbol ROWS $period - 1 PRECEDING)
  EXPIRE AFTER $expiry;

TEST 'it is the root of the mean squared return, scaled' PARAMETERS period = 2, scale = 8 BEGIN
  SEND Prices VALUES (at(0), 'ACME', 1), (at(1), 'ACME', exp(0.3)), (at(2), 'BOLT', 50), (at(3), 'ACME', exp(-0.1));
  EXPECT Volatility (volatility) VALUES (NULL), (NULL), (NULL), (2 * 0.5);
  SEND Prices VALUES (at(4), 'ACME', 0), (at(5), 'ACME', NULL), (at(6), 'ACME', exp(-0.1)), (at(7), 'ACME', exp(-0.1));
  EXPECT Volatility (volatility) VALUES (2 * 0.4), (0);
END;
