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

TEST 'an order gets the first refusal that applies' PARAMETERS max_quantity = 100 BEGIN
  SEND Orders VALUES (DATE '2025-03-03', 'ann', 100), (DATE '2025-03-03', 'ann', 101), (DATE '2025-03-03', 'ann', 0),
                     (DATE '2025-03-03', 'ann', NULL), (DATE '2025-03-03', NULL, 500);
  EXPECT Accepted (account, quantity) VALUES ('ann', 100);
  EXPECT Refused (quantity, refusal) VALUES (101, 'too large'), (0, 'no quantity'), (NULL, 'no quantity'), (500, 'no account');
END;

TEST 'an account is blocked until it slows down' PARAMETERS max_quantity = 100, max_orders = 1, width = 1 DAY BEGIN
  SEND Orders VALUES (DATE '2025-03-03', 'ann', 1), (DATE '2025-03-04', 'ann', 2), (DATE '2025-03-04', 'bob', 3),
                     (DATE '2025-03-05', 'ann', 4), (DATE '2025-03-07', 'ann', 5);
  EXPECT Accepted (quantity) VALUES (1), (3), (5);
  EXPECT Refused (quantity, refusal) VALUES (2, 'too many'), (4, 'too many');
END;
