-- A lock for each key, on rows of any kind. A request goes to Granted when its key is free, and until then waits
-- behind those that came before it. The key is held until its `holder` releases it, or for `timeout`, when the
-- request goes to TimedOut as well. Any other release goes to Ignored. A holder that asks again waits like any other.
-- The `time` of an output row is when that happened.
IMPORT 'prelude';
CREATE PARAMETER timeout interval = 10 SECONDS;

CREATE SCHEMA Claim (time timestamp, key string NOT NULL, holder string NOT NULL);
CREATE INPUT STREAM Requests (rest @request) IMPLEMENTS Claim TIME time;
CREATE INPUT STREAM Releases (rest @release) IMPLEMENTS Claim TIME time;

-- Each request takes a ticket, and waits behind the last ticket that was taken for its key.
CREATE SCHEMA Ticket (ticket long, key string, holder string, rest @request);
CREATE TABLE Locks (key string KEY, holder string, ticket long, last_ticket long);
CREATE TABLE Waiting (behind long KEY) IMPLEMENTS Ticket;

CREATE STREAM Queued AS
  SELECT r.*, last_ticket AS behind
  FROM (SELECT next_id() AS ticket, key, holder, rest FROM Requests) r LEFT JOIN Locks USING (key);
INSERT INTO Locks SELECT key, holder, ticket, ticket FROM Queued ON CONFLICT DO UPDATE SET last_ticket = excluded.ticket;
INSERT INTO Waiting SELECT * FROM Queued WHERE behind IS NOT NULL;

CREATE STREAM Grants AS SELECT * EXCLUDE (behind) FROM Queued WHERE behind IS NULL;

CREATE STREAM Released AS SELECT r.*, ticket FROM Releases r LEFT JOIN Locks USING (key, holder);
CREATE STREAM Overdue AS SELECT g.* FROM DELAY(Grants, $timeout) g JOIN Locks USING (key, ticket);
CREATE STREAM Freed AS SELECT key, ticket FROM Released WHERE ticket IS NOT NULL UNION ALL SELECT key, ticket FROM Overdue;

CREATE STREAM Next AS SELECT w.* FROM Freed f JOIN Waiting w ON w.behind = f.ticket;
INSERT INTO Grants SELECT * EXCLUDE (behind) FROM Next;
UPDATE Locks l SET holder = n.holder, ticket = n.ticket FROM Next n WHERE l.key = n.key;
DELETE FROM Waiting w USING Next n WHERE w.behind = n.behind;
DELETE FROM Locks l USING Freed f WHERE l.key = f.key AND l.last_ticket = f.ticket;

CREATE OUTPUT STREAM Granted AS SELECT now() AS time, key, holder, rest FROM Grants;
CREATE OUTPUT STREAM TimedOut AS SELECT now() AS time, key, holder, rest FROM Overdue;
CREATE OUTPUT STREAM Ignored AS SELECT now() AS time, key, holder, rest FROM Released WHERE ticket IS NULL;

TEST 'those who wait are served in order, and keys are independent' BEGIN
  SEND Requests VALUES (at(0), 'k', 'cy'), (at(1), 'k', 'bob'), (at(2), 'k', 'ann'), (at(3), 'other', 'ann');
  EXPECT Granted VALUES (at(0), 'k', 'cy'), (at(3), 'other', 'ann');
  SEND Releases VALUES (at(4), 'k', 'cy'), (at(5), 'k', 'bob'), (at(6), 'k', 'ann'), (at(7), 'other', 'ann');
  EXPECT Granted VALUES (at(4), 'k', 'bob'), (at(5), 'k', 'ann');
  EXPECT Locks EMPTY;
  EXPECT Waiting EMPTY;
END;

TEST 'only the holder can release' BEGIN
  SEND Requests VALUES (at(0), 'k', 'ann'), (at(1), 'k', 'bob');
  SEND Releases VALUES (at(2), 'k', 'bob'), (at(3), 'k', 'cy'), (at(4), 'other', 'ann');
  EXPECT Ignored VALUES (at(2), 'k', 'bob'), (at(3), 'k', 'cy'), (at(4), 'other', 'ann');
  EXPECT Granted (holder) VALUES ('ann');
END;

TEST 'each holder has its full time, and a release after that is ignored' BEGIN
  SEND Requests VALUES (at(0), 'k', 'ann'), (at(0), 'other', 'cy'), (at(1), 'k', 'bob');
  SEND Releases VALUES (at(11), 'k', 'ann');
  ADVANCE TO at(60);
  EXPECT Granted VALUES (at(0), 'k', 'ann'), (at(0), 'other', 'cy'), (at(10), 'k', 'bob');
  EXPECT TimedOut VALUES (at(10), 'k', 'ann'), (at(10), 'other', 'cy'), (at(20), 'k', 'bob');
  EXPECT Ignored (holder) VALUES ('ann');
  EXPECT Locks EMPTY;
END;

TEST 'the time-out of an earlier grant does not end a later one' BEGIN
  SEND Requests VALUES (at(0), 'k', 'ann');
  SEND Releases VALUES (at(1), 'k', 'ann');
  SEND Requests VALUES (at(5), 'k', 'ann');
  ADVANCE TO at(60);
  EXPECT TimedOut VALUES (at(15), 'k', 'ann');
END;
