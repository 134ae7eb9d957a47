-- Bars, each with the VWAP as it stood at the bar's end.
CREATE PARAMETER bar_width interval = 1 MINUTE;

-- Neither module knows `venue`. A connected stream may have more columns than a module's, never fewer.
CREATE INPUT STREAM Trades (time timestamp, symbol string, venue string, price double, size long) TIME time;

LOAD MODULE 'bars' AS candles INPUT Trades = Trades PARAMETERS width = $bar_width;
LOAD MODULE 'vwap' AS recent INPUT Trades = Trades PARAMETERS width = 10 SECONDS;

CREATE OUTPUT STREAM Bars AS
  SELECT b.*, v.vwap FROM candles.Bars b ASOF JOIN recent.Vwap v ON b.symbol = v.symbol;
