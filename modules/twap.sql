-- TWAP: for each symbol and each window of `width`, sum(price * the time for which it stood) / that time.
-- A price stands until the next, so a window opens with the last price before it. A symbol's first window counts
-- from its first price, and a window with no new price gives no row.
IMPORT 'prelude';
CREATE PARAMETER width interval = 1 MINUTE;
CREATE PARAMETER expiry interval = NULL;

CREATE INPUT STREAM Prices (time timestamp, symbol string, price double) TIME time;

CREATE FUNCTION area(price, span) AS coalesce(price * (span / $width), 0);

-- Each row ends the time of the price before it, and the window's end that of the last.
CREATE OUTPUT STREAM Twap AS
  WITH Steps AS (
    SELECT now() AS time, symbol, price, lag(price) OVER w AS before, lag(now(), 1, now()) OVER w AS since
    FROM Prices WHERE isfinite(price) WINDOW w AS (PARTITION BY symbol))
  SELECT window_start, symbol,
         (sum(area(before, time - greatest(since, window_start))) + area(last(price), window_end - last(time)))
           / area(1, window_end - greatest(first(since), window_start)) AS twap
  FROM Steps
  GROUP BY symbol, TUMBLE($width)
  EXPIRE AFTER $expiry;

TEST 'a price counts for as long as it stood' BEGIN
  SEND Prices VALUES (at(0), 'ACME', 10), (at(15), 'ACME', 99), (at(15), 'ACME', 14), (at(20), 'ACME', NULL),
                     (at(30), 'BOLT', 6), (at(50), 'BOLT', 9);
  ADVANCE TO at(60);
  EXPECT Twap VALUES (at(0), 'ACME', (10 * 15 + 14 * 45) / 60), (at(0), 'BOLT', (6 * 20 + 9 * 10) / 30);
END;

TEST 'a window opens with the price before it, however old' BEGIN
  SEND Prices VALUES (at(59), 'ACME', 10), (at(640), 'ACME', 16);
  FINISH;
  EXPECT Twap VALUES (at(0), 'ACME', 10), (at(600), 'ACME', (10 * 40 + 16 * 20) / 60);
END;
