-- Wilder's relative strength index: 100 * gain / (gain + loss). These start as the mean rise and the mean fall
-- of a symbol's first `period` moves, and from then on
--   gain = (gain * (period - 1) + rise) / period, and loss likewise.
-- It is NULL until there are that many moves, and 50 if the price has never moved.
IMPORT 'prelude';
CREATE PARAMETER period int = 14;
CREATE PARAMETER expiry interval = NULL;

CREATE INPUT STREAM Prices (time timestamp, symbol string, price double, rest @row) TIME time;

-- An average that gives its nth value a weight of 1 / n is the plain mean.
CREATE FUNCTION weight(n) AS 1 / least(greatest(n, 1), $period);

CREATE OUTPUT STREAM Rsi AS
  WITH Moves AS (
    SELECT *, price - lag(price) OVER w AS move, row_number() OVER w - 1 AS moves
    FROM Prices WHERE isfinite(price) WINDOW w AS (PARTITION BY symbol)),
  Means AS (
    SELECT *, ema((abs(move) + move) / 2, weight(moves)) OVER w AS gain,
              ema((abs(move) - move) / 2, weight(moves)) OVER w AS loss
    FROM Moves WINDOW w AS (PARTITION BY symbol))
  SELECT time, symbol, price, rest,
         CASE WHEN moves < $period THEN NULL WHEN gain + loss = 0 THEN 50 ELSE 100 * (gain / (gain + loss)) END AS rsi
  FROM Means
  EXPIRE AFTER $expiry;

TEST 'it starts from plain means, and then smooths' PARAMETERS period = 3 BEGIN
  SEND Prices VALUES (at(0), 'ACME', 10), (at(1), 'ACME', 16), (at(2), 'ACME', 13), (at(3), 'ACME', NULL), (at(4), 'ACME', 16);
  EXPECT Rsi (rsi) VALUES (NULL), (NULL), (NULL), (75);  -- gain 3, loss 1
  SEND Prices VALUES (at(5), 'ACME', 12), (at(6), 'ACME', 20);
  EXPECT Rsi (rsi) VALUES (50), (75);                    -- 2 and 2, then 4 and 4/3
END;

TEST 'only rises, only falls, and no move' PARAMETERS period = 1 BEGIN
  SEND Prices VALUES (at(0), 'UP', 5), (at(0), 'DOWN', 5), (at(0), 'FLAT', 5), (at(1), 'UP', 6), (at(1), 'DOWN', 4), (at(1), 'FLAT', 5);
  EXPECT Rsi (rsi) VALUES (NULL), (NULL), (NULL), (100), (0), (50);
END;
