-- Time bars: for each symbol and each window of `width`, the first, highest, lowest and last price, and
-- the volume. A window with no trade gives no bar.
CREATE PARAMETER width interval = 1 MINUTE;

CREATE INPUT STREAM Trades (time timestamp, symbol string, price double, size long) TIME time;

CREATE OUTPUT STREAM Bars AS
  SELECT window_start, symbol,
         first(price) AS open, max(price) AS high, min(price) AS low, last(price) AS close,
         sum(size) AS volume
  FROM Trades
  WHERE price IS NOT NULL
  GROUP BY symbol, TUMBLE($width);

TEST 'each symbol gets its bar when the clock leaves the window' BEGIN
  SEND Trades VALUES (TIMESTAMP '2025-03-03 09:00:00', 'ACME', 10, 100), (TIMESTAMP '2025-03-03 09:00:10', 'BOLT', 5, 1),
                     (TIMESTAMP '2025-03-03 09:00:20', 'ACME', 14, 100), (TIMESTAMP '2025-03-03 09:00:30', 'ACME', 8, 200),
                     (TIMESTAMP '2025-03-03 09:00:40', 'ACME', 9, 100), (TIMESTAMP '2025-03-03 09:00:50', 'ACME', NULL, 999);
  EXPECT Bars EMPTY;
  ADVANCE BY 1 HOUR;
  EXPECT Bars VALUES (TIMESTAMP '2025-03-03 09:00:00', 'ACME', 10, 14, 8, 9, 500),
                     (TIMESTAMP '2025-03-03 09:00:00', 'BOLT', 5, 5, 5, 5, 1);
END;

TEST 'a trade on the boundary opens the next bar' PARAMETERS width = 1 DAY BEGIN
  SEND Trades VALUES (DATE '2025-03-03', 'ACME', 10, 100), (DATE '2025-03-04', 'ACME', 11, 200);
  FINISH;
  EXPECT Bars (window_start, close, volume) VALUES (DATE '2025-03-03', 10, 100), (DATE '2025-03-04', 11, 200);
END;
