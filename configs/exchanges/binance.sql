-- Turns Binance's messages into Trades and Books. Each book is a snapshot, and has no time.

CREATE SCHEMA Level (price double, qty double);
CREATE INPUT STREAM RawTrades (
  time timestamp, symbol string, trade_id string, price double, qty double, buyer_is_maker bool);
CREATE INPUT STREAM RawBooks (topic string, update_id long, bids Level[], asks Level[]);
CREATE INPUT STREAM Unmatched (message string);

CREATE OUTPUT STREAM Trades AS
  SELECT time, symbol, trade_id, CASE WHEN buyer_is_maker THEN 'sell' ELSE 'buy' END AS side, price, qty FROM RawTrades;
CREATE OUTPUT STREAM Books AS
  SELECT CAST(NULL AS timestamp) AS time, upper(split_part(topic, '@', 1)) AS symbol, true AS is_snapshot, bids, asks
  FROM RawBooks;
