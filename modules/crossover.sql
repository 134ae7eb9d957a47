-- Crossovers: the rows at which a symbol's `fast` line has got to the other side of its `slow` one, with a
-- `direction` of 1 if it is now above, and -1 if below. Lines that touch and part again have not crossed.
IMPORT 'prelude';
CREATE PARAMETER expiry interval = NULL;

CREATE INPUT STREAM Lines (time timestamp, symbol string, fast double, slow double, rest @row) TIME time;

CREATE OUTPUT STREAM Crosses AS
  SELECT *, sign(fast - slow) AS direction
  FROM Lines
  WHERE fast < slow OR fast > slow
  QUALIFY direction <> lag(direction) OVER (PARTITION BY symbol)
  EXPIRE AFTER $expiry;

TEST 'the first row of a symbol is no cross' BEGIN
  SEND Lines VALUES (at(0), 'ACME', 1, NULL), (at(1), 'ACME', 1, 2), (at(2), 'BOLT', 3, 2), (at(3), 'ACME', 3, 2),
                    (at(4), 'ACME', 4, 2), (at(5), 'BOLT', 1, 2);
  EXPECT Crosses (time, symbol, direction) VALUES (at(3), 'ACME', 1), (at(5), 'BOLT', -1);
END;

TEST 'a touch counts only if the line goes on through' BEGIN
  SEND Lines VALUES (at(0), 'ACME', 1, 2), (at(1), 'ACME', 2, 2), (at(2), 'ACME', 1, 2), (at(3), 'ACME', 2, 2), (at(4), 'ACME', 3, 2);
  EXPECT Crosses (time, direction) VALUES (at(4), 1);
END;
