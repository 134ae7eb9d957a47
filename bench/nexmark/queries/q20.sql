-- The bids in category 10, each with its auction. The bound is longer than any run, so nothing is forgotten.
CREATE OUTPUT STREAM Results AS
  SELECT b.*, a.item, a.description, a.initial_bid, a.reserve, a.date_time AS auction_time, a.expires, a.seller,
         a.category, a.extra AS auction_extra
  FROM Bids b JOIN (SELECT * FROM Auctions WHERE category = 10) a ON b.auction = a.id WITHIN 365 DAYS;
