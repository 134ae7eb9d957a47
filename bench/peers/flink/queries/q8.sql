CREATE VIEW Joined AS
  SELECT id, name, window_start, window_end FROM TUMBLE(TABLE Persons, DESCRIPTOR(date_time), INTERVAL '10' SECOND)
  GROUP BY id, name, window_start, window_end;
CREATE VIEW Selling AS
  SELECT seller, window_start, window_end FROM TUMBLE(TABLE Auctions, DESCRIPTOR(date_time), INTERVAL '10' SECOND)
  GROUP BY seller, window_start, window_end;
CREATE VIEW Results AS
  SELECT j.id, j.name, j.window_start
  FROM Joined j JOIN Selling s ON j.id = s.seller AND j.window_start = s.window_start AND j.window_end = s.window_end;
