-- Each channel's bids, bidders and auctions so far that day, in three bands of price.
CREATE OUTPUT STREAM Results AS
  SELECT channel, strftime(date_time, '%Y-%m-%d') AS day, max(strftime(date_time, '%H:%M')) AS minute,
         count(*) AS bids,
         count(*) FILTER (WHERE price < 10000) AS low_bids,
         count(*) FILTER (WHERE price >= 10000 AND price < 1000000) AS middle_bids,
         count(*) FILTER (WHERE price >= 1000000) AS high_bids,
         count(DISTINCT bidder) AS bidders,
         count(DISTINCT bidder) FILTER (WHERE price < 10000) AS low_bidders,
         count(DISTINCT bidder) FILTER (WHERE price >= 10000 AND price < 1000000) AS middle_bidders,
         count(DISTINCT bidder) FILTER (WHERE price >= 1000000) AS high_bidders,
         count(DISTINCT auction) AS auctions,
         count(DISTINCT auction) FILTER (WHERE price < 10000) AS low_auctions,
         count(DISTINCT auction) FILTER (WHERE price >= 10000 AND price < 1000000) AS middle_auctions,
         count(DISTINCT auction) FILTER (WHERE price >= 1000000) AS high_auctions
  FROM Bids GROUP BY channel, day;
