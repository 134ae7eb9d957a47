-- Who sells in category 10 from three states. The bound is longer than any run, so nothing is forgotten.
CREATE OUTPUT STREAM Results AS
  SELECT p.name, p.city, p.state, a.id
  FROM (SELECT * FROM Auctions WHERE category = 10) a
  JOIN (SELECT * FROM Persons WHERE state IN ('OR', 'ID', 'CA')) p ON a.seller = p.id WITHIN 365 DAYS;
