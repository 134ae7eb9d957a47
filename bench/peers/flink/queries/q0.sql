CREATE VIEW Results AS SELECT auction, bidder, price, date_time, extra FROM Bids;
