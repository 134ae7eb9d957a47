-- Every bid, with the day and the minute that would name its file.
CREATE OUTPUT STREAM Results AS
  SELECT auction, bidder, price, date_time, extra,
         strftime(date_time, '%Y-%m-%d') AS day, strftime(date_time, '%H:%M') AS minute
  FROM Bids;
