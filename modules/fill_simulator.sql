-- Fills orders against quotes. An order's `price` is its limit, or NULL for a market order. It reaches the market
-- after `latency`, and fills there and then if it can: a buy at ask + slippage, and a sale at bid - slippage.
-- Otherwise it rests until a quote allows that, and then fills at its limit; after `lifetime` it goes to Cancels.
-- Orders fill whole, whatever the quoted size, and do not move the market.
IMPORT 'prelude';
CREATE PARAMETER latency interval = 1 MILLISECOND;
CREATE PARAMETER slippage double = 0;
CREATE PARAMETER lifetime interval = 1 MINUTE;
CREATE PARAMETER expiry interval = NULL;

CREATE SCHEMA Order (time timestamp, account string, symbol string, side string, quantity long, price double, rest @order);
CREATE INPUT STREAM Orders Order TIME time;
CREATE INPUT STREAM Quotes (time timestamp, symbol string, bid double, ask double) TIME time;

CREATE TABLE Resting (number long KEY) IMPLEMENTS Order;

CREATE FUNCTION offer(side, bid, ask) AS CASE side WHEN 'buy' THEN ask + $slippage WHEN 'sell' THEN bid - $slippage END;
CREATE FUNCTION takes(side, price, offer) AS
  (isfinite(offer) AND (price IS NULL OR direction(side) * (price - offer) >= 0)) IS TRUE;

CREATE STREAM Numbered AS SELECT *, next_id() AS number FROM Orders;
CREATE STREAM Arrived AS
  SELECT o.*, offer(side, bid, ask) AS offer
  FROM DELAY(Numbered, $latency) o ASOF LEFT JOIN Quotes USING (symbol)
  EXPIRE AFTER $expiry;

CREATE STREAM Waiting AS SELECT * EXCLUDE (offer) FROM Arrived WHERE NOT takes(side, price, offer);
INSERT INTO Resting SELECT * FROM Waiting;

CREATE STREAM Reached AS
  SELECT r.*, offer(side, bid, ask) AS offer FROM Quotes JOIN Resting r USING (symbol)
  WHERE takes(side, price, offer(side, bid, ask));
DELETE FROM Resting r USING Reached WHERE r.number = Reached.number;

CREATE STREAM Lapsed AS SELECT r.* FROM DELAY(Waiting, $lifetime) JOIN Resting r USING (number);
DELETE FROM Resting r USING Lapsed WHERE r.number = Lapsed.number;

CREATE OUTPUT STREAM Fills AS
  SELECT now() AS time, account, symbol, side, quantity, offer AS price, rest FROM Arrived WHERE takes(side, price, offer)
  UNION ALL
  SELECT now(), account, symbol, side, quantity, coalesce(price, offer), rest FROM Reached;

CREATE OUTPUT STREAM Cancels AS SELECT now() AS time, * EXCLUDE (time, number) FROM Lapsed;

TEST 'an order meets the quote that stands when it arrives' PARAMETERS latency = 2 SECONDS, slippage = 0.25 BEGIN
  SEND Quotes VALUES (at(0), 'ACME', 10, 11);
  SEND Orders VALUES (at(1), 'ann', 'ACME', 'buy', 100, NULL), (at(1), 'bob', 'ACME', 'sell', 50, 5);
  SEND Quotes VALUES (at(2), 'ACME', 12, 13), (at(2), 'BOLT', 1, 2), (at(4), 'ACME', 20, 21);
  EXPECT Fills VALUES (at(3), 'ann', 'ACME', 'buy', 100, 13.25), (at(3), 'bob', 'ACME', 'sell', 50, 11.75);
END;

TEST 'resting orders fill once, at their limits, in the order in which they came' BEGIN
  SEND Quotes VALUES (at(0), 'ACME', 10, 11);
  SEND Orders VALUES (at(1), 'bob', 'ACME', 'buy', 1, 9), (at(2), 'ann', 'ACME', 'buy', 2, 9.5), (at(3), 'ann', 'ACME', 'sell', 3, 12);
  SEND Quotes VALUES (at(4), 'ACME', 9, 10), (at(5), 'ACME', 7, 8), (at(6), 'ACME', 7, 8), (at(7), 'ACME', 12, 13);
  ADVANCE BY 1 HOUR;
  EXPECT Fills (time, quantity, price) VALUES (at(5), 1, 9), (at(5), 2, 9.5), (at(7), 3, 12);
  EXPECT Cancels EMPTY;
END;

TEST 'a market order waits for its side of a quote, but not for ever' PARAMETERS latency = 0 SECONDS BEGIN
  SEND Orders VALUES (at(0), 'ann', 'ACME', 'buy', 1, NULL), (at(1), 'ann', 'ACME', 'sell', 2, NULL);
  SEND Quotes VALUES (at(2), 'ACME', NULL, 11), (at(62), 'ACME', 10, 11);
  EXPECT Fills (time, quantity, price) VALUES (at(2), 1, 11);
  EXPECT Cancels VALUES (at(61), 'ann', 'ACME', 'sell', 2, NULL);
  EXPECT Resting EMPTY;
END;
