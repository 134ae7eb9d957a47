-- Each person's last bid for each auction.
CREATE TABLE Latest (
  auction long KEY, bidder long KEY, price long, channel string, url string, date_time timestamp, extra string
);
INSERT OR REPLACE INTO Latest SELECT * FROM Bids;
CREATE OUTPUT STREAM Results AS SELECT * FROM Latest;
