-- What each fill paid, against its symbol's latest quote, in basis points of that quote's mid:
--   quoted_bps = ask - bid,  effective_bps = 2 * (price - mid) for a buy, and 2 * (mid - price) for a sale.
-- One-sided and crossed quotes are skipped. With no quote in the last `max_age`, the results are NULL.
IMPORT 'prelude';
CREATE PARAMETER max_age interval = 5 MINUTES;

CREATE INPUT STREAM Fills (time timestamp, symbol string, side string, price double, rest @fill) TIME time;
CREATE INPUT STREAM Quotes (time timestamp, symbol string, bid double, ask double) TIME time;

CREATE OUTPUT STREAM Spreads AS
  SELECT f.*, (bid + ask) / 2 AS mid,
         basis_points(ask - bid, mid) AS quoted_bps,
         basis_points(2 * direction(side) * (price - mid), mid) AS effective_bps
  FROM Fills f ASOF LEFT JOIN (SELECT * FROM Quotes WHERE bid <= ask) q USING (symbol) WITHIN $max_age;

TEST 'a fill at the touch pays the quoted spread, and a passive one earns it' BEGIN
  SEND Quotes VALUES (at(0), 'ACME', 99, 101), (at(1), 'ACME', 105, 104), (at(2), 'ACME', NULL, 90), (at(3), 'BOLT', 1, 2);
  SEND Fills VALUES (at(4), 'ACME', 'buy', 101), (at(5), 'ACME', 'sell', 99.5), (at(6), 'ACME', 'buy', 99);
  EXPECT Spreads (mid, quoted_bps, effective_bps) VALUES (100, 200, 200), (100, 200, 100), (100, 200, -200);
END;

TEST 'a fill with no fresh quote passes with NULLs' PARAMETERS max_age = 10 SECONDS BEGIN
  SEND Quotes VALUES (at(0), 'ACME', 99, 101);
  SEND Fills VALUES (at(1), 'BOLT', 'buy', 5), (at(11), 'ACME', 'buy', 101);
  EXPECT Spreads (price, effective_bps) VALUES (5, NULL), (101, NULL);
END;
