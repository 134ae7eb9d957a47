-- Mean reversion: buy when the ask is `edge` below the last minute's VWAP, and sell when the bid is as far
-- above it, one lot at a time and within a position limit.
CREATE PARAMETER edge double = 0.05;
CREATE PARAMETER lot long = 100;
CREATE PARAMETER max_position long = 500;

CREATE INPUT STREAM Quotes (time timestamp, symbol string, bid double, ask double) TIME time;
CREATE INPUT STREAM Trades (time timestamp, symbol string, price double, size long) TIME time;
CREATE INPUT STREAM Fills (symbol string, quantity long, price double);

CREATE TABLE Positions (symbol string KEY, position long, cash double, fills long);
INSERT INTO Positions SELECT symbol, quantity, -quantity * price, 1 FROM Fills
  ON CONFLICT DO UPDATE
  SET position = position + excluded.position, cash = cash + excluded.cash, fills = fills + 1;

LOAD MODULE 'vwap' AS fair INPUT Trades = Trades PARAMETERS width = 1 MINUTE;

CREATE STREAM Signals AS
  SELECT q.symbol,
         CASE WHEN q.ask < v.vwap THEN $lot ELSE -$lot END AS quantity,
         CASE WHEN q.ask < v.vwap THEN q.ask ELSE q.bid END AS price
  FROM Quotes q ASOF JOIN fair.Vwap v ON q.symbol = v.symbol
  WHERE q.bid < q.ask AND (q.ask < v.vwap - $edge OR q.bid > v.vwap + $edge);

CREATE OUTPUT STREAM Orders AS
  SELECT s.* FROM Signals s LEFT JOIN Positions p ON s.symbol = p.symbol
  WHERE abs(coalesce(p.position, 0) + s.quantity) <= $max_position;
