-- What each fill paid, against its symbol's last quote before it, in basis points of that quote's mid:
--   quoted_bps = ask - bid,  effective_bps = 2 * (price - mid) for a buy, and 2 * (mid - price) for a sale.
-- A quote of the fill's own time does not count, as it may be the fill's effect. One-sided and crossed quotes are skipped,
-- and a price of zero or less is no quote. With no quote in the last `max_age`, the results are NULL.
IMPORT 'prelude';
CREATE PARAMETER max_age interval = 5 MINUTES;

CREATE INPUT STREAM Fills (time timestamp, symbol string, side string, price double, rest @fill) TIME time;
CREATE INPUT STREAM Quotes (time timestamp, symbol string, bid double, ask double) TIME time;

CREATE OUTPUT STREAM Spreads AS
  SELECT f.* EXCLUDE (arrived), (bid + ask) / 2 AS mid,
         basis_points(ask - bid, mid) AS quoted_bps,
         basis_points(2 * direction(side) * (price - mid), mid) AS effective_bps
  FROM (SELECT *, now() AS arrived FROM Fills) f
    ASOF LEFT JOIN (SELECT *, now() AS arrived FROM Quotes WHERE bid > 0 AND bid <= ask) q
    ON f.symbol = q.symbol AND f.arrived > q.arrived WITHIN $max_age;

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

TEST 'a quote of the same time does not count, whichever comes first' BEGIN
  SEND Quotes VALUES (at(0), 'ACME', 49, 51);
  SEND Fills VALUES (at(1), 'ACME', 'buy', 51);
  SEND Quotes VALUES (at(1), 'ACME', 51, 53), (at(1), 'ACME', 52, 54);
  SEND Fills VALUES (at(1), 'ACME', 'buy', 51), (at(2), 'ACME', 'buy', 53);
  EXPECT Spreads (mid, effective_bps) VALUES (50, 400), (50, 400), (53, 0);
END;

TEST 'a price of zero or less is no quote' BEGIN
  SEND Quotes VALUES (at(0), 'ACME', 49, 51), (at(1), 'ACME', 0, 60), (at(2), 'ACME', 0, 0), (at(3), 'ACME', -2, -1);
  SEND Fills VALUES (at(4), 'ACME', 'buy', 51);
  EXPECT Spreads (mid) VALUES (50);
END;
