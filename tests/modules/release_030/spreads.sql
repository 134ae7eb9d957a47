-- The module spreads of release 0.3.0, which saves the state that earlier_state_test.cpp restores.
IMPORT 'prelude';
CREATE PARAMETER max_age interval = 5 MINUTES;

CREATE INPUT STREAM Fills (time timestamp, symbol string, side string, price double, rest @fill) TIME time;
CREATE INPUT STREAM Quotes (time timestamp, symbol string, bid double, ask double) TIME time;

CREATE OUTPUT STREAM Spreads AS
  SELECT f.*, (bid + ask) / 2 AS mid,
         basis_points(ask - bid, mid) AS quoted_bps,
         basis_points(2 * direction(side) * (price - mid), mid) AS effective_bps
  FROM Fills f ASOF LEFT JOIN (SELECT * FROM Quotes WHERE bid <= ask) q USING (symbol) WITHIN $max_age;
