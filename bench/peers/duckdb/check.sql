-- Fails unless the two engines wrote the same bars, in any order.
CREATE MACRO bars(file) AS TABLE FROM read_csv(
  file, auto_detect = false, header = true,
  columns = {window_start: 'TIMESTAMP', symbol: 'VARCHAR', open: 'DOUBLE', high: 'DOUBLE', low: 'DOUBLE',
             close: 'DOUBLE', volume: 'BIGINT'});
SELECT error('only Weir gave the bar ' || bar) FROM (FROM bars('weir.csv') EXCEPT ALL FROM bars('duckdb.csv')) bar;
SELECT error('only DuckDB gave the bar ' || bar) FROM (FROM bars('duckdb.csv') EXCEPT ALL FROM bars('weir.csv')) bar;
SELECT error('there are no bars') FROM bars('weir.csv') HAVING count(*) = 0;
