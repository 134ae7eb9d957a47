-- Price spikes: the rows whose move = price / usual - 1 is beyond `threshold` either way, where `usual` is the
-- median of the symbol's prices of the last `width`, this one included. It takes `min_prices` of them to judge.
-- One bad print hardly shifts a median, so the return to normal is no second spike. A jump that lasts is reported
-- until the median has followed it.
IMPORT 'prelude';
CREATE PARAMETER threshold double = 0.02;
CREATE PARAMETER width interval = 1 MINUTE;
CREATE PARAMETER min_prices long = 5;

CREATE INPUT STREAM Prices (time timestamp, symbol string, price double, rest @row) TIME time;

CREATE OUTPUT STREAM Spikes AS
  SELECT *, median(price) OVER w AS usual, price / nullif(usual, 0) - 1 AS move
  FROM Prices
  WHERE isfinite(price)
  WINDOW w AS (PARTITION BY symbol RANGE $width PRECEDING)
  QUALIFY count(*) OVER w >= $min_prices AND abs(move) > $threshold;

TEST 'a spike either way is reported, and the way back is not' PARAMETERS min_prices = 3 BEGIN
  SEND Prices VALUES (at(0), 'ACME', 100), (at(1), 'ACME', 100), (at(2), 'BOLT', 5), (at(3), 'ACME', 110),
                     (at(4), 'ACME', 100), (at(5), 'ACME', NULL), (at(6), 'ACME', 95), (at(7), 'ACME', 101);
  EXPECT Spikes (time, usual, move) VALUES (at(3), 100, 0.1), (at(6), 100, -0.05);
END;

TEST 'a gap after a silence is no spike' PARAMETERS min_prices = 3 BEGIN
  SEND Prices VALUES (at(0), 'ACME', 100), (at(1), 'ACME', 100), (at(62), 'ACME', 120), (at(63), 'ACME', 140);
  EXPECT Spikes EMPTY;
END;
