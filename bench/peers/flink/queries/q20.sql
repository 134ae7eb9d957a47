CREATE VIEW Results AS
  SELECT b.*, a.item, a.description, a.initial_bid, a.reserve, a.date_time AS auction_time, a.expires, a.seller,
         a.category, a.extra AS auction_extra
  FROM Bids b JOIN Auctions a ON b.auction = a.id WHERE a.category = 10;
