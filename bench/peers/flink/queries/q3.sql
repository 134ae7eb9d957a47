CREATE VIEW Results AS
  SELECT p.name, p.city, p.state, a.id FROM Auctions a JOIN Persons p ON a.seller = p.id
  WHERE a.category = 10 AND p.state IN ('OR', 'ID', 'CA');
