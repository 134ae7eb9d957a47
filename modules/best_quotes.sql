-- The best bid and offer across venues: the highest bid and the lowest ask of each venue's latest quote, whenever
-- they change. At one price the larger size wins, and then the venue that is first by name. A side with no price
-- or no size is withdrawn, and so is a quote that is `max_age` old.
IMPORT 'prelude';
CREATE PARAMETER max_age interval = 5 MINUTES;

CREATE INPUT STREAM Quotes (time timestamp, symbol string NOT NULL, venue string NOT NULL,
                            bid double, bid_size long, ask double, ask_size long) TIME time;

CREATE SCHEMA Side (price double, size long, venue string);
CREATE TABLE Latest (symbol string KEY, venue string KEY, quoted timestamp, bid Side, ask Side);

CREATE FUNCTION side(price, size, venue) AS
  CASE WHEN isfinite(price) AND size > 0 THEN {price: price, size: size, venue: venue} END;

INSERT OR REPLACE INTO Latest
  SELECT symbol, venue, now(), side(bid, bid_size, venue), side(ask, ask_size, venue) FROM Quotes;
DELETE FROM Latest l USING DELAY(Quotes, $max_age) q
  WHERE l.symbol = q.symbol AND l.venue = q.venue AND l.quoted <= now() - $max_age;

CREATE STREAM Tops AS
  SELECT symbol, first(bid ORDER BY bid.price DESC NULLS LAST, bid.size DESC) AS bid,
                 first(ask ORDER BY ask.price NULLS LAST, ask.size DESC) AS ask
  FROM Latest GROUP BY symbol;

CREATE OUTPUT STREAM Best AS
  SELECT now() AS time, symbol, t.bid.price AS bid, t.bid.size AS bid_size, t.bid.venue AS bid_venue,
                                t.ask.price AS ask, t.ask.size AS ask_size, t.ask.venue AS ask_venue
  FROM Tops t
  WINDOW w AS (PARTITION BY symbol)
  QUALIFY t.bid IS DISTINCT FROM lag(t.bid) OVER w OR t.ask IS DISTINCT FROM lag(t.ask) OVER w
  EXPIRE AFTER $max_age;

TEST 'price comes first, then size, and no change gives no row' BEGIN
  SEND Quotes VALUES (at(0), 'ACME', 'A', 10, 100, 13, 100), (at(1), 'BOLT', 'A', 50, 1, NULL, NULL),
                     (at(2), 'ACME', 'B', 11, 5, 13, 200), (at(3), 'ACME', 'C', 9, 900, 14, 900);
  EXPECT Best VALUES (at(0), 'ACME', 10, 100, 'A', 13, 100, 'A'), (at(1), 'BOLT', 50, 1, 'A', NULL, NULL, NULL),
                     (at(2), 'ACME', 11, 5, 'B', 13, 200, 'B');
END;

TEST 'a venue that withdraws uncovers the next' BEGIN
  SEND Quotes VALUES (at(0), 'ACME', 'A', 10, 1, 13, 1), (at(1), 'ACME', 'B', 11, 1, 12, 1), (at(2), 'ACME', 'B', NULL, 1, 12, 0);
  EXPECT Best (bid, ask) VALUES (10, 13), (11, 12), (10, 13);
END;

TEST 'a quote that is not renewed lapses' PARAMETERS max_age = 10 SECONDS BEGIN
  SEND Quotes VALUES (at(0), 'ACME', 'A', 10, 1, 13, 1), (at(1), 'ACME', 'B', 11, 1, 12, 1), (at(5), 'ACME', 'A', 10, 1, 13, 1);
  ADVANCE TO at(60);
  EXPECT Best (time, bid, ask) VALUES (at(0), 10, 13), (at(1), 11, 12), (at(11), 10, 13), (at(15), NULL, NULL);
  EXPECT Latest EMPTY;
END;
