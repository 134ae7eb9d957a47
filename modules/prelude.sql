-- The functions that the standard modules share.

-- What a side does to a position. It is NULL for any other text.
CREATE FUNCTION direction(side) AS CASE side WHEN 'buy' THEN 1 WHEN 'sell' THEN -1 END;

CREATE FUNCTION basis_points(part, whole) AS 10000 * part / nullif(whole, 0);

-- How many values an exponential average takes the mean of to start with.
CREATE FUNCTION seed_values(start, period) AS
  CASE start WHEN 'first' THEN 1 WHEN 'mean' THEN period ELSE error('start must be ''first'' or ''mean''') END;

-- A time for tests, so many seconds after nine o'clock.
CREATE FUNCTION at(seconds) AS TIMESTAMP '2025-03-03 09:00:00' + seconds * 1 SECOND;
