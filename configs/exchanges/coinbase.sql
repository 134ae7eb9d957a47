-- Turns Coinbase's messages into Trades and Books. Each change of a level is a row of its own.

CREATE SCHEMA Level (price double, qty double);
CREATE INPUT STREAM RawTrades (
  time timestamp, symbol string, trade_id string, maker_side string, price double, qty double);
CREATE INPUT STREAM RawSnapshots (time timestamp, symbol string, bids Level[], asks Level[]);
CREATE INPUT STREAM RawChanges (time timestamp, symbol string, side string, price double, qty double);
CREATE INPUT STREAM Unmatched (message string);

CREATE OUTPUT STREAM Trades AS
  SELECT time, symbol, trade_id, CASE maker_side WHEN 'buy' THEN 'sell' ELSE 'buy' END AS side, price, qty FROM RawTrades;

CREATE OUTPUT STREAM Books (time timestamp, symbol string, is_snapshot bool, bids Level[], asks Level[]);
INSERT INTO Books SELECT time, symbol, true, bids, asks FROM RawSnapshots;
INSERT INTO Books SELECT time, symbol, false, [{price: price, qty: qty}], [] FROM RawChanges WHERE side = 'buy';
INSERT INTO Books SELECT time, symbol, false, [], [{price: price, qty: qty}] FROM RawChanges WHERE side = 'sell';
