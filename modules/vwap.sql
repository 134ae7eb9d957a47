-- Sliding VWAP: with each trade, sum(price * size) / sum(size) over its symbol's trades of the last
-- `width`. It is NULL while that volume is zero.
CREATE PARAMETER width interval = 1 MINUTE;

CREATE INPUT STREAM Trades (time timestamp, symbol string, price double, size long) TIME time;

CREATE OUTPUT STREAM Vwap AS
  SELECT time, symbol, price, sum(price * size) OVER w / NULLIF(sum(size) OVER w, 0) AS vwap
  FROM Trades
  WHERE price IS NOT NULL
  WINDOW w AS (PARTITION BY symbol RANGE $width PRECEDING);

TEST 'a trade counts until it is more than width old' PARAMETERS width = 1 DAY BEGIN
  SEND Trades VALUES (DATE '2025-03-03', 'ACME', 10, 100), (DATE '2025-03-03', 'BOLT', 5, 100),
                     (DATE '2025-03-04', 'ACME', 14, 300), (DATE '2025-03-05', 'ACME', 6, 100);
  EXPECT Vwap (symbol, vwap) VALUES ('ACME', 10), ('BOLT', 5), ('ACME', 13), ('ACME', 12);
END;

TEST 'no volume gives NULL, and no price gives no row' BEGIN
  SEND Trades VALUES (DATE '2025-03-03', 'ACME', 10, 0), (DATE '2025-03-03', 'ACME', NULL, 100);
  EXPECT Vwap (price, vwap) VALUES (10, NULL);
END;
