CREATE SCHEMA AnyOrder (time timestamp, account string NOT NULL, quantity long NOT NULL);

CREATE INPUT STREAM FxOrders (pair string(6) NOT NULL, rate decimal(9,5) NOT NULL)
  IMPLEMENTS AnyOrder TIME time;
CREATE INPUT STREAM BondOrders (isin string(12) NOT NULL, price decimal(7,3) NOT NULL COMMENT 'percent of par')
  IMPLEMENTS AnyOrder TIME time;

LOAD MODULE 'orders' AS fx INPUT Orders = FxOrders PARAMETERS max_quantity = 5_000_000, max_orders = 2;
LOAD MODULE 'orders' AS bonds INPUT Orders = BondOrders PARAMETERS max_quantity = 1_000_000;

-- The module knows none of `pair`, `rate`, `isin` and `price`, yet its outputs have them.
CREATE OUTPUT STREAM Decisions AS
  SELECT *, quantity * rate AS value FROM fx.Accepted
  UNION ALL BY NAME SELECT *, quantity * price * 0.01 AS value FROM bonds.Accepted
  UNION ALL BY NAME SELECT * FROM fx.Refused
  UNION ALL BY NAME SELECT * FROM bonds.Refused;
