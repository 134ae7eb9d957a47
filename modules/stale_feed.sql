-- A stale-feed alarm: one row with `stale` true when a symbol has had no row for `timeout`, and one with
-- `stale` false when it is back. Live, the project needs `idle` or the arrival clock, or a feed that stops
-- altogether stops the clock too.
IMPORT 'prelude';
CREATE PARAMETER timeout interval = 10 SECONDS;
CREATE PARAMETER expiry interval = NULL;

CREATE INPUT STREAM Feed (time timestamp, symbol string) TIME time;

-- The first row of each symbol at each instant.
CREATE STREAM Heard AS
  SELECT symbol, now() AS heard, lag(now()) OVER (PARTITION BY symbol) AS before
  FROM Feed
  QUALIFY heard IS DISTINCT FROM before
  EXPIRE AFTER $expiry;

CREATE OUTPUT STREAM Alarms AS
  SELECT now() AS time, symbol, TRUE AS stale, old.heard AS last_heard
  FROM DELAY(Heard, $timeout) old ASOF JOIN Heard newest USING (symbol) WITHIN $timeout
  WHERE old.heard = newest.heard
  UNION ALL
  SELECT now(), symbol, FALSE, before FROM Heard WHERE heard - before > $timeout;

TEST 'a quiet symbol raises one alarm, and clears it when it is back' BEGIN
  SEND Feed VALUES (at(0), 'ACME'), (at(3), 'ACME'), (at(3), 'ACME'), (at(8), 'BOLT'), (at(16), 'BOLT');
  EXPECT Alarms VALUES (at(13), 'ACME', TRUE, at(3));
  ADVANCE TO at(100);
  EXPECT Alarms VALUES (at(26), 'BOLT', TRUE, at(16));
  SEND Feed VALUES (at(100), 'ACME'), (at(101), 'ACME');
  EXPECT Alarms VALUES (at(100), 'ACME', FALSE, at(3));
END;

TEST 'a row at the last moment is in time, and the end of the input is no silence' BEGIN
  SEND Feed VALUES (at(0), 'ACME'), (at(10), 'ACME'), (at(11), 'ACME');
  FINISH;
  EXPECT Alarms EMPTY;
END;
