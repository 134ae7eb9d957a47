-- Exponential moving average: a symbol's first price, and from then on
--   ema = alpha * price + (1 - alpha) * ema, where alpha = 2 / (period + 1).
-- With start = 'mean' it is NULL until it starts as the mean of the first `period` prices, as in TA-Lib.
IMPORT 'prelude';
CREATE PARAMETER period int = 20;
CREATE PARAMETER start string = 'first';
CREATE PARAMETER expiry interval = NULL;

CREATE INPUT STREAM Prices (time timestamp, symbol string, price double, rest @row) TIME time;

CREATE OUTPUT STREAM Ema AS
  SELECT *, ema(price, 2 / ($period + 1), seed_values($start, $period)) OVER (PARTITION BY symbol) AS ema
  FROM Prices
  WHERE isfinite(price)
  EXPIRE AFTER $expiry;

TEST 'each price pulls the average a quarter of the way' PARAMETERS period = 7 BEGIN
  SEND Prices VALUES (at(0), 'ACME', 8), (at(1), 'BOLT', 50), (at(2), 'ACME', 16), (at(3), 'ACME', 2);
  EXPECT Ema (symbol, ema) VALUES ('ACME', 8), ('BOLT', 50), ('ACME', 10), ('ACME', 8);
END;

TEST 'a NULL or a NaN leaves no trace' PARAMETERS period = 3 BEGIN
  SEND Prices VALUES (at(0), 'ACME', NULL), (at(1), 'ACME', 8), (at(2), 'ACME', 'NaN'::double), (at(3), 'ACME', 16);
  EXPECT Ema (ema) VALUES (8), (12);
END;

TEST 'each symbol can start with the mean of its first prices' PARAMETERS period = 3, start = 'mean' BEGIN
  SEND Prices VALUES (at(0), 'ACME', 2), (at(1), 'ACME', 9), (at(2), 'BOLT', 50), (at(3), 'ACME', NULL), (at(4), 'ACME', 4),
                     (at(5), 'ACME', 11);
  EXPECT Ema (ema) VALUES (NULL), (NULL), (NULL), (5), (8);
END;
