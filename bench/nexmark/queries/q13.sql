-- Every bid, with a label from a table that is filled beforehand.
CREATE TABLE Labels (id long KEY, label string);
CREATE OUTPUT STREAM Results AS
  SELECT auction, bidder, price, date_time, label FROM Bids JOIN Labels ON id = auction % 10000;
