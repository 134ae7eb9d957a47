-- The ten highest bids of each auction. A bid that gets in gives its own place, and those that it moves down.
-- Tuples sort by their first members, so of equal bids the first stays ahead.
CREATE SCHEMA Entry (
  minus_price long, nth long, bidder long, channel string, url string, date_time timestamp, extra string
);
CREATE TABLE Tops (auction long KEY, newest_price long, entries Entry[]);
INSERT INTO Tops
  SELECT auction, price, [{minus_price: -price, nth: nth, bidder: bidder, channel: channel, url: url,
                           date_time: date_time, extra: extra}]
  FROM (SELECT *, row_number() OVER () AS nth FROM Bids)
  ON CONFLICT DO UPDATE SET newest_price = excluded.newest_price, entries = list_sort(entries || excluded.entries)[1:10]
    WHERE len(entries) < 10 OR excluded.newest_price > -entries[10].minus_price;
CREATE STREAM Changed AS SELECT * FROM Tops;
CREATE OUTPUT STREAM Results AS
  SELECT auction, place, entry.bidder, -entry.minus_price AS price, entry.channel, entry.url,
         entry.date_time, entry.extra
  FROM (SELECT auction, newest_price, unnest(generate_series(1, len(entries))) AS place, unnest(entries) AS entry
        FROM Changed)
  WHERE price <= newest_price;
