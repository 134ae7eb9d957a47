-- Bollinger bands: `middle` is the mean of a symbol's last `period` prices, and `lower` and `upper` lie
-- `deviations` of their population standard deviation from it. All are NULL until there are that many prices.
IMPORT 'prelude';
CREATE PARAMETER period int = 20;
CREATE PARAMETER deviations double = 2;
CREATE PARAMETER expiry interval = NULL;

CREATE INPUT STREAM Prices (time timestamp, symbol string, price double, rest @row) TIME time;

CREATE OUTPUT STREAM Bands AS
  WITH Recent AS (
    SELECT *, CASE WHEN count(*) OVER w = $period THEN avg(price) OVER w END AS middle,
           $deviations * stddev_pop(price) OVER w AS reach
    FROM Prices
    WHERE isfinite(price)
    WINDOW w AS (PARTITION BY symbol ROWS $period - 1 PRECEDING))
  SELECT * EXCLUDE (middle, reach), middle - reach AS lower, middle, middle + reach AS upper FROM Recent
  EXPIRE AFTER $expiry;

TEST 'the bands open with a move, and close on equal prices' PARAMETERS period = 2, deviations = 1.5 BEGIN
  SEND Prices VALUES (at(0), 'ACME', 10), (at(1), 'BOLT', 50), (at(2), 'ACME', NULL), (at(3), 'ACME', 14), (at(4), 'ACME', 14);
  EXPECT Bands (lower, middle, upper) VALUES (NULL, NULL, NULL), (NULL, NULL, NULL), (9, 12, 15), (14, 14, 14);
END;
