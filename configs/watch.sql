-- Keeps each symbol's volume, and reports the trades that are above their symbol's limit.
CREATE INPUT STREAM Trades (symbol string NOT NULL, size long);
CREATE TABLE Limits (symbol string KEY, largest long);
CREATE TABLE Volumes (symbol string KEY, volume long);

INSERT INTO Volumes SELECT * FROM Trades ON CONFLICT DO UPDATE SET volume = volume + excluded.volume;

CREATE OUTPUT STREAM Alerts AS
  SELECT t.symbol, size, largest FROM Trades t JOIN Limits l ON t.symbol = l.symbol WHERE size > largest;
