-- The bids for a few auctions.
CREATE OUTPUT STREAM Results AS SELECT auction, price FROM Bids WHERE auction % 123 = 0;
