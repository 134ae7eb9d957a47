SET 'results.key-columns' = '1';
CREATE VIEW Ranked AS
  SELECT a.*, b.auction, b.bidder, b.price, b.date_time AS bid_time, b.extra AS bid_extra,
         row_number() OVER (PARTITION BY a.id ORDER BY b.price DESC, b.date_time) AS place
  FROM Auctions a JOIN Bids b ON b.auction = a.id AND b.date_time BETWEEN a.date_time AND a.expires;
CREATE VIEW Results AS
  SELECT id, item, description, initial_bid, reserve, date_time, expires, seller, category, extra,
         auction, bidder, price, bid_time, bid_extra
  FROM Ranked WHERE place <= 1;
