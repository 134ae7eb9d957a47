CREATE VIEW trades AS FROM read_json(
  getenv('TRADES'), format = 'newline_delimited',
  columns = {time: 'TIMESTAMP', symbol: 'VARCHAR', price: 'DOUBLE', size: 'BIGINT'});
