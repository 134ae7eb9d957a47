-- Every bid, in euros.
CREATE OUTPUT STREAM Results AS
  SELECT auction, bidder, 0.908 * CAST(price AS decimal(19,0)) AS euros, date_time, extra FROM Bids;
