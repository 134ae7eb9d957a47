-- Turns Bybit's messages into Trades and Books. The update 1 follows a restart at Bybit, and is a snapshot.

CREATE SCHEMA Level (price double, qty double);
CREATE INPUT STREAM RawTrades (time timestamp, symbol string, trade_id string, side string, price double, qty double);
CREATE INPUT STREAM RawBooks (time timestamp, symbol string, kind string, bids Level[], asks Level[], update_id long);
CREATE INPUT STREAM Unmatched (message string);

CREATE OUTPUT STREAM Trades AS SELECT time, symbol, trade_id, lower(side) AS side, price, qty FROM RawTrades;
CREATE OUTPUT STREAM Books AS
  SELECT time, symbol, kind = 'snapshot' OR update_id = 1 AS is_snapshot, bids, asks FROM RawBooks;
