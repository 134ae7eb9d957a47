-- Simple moving average: the mean of a symbol's last `period` prices. It is NULL until there are that many.
IMPORT 'prelude';
CREATE PARAMETER period int = 20;
CREATE PARAMETER expiry interval = NULL;

CREATE INPUT STREAM Prices (time timestamp, symbol string, price double, rest @row) TIME time;

CREATE OUTPUT STREAM Sma AS
  SELECT *, CASE WHEN count(*) OVER w = $period THEN avg(price) OVER w END AS sma
  FROM Prices
  WHERE isfinite(price)
  WINDOW w AS (PARTITION BY symbol ROWS $period - 1 PRECEDING)
  EXPIRE AFTER $expiry;

TEST 'each symbol warms up by itself, on real prices' PARAMETERS period = 3 BEGIN
  SEND Prices VALUES (at(0), 'ACME', 1), (at(1), 'ACME', 2), (at(2), 'BOLT', 50), (at(3), 'ACME', NULL),
                     (at(4), 'ACME', 'NaN'::double), (at(5), 'ACME', 6), (at(6), 'ACME', 7);
  EXPECT Sma (price, sma) VALUES (1, NULL), (2, NULL), (50, NULL), (6, 3), (7, 5);
END;

TEST 'a symbol is remembered however long it is idle' PARAMETERS period = 2 BEGIN
  SEND Prices VALUES (DATE '2005-03-03', 'ACME', 1), (DATE '2025-03-03', 'ACME', 3);
  EXPECT Sma (sma) VALUES (NULL), (2);
END;

TEST 'with an expiry, a symbol that was idle starts afresh' PARAMETERS period = 2, expiry = 10 SECONDS BEGIN
  SEND Prices VALUES (at(0), 'ACME', 1), (at(10), 'ACME', 3), (at(21), 'ACME', 5);
  EXPECT Sma (sma) VALUES (NULL), (2), (NULL);
END;
