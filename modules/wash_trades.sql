-- Wash trades: each pair of a buy and a sale by one account, of the same quantity of one symbol, at most `width`
-- apart, where abs(buy_price - sell_price) <= tolerance * abs(buy_price). To watch accounts that have one owner,
-- give the owner as `account`.
IMPORT 'prelude';
CREATE PARAMETER width interval = 1 MINUTE;
CREATE PARAMETER tolerance double = 0;

CREATE INPUT STREAM Fills (time timestamp, account string, symbol string, side string, quantity long, price double) TIME time;

CREATE OUTPUT STREAM Washes AS
  WITH Signed AS (SELECT *, coalesce(direction(side), error('a side is buy or sell')) AS sign FROM Fills),
       Buys AS (SELECT * FROM Signed WHERE sign > 0), Sales AS (SELECT * FROM Signed WHERE sign < 0)
  SELECT now() AS time, account, symbol, quantity,
         b.time AS buy_time, b.price AS buy_price, s.time AS sell_time, s.price AS sell_price
  FROM Buys b JOIN Sales s USING (account, symbol, quantity) WITHIN $width
  WHERE abs(b.price - s.price) <= $tolerance * abs(b.price);

TEST 'either side may come first' PARAMETERS tolerance = 0.01 BEGIN
  SEND Fills VALUES (at(0), 'ann', 'ACME', 'buy', 10, 100), (at(1), 'bob', 'ACME', 'sell', 10, 100),
                    (at(2), 'bob', 'ACME', 'buy', 10, 100), (at(60), 'ann', 'ACME', 'sell', 10, 100.5);
  EXPECT Washes VALUES (at(2), 'bob', 'ACME', 10, at(2), 100, at(1), 100), (at(60), 'ann', 'ACME', 10, at(0), 100, at(60), 100.5);
END;

TEST 'another account, symbol, quantity, price or minute is no wash' BEGIN
  SEND Fills VALUES (at(0), 'ann', 'ACME', 'buy', 10, 100), (at(1), 'ann', 'ACME', 'buy', 10, 100),
                    (at(2), 'bob', 'ACME', 'sell', 10, 100), (at(3), 'ann', 'BOLT', 'sell', 10, 100),
                    (at(4), 'ann', 'ACME', 'sell', 11, 100), (at(5), 'ann', 'ACME', 'sell', 10, 100.01),
                    (at(62), 'ann', 'ACME', 'sell', 10, 100);
  EXPECT Washes EMPTY;
END;

TEST 'a side in another spelling is an error, and is not taken for innocence' BEGIN
  SEND Fills VALUES (at(0), 'ann', 'ACME', 'BUY', 10, 100);
  EXPECT ERRORS (time) VALUES (at(0));
END;
