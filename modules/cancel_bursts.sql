-- Bursts of cancels: the cancel with which an account has made more than `max_cancels` in one symbol within `width`.
-- A burst is reported once, and lasts until a cancel finds the count within the limit again.
IMPORT 'prelude';
CREATE PARAMETER max_cancels long = 20;
CREATE PARAMETER width interval = 1 SECOND;

CREATE INPUT STREAM Cancels (time timestamp, account string, symbol string, rest @cancel) TIME time;

CREATE OUTPUT STREAM Bursts AS
  WITH Counted AS (
    SELECT *, count(*) OVER w AS cancels, first(now()) OVER w AS since
    FROM Cancels WINDOW w AS (PARTITION BY account, symbol RANGE $width PRECEDING))
  SELECT * FROM Counted
  QUALIFY cancels > $max_cancels AND lag(cancels, 1, 0) OVER (PARTITION BY account, symbol) <= $max_cancels
  EXPIRE AFTER $width;

TEST 'a burst is reported once, and the next one again' PARAMETERS max_cancels = 2, width = 10 SECONDS BEGIN
  SEND Cancels VALUES (at(0), 'ann', 'ACME'), (at(5), 'ann', 'ACME'), (at(10), 'ann', 'ACME'), (at(11), 'ann', 'ACME'),
                      (at(12), 'ann', 'ACME'), (at(22), 'ann', 'ACME'), (at(23), 'ann', 'ACME'), (at(24), 'ann', 'ACME');
  EXPECT Bursts (time, cancels, since) VALUES (at(10), 3, at(0)), (at(24), 3, at(22));
END;

TEST 'accounts and symbols count apart' PARAMETERS max_cancels = 1 BEGIN
  SEND Cancels VALUES (at(0), 'ann', 'ACME'), (at(0), 'bob', 'ACME'), (at(0), 'ann', 'BOLT'), (at(2), 'ann', 'ACME');
  EXPECT Bursts EMPTY;
END;
