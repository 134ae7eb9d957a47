-- Checks orders of any kind, and sends each to Accepted or to Refused with all the columns that it came with.
-- An account may send `max_orders` within `width`. Refused orders count too, so a runaway sender stays
-- blocked until it slows down.
CREATE PARAMETER max_quantity long;
CREATE PARAMETER max_orders long = 100;
CREATE PARAMETER width interval = 1 SECOND;

CREATE INPUT STREAM Orders (time timestamp, account string, quantity long, rest @order) TIME time;

CREATE STREAM Checked AS
  SELECT *,
         CASE WHEN account IS NULL THEN 'no account'
              WHEN quantity IS NULL OR quantity <= 0 THEN 'no quantity'
              WHEN quantity > $max_quantity THEN 'too large'
              WHEN count(*) OVER recent > $max_orders THEN 'too many'
         END AS refusal
  FROM Orders
  WINDOW recent AS (PARTITION BY account RANGE $width PRECEDING);

CREATE OUTPUT STREAM Accepted AS SELECT * EXCLUDE (refusal) FROM Checked WHERE refusal IS NULL;
CREATE OUTPUT STREAM Refused AS SELECT * FROM Checked WHERE refusal IS NOT NULL;
