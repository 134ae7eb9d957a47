CREATE INPUT STREAM Fills (time timestamp, qty long) TIME time;
CREATE OUTPUT STREAM Bars AS
  SELECT first(qty) AS open, last(qty) AS close, sum(qty) AS qty FROM Fills GROUP BY TUMBLE(1 MINUTE);
