-- Turns Kraken's messages into Trades and Books. Kraken sends no removal of a level that falls below the depth.

CREATE SCHEMA Level (price double, qty double);
CREATE INPUT STREAM RawTrades (time timestamp, symbol string, trade_id string, side string, price double, qty double);
CREATE INPUT STREAM RawBooks (time timestamp, symbol string, kind string, bids Level[], asks Level[], checksum long);
CREATE INPUT STREAM Unmatched (message string);

CREATE OUTPUT STREAM Trades AS SELECT * FROM RawTrades;
CREATE OUTPUT STREAM Books AS SELECT time, symbol, kind = 'snapshot' AS is_snapshot, bids, asks FROM RawBooks;
