-- What goes before every query. As in the suite, one table has all the events, and views tell them apart.
SET 'pipeline.object-reuse' = 'true';
SET 'state.backend.type' = 'hashmap';
SET 'table.local-time-zone' = 'UTC';
SET 'table.exec.sink.rowtime-inserter' = 'DISABLED';
-- For the queries that turn mini-batches on. With state on the heap, they slow the joins and q18 down.
SET 'table.exec.mini-batch.allow-latency' = '2 s';
SET 'table.exec.mini-batch.size' = '5000';

CREATE TABLE Events (
  kind INT,
  person ROW<id BIGINT, name STRING, email STRING, credit_card STRING, city STRING, state STRING,
             date_time TIMESTAMP(3), extra STRING>,
  auction ROW<id BIGINT, item STRING, description STRING, initial_bid BIGINT, reserve BIGINT,
              date_time TIMESTAMP(3), expires TIMESTAMP(3), seller BIGINT, category BIGINT, extra STRING>,
  bid ROW<auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, url STRING,
          date_time TIMESTAMP(3), extra STRING>,
  date_time TIMESTAMP(3),
  WATERMARK FOR date_time AS date_time - INTERVAL '0.001' SECOND
) WITH ('connector' = 'EventSource');

CREATE TABLE Labels (id BIGINT, label STRING) WITH ('connector' = 'LabelSource');

CREATE VIEW Persons AS
  SELECT person.id, person.name, person.email, person.credit_card, person.city, person.state, date_time, person.extra
  FROM Events WHERE kind = 0;
CREATE VIEW Auctions AS
  SELECT auction.id, auction.item, auction.description, auction.initial_bid, auction.reserve, date_time,
         auction.expires, auction.seller, auction.category, auction.extra
  FROM Events WHERE kind = 1;
CREATE VIEW Bids AS
  SELECT bid.auction, bid.bidder, bid.price, bid.channel, bid.url, date_time, bid.extra FROM Events WHERE kind = 2;
