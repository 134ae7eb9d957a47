CREATE VIEW trades AS FROM read_csv(
  getenv('TRADES'), auto_detect = false, header = true,
  columns = {time: 'TIMESTAMP', symbol: 'VARCHAR', price: 'DOUBLE', size: 'BIGINT'});
