-- Z-score: (price - mean) / population standard deviation, over a symbol's last `period` prices, this one
-- included. It is NULL until there are that many, and while they are all equal.
IMPORT 'prelude';
CREATE PARAMETER period int = 20;
CREATE PARAMETER expiry interval = NULL;

CREATE INPUT STREAM Prices (time timestamp, symbol string, price double, rest @row) TIME time;

CREATE OUTPUT STREAM Zscore AS
  SELECT *, CASE WHEN count(*) OVER w = $period
                 THEN (price - avg(price) OVER w) / nullif(stddev_pop(price) OVER w, 0) END AS zscore
  FROM Prices
  WHERE isfinite(price)
  WINDOW w AS (PARTITION BY symbol ROWS $period - 1 PRECEDING)
  EXPIRE AFTER $expiry;

TEST 'a price is measured against its own symbol' PARAMETERS period = 3 BEGIN
  SEND Prices VALUES (at(0), 'ACME', 1), (at(1), 'ACME', 1), (at(2), 'BOLT', 50), (at(3), 'ACME', 4), (at(4), 'ACME', 1);
  EXPECT Zscore (zscore) VALUES (NULL), (NULL), (NULL), (2 / sqrt(2)), (-1 / sqrt(2));
END;

TEST 'equal prices have no score' PARAMETERS period = 2 BEGIN
  SEND Prices VALUES (at(0), 'ACME', 0.3), (at(1), 'ACME', 0.1), (at(2), 'ACME', NULL), (at(3), 'ACME', 0.1);
  EXPECT Zscore (zscore) VALUES (NULL), (-1), (NULL);
END;
