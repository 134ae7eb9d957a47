-- A pre-trade limit on each account's position in each symbol. An order is accepted if, were it and all the open
-- orders on its side to fill, the position would not be beyond `max_position` on that side:
--   a buy needs position + buying + quantity <= max_position, and a sale -position + selling + quantity <= max_position.
-- An accepted order is open until Fills and Cancels have accounted for its quantity.
IMPORT 'prelude';
CREATE PARAMETER max_position long;

CREATE SCHEMA Lot (time timestamp, account string, symbol string, side string, quantity long);
CREATE INPUT STREAM Orders (rest @order) IMPLEMENTS Lot TIME time;
CREATE INPUT STREAM Fills Lot TIME time;
CREATE INPUT STREAM Cancels Lot TIME time;

CREATE TABLE Exposures (account string KEY, symbol string KEY, position long NOT NULL, buying long, selling long);

CREATE STREAM Checked AS
  SELECT o.*,
         CASE WHEN o.account IS NULL THEN 'no account'
              WHEN o.symbol IS NULL THEN 'no symbol'
              WHEN direction(side) IS NULL THEN 'no side'
              WHEN quantity IS NULL OR quantity <= 0 THEN 'no quantity'
              WHEN quantity > $max_position - coalesce(if(side = 'buy', position + buying, selling - position), 0)
                THEN 'position limit'
         END AS refusal
  FROM Orders o LEFT JOIN Exposures USING (account, symbol);

CREATE OUTPUT STREAM Accepted AS SELECT * EXCLUDE (refusal) FROM Checked WHERE refusal IS NULL;
CREATE OUTPUT STREAM Refused AS SELECT * FROM Checked WHERE refusal IS NOT NULL;

CREATE STREAM Changes AS
  SELECT account, symbol, side, 0 AS filled, quantity AS opened FROM Accepted
  UNION ALL SELECT account, symbol, side, quantity, -quantity FROM Fills
  UNION ALL SELECT account, symbol, side, 0, -quantity FROM Cancels;

-- A fill or a cancel of an order that did not pass through here leaves no negative quantity open.
INSERT OR IGNORE INTO Exposures SELECT account, symbol, 0, 0, 0 FROM Changes;
UPDATE Exposures e SET position = position + direction(side) * filled,
                       buying = greatest(buying + if(side = 'buy', opened, 0), 0),
                       selling = greatest(selling + if(side = 'sell', opened, 0), 0)
  FROM Changes c WHERE e.account = c.account AND e.symbol = c.symbol AND opened IS NOT NULL;
DELETE FROM Exposures e USING Changes c
  WHERE e.account = c.account AND e.symbol = c.symbol AND position = 0 AND buying = 0 AND selling = 0;

TEST 'open orders count, and those on the other side make no room' PARAMETERS max_position = 100 BEGIN
  SEND Orders VALUES (at(0), 'ann', 'ACME', 'buy', 60), (at(1), 'ann', 'ACME', 'sell', 100), (at(2), 'ann', 'ACME', 'buy', 41),
                     (at(3), 'ann', 'ACME', 'buy', 40), (at(4), 'ann', 'BOLT', 'buy', 99), (at(5), 'bob', 'ACME', 'buy', 98);
  EXPECT Accepted (quantity) VALUES (60), (100), (40), (99), (98);
  EXPECT Refused (quantity, refusal) VALUES (41, 'position limit');
END;

TEST 'a cancel makes room on its side, and a fill on the other' PARAMETERS max_position = 100 BEGIN
  SEND Orders VALUES (at(0), 'ann', 'ACME', 'buy', 100);
  SEND Fills VALUES (at(1), 'ann', 'ACME', 'buy', 70);
  SEND Cancels VALUES (at(2), 'ann', 'ACME', 'buy', 30);
  SEND Orders VALUES (at(3), 'ann', 'ACME', 'buy', 31), (at(4), 'ann', 'ACME', 'buy', 30),
                     (at(5), 'ann', 'ACME', 'sell', 171), (at(6), 'ann', 'ACME', 'sell', 170);
  EXPECT Accepted (quantity) VALUES (100), (30), (170);
  EXPECT Exposures VALUES ('ann', 'ACME', 70, 30, 170);
END;

TEST 'a position from elsewhere can be reduced, and a flat one is forgotten' PARAMETERS max_position = 100 BEGIN
  SEND Fills VALUES (at(0), 'ann', 'ACME', 'sell', 500);
  SEND Orders VALUES (at(1), 'ann', 'ACME', 'sell', 1), (at(2), 'ann', 'ACME', 'buy', 500);
  EXPECT Accepted (quantity) VALUES (500);
  SEND Fills VALUES (at(3), 'ann', 'ACME', 'buy', 500);
  EXPECT Exposures EMPTY;
END;

TEST 'an order that makes no sense is refused' PARAMETERS max_position = 100 BEGIN
  SEND Orders VALUES (at(0), NULL, 'ACME', 'buy', 1), (at(1), 'ann', NULL, 'buy', 1), (at(2), 'ann', 'ACME', 'B', 1),
                     (at(3), 'ann', 'ACME', 'buy', -1);
  EXPECT Refused (refusal) VALUES ('no account'), ('no symbol'), ('no side'), ('no quantity');
END;
