-- Exponential moving average: a symbol's first price, and from then on
--   ema = alpha * price + (1 - alpha) * ema, where alpha = 2 / (period + 1).
IMPORT 'prelude';
CREATE PARAMETER period int = 20;
CREATE PARAMETER expiry interval = 90 DAYS;

CREATE INPUT STREAM Prices (time timestamp, symbol string, price double, rest @row) TIME time;

CREATE OUTPUT STREAM Ema AS
  SELECT *, ema(price, 2 / ($period + 1)) OVER (PARTITION BY symbol) AS ema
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
