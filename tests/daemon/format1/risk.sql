CREATE INPUT STREAM Fills (symbol string, qty long);
CREATE TABLE Positions (symbol string KEY, position long);
INSERT INTO Positions BY NAME SELECT symbol, qty AS position FROM Fills
  ON CONFLICT DO UPDATE SET position = position + excluded.position;
