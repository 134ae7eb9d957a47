-- On one thread, first and last follow the file, and cost less than arg_min and arg_max.
SET threads = 1;
SET preserve_insertion_order = false;
COPY (
  SELECT date_trunc('minute', time) AS window_start, symbol, first(price) AS open, max(price) AS high,
         min(price) AS low, last(price) AS close, sum(size) AS volume
  FROM trades GROUP BY ALL
) TO 'duckdb.csv';
