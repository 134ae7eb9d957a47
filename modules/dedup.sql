-- Removes duplicates from rows of any kind. A row goes to Duplicates if another with its `id` came at most
-- `width` before, and otherwise to Unique. Rows with no id are all unique.
IMPORT 'prelude';
CREATE PARAMETER width interval = 1 MINUTE;

CREATE INPUT STREAM Events (time timestamp, id string, rest @row) TIME time;

CREATE STREAM Checked AS
  SELECT *, count(id) OVER (PARTITION BY id RANGE $width PRECEDING) > 1 AS seen FROM Events;

CREATE OUTPUT STREAM Unique AS SELECT * EXCLUDE (seen) FROM Checked WHERE NOT seen;
CREATE OUTPUT STREAM Duplicates AS SELECT * EXCLUDE (seen) FROM Checked WHERE seen;

TEST 'an id is remembered for width after its latest copy' BEGIN
  SEND Events VALUES (at(0), 'a'), (at(0), 'b'), (at(60), 'a'), (at(61), 'b'), (at(120), 'a'), (at(181), 'a');
  EXPECT Unique VALUES (at(0), 'a'), (at(0), 'b'), (at(61), 'b'), (at(181), 'a');
  EXPECT Duplicates VALUES (at(60), 'a'), (at(120), 'a');
END;

TEST 'rows with no id all pass' BEGIN
  SEND Events VALUES (at(0), NULL), (at(1), NULL);
  EXPECT Unique (time) VALUES (at(0)), (at(1));
END;
