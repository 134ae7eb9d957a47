-- Each auction with its leading bid. Of equal bids, the first leads.
CREATE TABLE Leading (
  id long KEY, item string, description string, initial_bid long, reserve long, date_time timestamp,
  expires timestamp, seller long, category long, extra string,
  auction long, bidder long, price long, bid_time timestamp, bid_extra string
);
INSERT INTO Leading
  SELECT a.*, b.auction, b.bidder, b.price, b.date_time AS bid_time, b.extra AS bid_extra
  FROM Bids b ASOF JOIN Auctions a ON b.auction = a.id
  WHERE b.date_time <= a.expires
  ON CONFLICT DO UPDATE
    SET bidder = excluded.bidder, price = excluded.price, bid_time = excluded.bid_time, bid_extra = excluded.bid_extra
    WHERE excluded.price > price;
CREATE OUTPUT STREAM Results AS SELECT * FROM Leading;
