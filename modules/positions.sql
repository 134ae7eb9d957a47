-- Positions at average cost, for each account and symbol, with their profit and loss.
--   A fill that adds to a position averages its price into `cost`.
--   One that reduces it realises (price - cost) * the part closed, which is negative for a short position.
--   One that goes through zero opens the remainder at its own price. Each unit traded takes `fee` off `realised`.
--   unrealised = (mark - cost) * position, where the mark is the symbol's latest row of Prices, or else the cost.
-- Pnl has a row for each fill, and for each open position with each price.
IMPORT 'prelude';
CREATE PARAMETER fee double = 0;
CREATE PARAMETER expiry interval = NULL;

CREATE INPUT STREAM Fills (time timestamp, account string, symbol string, side string, quantity long, price double) TIME time;
CREATE INPUT STREAM Prices (time timestamp, symbol string, price double) TIME time;

CREATE TABLE Positions (account string KEY, symbol string KEY, position long NOT NULL, cost double, realised double);

CREATE STREAM Changes AS
  SELECT account, symbol, price,
         coalesce(CASE WHEN quantity > 0 AND isfinite(price) THEN direction(side) * quantity END,
                  error('a fill needs a side of buy or sell, a quantity and a price')) AS change
  FROM Fills;

CREATE FUNCTION closed(position, change) AS
  if(sign(position) = sign(change), 0, sign(position) * least(abs(position), abs(change)));

CREATE FUNCTION new_cost(position, cost, change, price) AS
  CASE WHEN position + change = 0 THEN NULL
       WHEN sign(position + change) <> sign(position) THEN price
       WHEN sign(change) <> sign(position) THEN cost
       ELSE (position * cost + change * price) / (position + change) END;

INSERT INTO Positions SELECT account, symbol, change, price, 0 - $fee * abs(change) FROM Changes
  ON CONFLICT DO UPDATE SET
    position = position + excluded.position,
    cost = new_cost(position, cost, excluded.position, excluded.cost),
    realised = realised + excluded.realised + coalesce((excluded.cost - cost) * closed(position, excluded.position), 0);

CREATE STREAM Marks AS SELECT symbol, price AS mark FROM Prices WHERE isfinite(price);

CREATE OUTPUT STREAM Pnl AS
  WITH Marked AS (
    SELECT p.*, mark FROM (SELECT new.* FROM CHANGES(Positions)) p ASOF LEFT JOIN Marks USING (symbol)
    UNION ALL
    SELECT p.*, mark FROM Marks JOIN Positions p USING (symbol) WHERE position <> 0)
  SELECT now() AS time, account, symbol, position, cost, mark, realised,
         coalesce((mark - cost) * position, 0) + 0 AS unrealised, realised + unrealised AS total
  FROM Marked
  EXPIRE AFTER $expiry;

TEST 'buying averages the cost, and selling realises against it' BEGIN
  SEND Fills VALUES (at(0), 'ann', 'ACME', 'buy', 100, 10), (at(1), 'ann', 'ACME', 'buy', 300, 14),
                    (at(2), 'ann', 'ACME', 'sell', 100, 15), (at(3), 'ann', 'ACME', 'sell', 300, 12);
  EXPECT Pnl (position, cost, realised, unrealised) VALUES (100, 10, 0, 0), (400, 13, 0, 0), (300, 13, 200, 0), (0, NULL, -100, 0);
  SEND Fills VALUES (at(4), 'ann', 'ACME', 'sell', 10, 20);
  EXPECT Positions VALUES ('ann', 'ACME', -10, 20, -100);
END;

TEST 'a position flips through zero, and back' BEGIN
  SEND Fills VALUES (at(0), 'ann', 'ACME', 'buy', 100, 10), (at(1), 'ann', 'ACME', 'sell', 150, 12),
                    (at(2), 'ann', 'ACME', 'sell', 50, 14), (at(3), 'ann', 'ACME', 'buy', 130, 9);
  EXPECT Pnl (position, cost, realised) VALUES (100, 10, 0), (-50, 12, 200), (-100, 13, 200), (30, 9, 600);
END;

TEST 'a price marks the open positions in its symbol' PARAMETERS fee = 0.5 BEGIN
  SEND Prices VALUES (at(0), 'ACME', 11);
  SEND Fills VALUES (at(1), 'ann', 'ACME', 'buy', 10, 10), (at(2), 'bob', 'ACME', 'sell', 20, 10), (at(3), 'bob', 'BOLT', 'buy', 2, 5);
  EXPECT Pnl (account, mark, realised, unrealised, total) VALUES ('ann', 11, -5, 10, 5), ('bob', 11, -10, -20, -30), ('bob', NULL, -1, 0, -1);
  SEND Prices VALUES (at(4), 'ACME', NULL), (at(5), 'ACME', 8);
  EXPECT Pnl (account, total) VALUES ('ann', -25), ('bob', 30);
  SEND Fills VALUES (at(6), 'ann', 'ACME', 'sell', 10, 8);
  SEND Prices VALUES (at(7), 'ACME', 9);
  EXPECT Pnl (account, total) VALUES ('ann', -30), ('bob', 10);
END;

TEST 'a fill that makes no sense is an error, and books nothing' BEGIN
  SEND Fills VALUES (at(0), 'ann', 'ACME', 'hold', 1, 10), (at(1), 'ann', 'ACME', 'buy', -1, 10), (at(2), 'ann', 'ACME', 'buy', 1, NULL);
  EXPECT ERRORS (time) VALUES (at(0)), (at(1)), (at(2));
  EXPECT Positions EMPTY;
END;
