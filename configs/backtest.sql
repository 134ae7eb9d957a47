-- Follows the trend: long when the fast average of the bars' closes is above the slow one, and short when it is below.
CREATE PARAMETER fast int = 10;
CREATE PARAMETER slow int = 30;
CREATE PARAMETER lot long = 100;

CREATE INPUT STREAM Trades (time timestamp, symbol string, price double, size long) TIME time;

LOAD MODULE 'bars' AS candles INPUT Trades = Trades;
CREATE STREAM Closes AS SELECT now() AS time, symbol, close AS price FROM candles.Bars;
LOAD MODULE 'ema' AS fast INPUT Prices = Closes PARAMETERS period = $fast;
LOAD MODULE 'ema' AS slow INPUT Prices = Closes PARAMETERS period = $slow;
CREATE STREAM Lines AS
  SELECT f.time, symbol, f.ema AS fast, s.ema AS slow FROM fast.Ema f ASOF JOIN slow.Ema s USING (symbol);
LOAD MODULE 'crossover' AS trend INPUT Lines = Lines;

-- The first cross opens a position, and each later one turns it round.
CREATE STREAM Orders AS
  SELECT time, 'trend' AS account, symbol, if(direction > 0, 'buy', 'sell') AS side,
         if(row_number() OVER (PARTITION BY symbol) = 1, $lot, 2 * $lot) AS quantity, NULL::double AS price
  FROM trend.Crosses;

-- The limit needs to hear of fills and cancels, so they are declared before the market that makes them.
CREATE SCHEMA Execution (time timestamp, account string, symbol string, side string, quantity long, price double);
CREATE OUTPUT STREAM Fills Execution;
CREATE STREAM Cancels Execution;
LOAD MODULE 'position_limits' AS risk INPUT Orders = Orders, Fills = Fills, Cancels = Cancels
  PARAMETERS max_position = $lot;

-- With only trades to go by, the market is a cent either side of the last.
CREATE STREAM Quotes AS SELECT time, symbol, price - 0.01 AS bid, price + 0.01 AS ask FROM Trades;
LOAD MODULE 'fill_simulator' AS market INPUT Orders = risk.Accepted, Quotes = Quotes
  OUTPUT Fills = Fills, Cancels = Cancels;

LOAD MODULE 'positions' AS book INPUT Fills = Fills, Prices = Closes PARAMETERS fee = 0.005;
CREATE OUTPUT STREAM Report AS
  SELECT window_start AS day, symbol, last(position) AS position, round(last(realised), 2) AS realised,
         round(last(unrealised), 2) AS unrealised, round(last(total), 2) AS total
  FROM book.Pnl GROUP BY symbol, TUMBLE(1 DAY);
