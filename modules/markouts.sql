-- What each fill was worth `horizon` later, against its symbol's mid by then:
--   markout = later_mid - price for a buy, and price - later_mid for a sale; markout_bps is that over the price.
-- One-sided and crossed quotes are skipped. With no quote in the last `max_age`, the results are NULL.
IMPORT 'prelude';
CREATE PARAMETER horizon interval = 5 SECONDS;
CREATE PARAMETER max_age interval = 5 MINUTES;

CREATE INPUT STREAM Fills (time timestamp, symbol string, side string, price double, rest @fill) TIME time;
CREATE INPUT STREAM Quotes (time timestamp, symbol string, bid double, ask double) TIME time;

CREATE OUTPUT STREAM Markouts AS
  SELECT f.*, (bid + ask) / 2 AS later_mid,
         direction(side) * (later_mid - price) AS markout,
         basis_points(markout, price) AS markout_bps
  FROM DELAY(Fills, $horizon) f ASOF LEFT JOIN (SELECT * FROM Quotes WHERE bid <= ask) q USING (symbol) WITHIN $max_age;

TEST 'a rise is good for the buyer, and a quote at the horizon counts' BEGIN
  SEND Fills VALUES (at(0), 'ACME', 'buy', 100), (at(0), 'ACME', 'sell', 100), (at(0), 'BOLT', 'buy', 5);
  SEND Quotes VALUES (at(1), 'ACME', 90, 91), (at(5), 'ACME', 101, 103), (at(5), 'ACME', 120, 110);
  EXPECT Markouts EMPTY;
  SEND Quotes VALUES (at(6), 'ACME', 50, 51);
  EXPECT Markouts (time, later_mid, markout, markout_bps) VALUES (at(0), 102, 2, 200), (at(0), 102, -2, -200), (at(0), NULL, NULL, NULL);
END;
