-- The bids in a range of euros, with some computed columns.
CREATE FUNCTION count_char(text, letter) AS strlen(text) - strlen(replace(text, letter, ''));
CREATE OUTPUT STREAM Results AS
  SELECT auction, bidder, 0.908 * CAST(price AS decimal(19,0)) AS euros,
         CASE WHEN hour(date_time) BETWEEN 8 AND 18 THEN 'dayTime'
              WHEN hour(date_time) <= 6 OR hour(date_time) >= 20 THEN 'nightTime'
              ELSE 'otherTime' END AS part_of_day,
         date_time, extra, count_char(extra, 'c') AS letters
  FROM Bids WHERE euros > 1000000 AND euros < 50000000;
