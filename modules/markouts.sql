-- What each fill was worth `horizon` later, against its symbol's mid by then:
--   markout = later_mid - price for a buy, and price - later_mid for a sale; markout_bps is that over the price.
-- One-sided and crossed quotes are skipped, and a price of zero or less is no quote.
-- With no quote in the last `max_age`, the results are NULL.
IMPORT 'prelude';
CREATE PARAMETER horizon interval = 5 SECONDS;
CREATE PARAMETER max_age interval = 5 MINUTES;

CREATE INPUT STREAM Fills (time timestamp, symbol string, side string, price double, rest @fill) TIME time;
CREATE INPUT STREAM Quotes (time timestamp, symbol string, bid double, ask double) TIME time;

-- A delay of zero would not wait for the quotes of the fill's own time, and so depend on the order of the sources.
CREATE OUTPUT STREAM Markouts AS
  SELECT f.*, (bid + ask) / 2 AS later_mid,
         direction(side) * (later_mid - price) AS markout,
         basis_points(markout, price) AS markout_bps
  FROM DELAY(Fills, if($horizon = 0 SECONDS, 1 NANOSECOND, $horizon)) f
    ASOF LEFT JOIN (SELECT * FROM Quotes WHERE bid > 0 AND bid <= ask) q USING (symbol) WITHIN $max_age;

TEST 'a rise is good for the buyer, and a quote at the horizon counts' BEGIN
  SEND Fills VALUES (at(0), 'ACME', 'buy', 100), (at(0), 'ACME', 'sell', 100), (at(0), 'BOLT', 'buy', 5);
  SEND Quotes VALUES (at(1), 'ACME', 90, 91), (at(5), 'ACME', 101, 103), (at(5), 'ACME', 120, 110);
  EXPECT Markouts EMPTY;
  SEND Quotes VALUES (at(6), 'ACME', 50, 51);
  EXPECT Markouts (time, later_mid, markout, markout_bps) VALUES (at(0), 102, 2, 200), (at(0), 102, -2, -200), (at(0), NULL, NULL, NULL);
END;

TEST 'a price of zero or less is no quote' BEGIN
  SEND Fills VALUES (at(0), 'ACME', 'buy', 50);
  SEND Quotes VALUES (at(1), 'ACME', 50, 52), (at(2), 'ACME', 0, 60), (at(3), 'ACME', 0, 0), (at(4), 'ACME', -2, -1);
  ADVANCE TO at(6);
  EXPECT Markouts (later_mid) VALUES (51);
END;

TEST 'with no horizon, a quote of the same time counts, whichever comes first' PARAMETERS horizon = 0 SECONDS BEGIN
  SEND Fills VALUES (at(0), 'ACME', 'buy', 50);
  SEND Quotes VALUES (at(0), 'ACME', 50, 52);
  SEND Fills VALUES (at(0), 'ACME', 'buy', 50);
  SEND Quotes VALUES (at(1), 'ACME', 60, 62);
  EXPECT Markouts (later_mid) VALUES (51), (51);
END;
