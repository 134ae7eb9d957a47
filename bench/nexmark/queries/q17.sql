-- Each auction's bids and prices so far that day.
CREATE OUTPUT STREAM Results AS
  SELECT auction, strftime(date_time, '%Y-%m-%d') AS day,
         count(*) AS bids,
         count(*) FILTER (WHERE price < 10000) AS low_bids,
         count(*) FILTER (WHERE price >= 10000 AND price < 1000000) AS middle_bids,
         count(*) FILTER (WHERE price >= 1000000) AS high_bids,
         min(price) AS lowest, max(price) AS highest, sum(price) // count(*) AS mean_price, sum(price) AS total
  FROM Bids GROUP BY auction, day;
