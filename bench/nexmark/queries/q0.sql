-- Every bid, unchanged.
CREATE OUTPUT STREAM Results AS SELECT auction, bidder, price, date_time, extra FROM Bids;
