CREATE VIEW Results AS SELECT auction, price FROM Bids WHERE MOD(auction, 123) = 0;
