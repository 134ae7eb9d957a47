"""Long POSTs, whose rows run and are journalled many at a time."""

from harness import Case, take_numbers

# A row with n = 0 fails. So does the timer that closes a second whose rows include n = 7.
SQL = """
CREATE INPUT STREAM In1 (time timestamp, n long NOT NULL) TIME time;
CREATE OUTPUT STREAM Out1 AS SELECT n, 9223372036854775807 + (CASE WHEN n = 0 THEN 1 ELSE 0 END) AS top FROM In1;
CREATE OUTPUT STREAM Seconds AS
  SELECT 9223372036854775807 + (CASE WHEN min(n) = 7 THEN 1 ELSE 0 END) AS top FROM In1 GROUP BY TUMBLE(1 SECOND);
CREATE TABLE Totals (k long KEY, total long);
INSERT INTO Totals SELECT 0, n FROM In1 ON CONFLICT DO UPDATE SET total = total + excluded.total;
"""


def line(row, n):
    """Ten rows share a second, so rows 10, 20 and so on fire a timer."""
    return f"2024-01-02T00:{row // 600:02}:{row % 600 / 10:06.3f}Z,{n}\n"


def body(lines):
    return "time,n\n" + "".join(lines[row] for row in sorted(lines))


class LongPosts(Case):
    def total(self, daemon):
        return daemon.rows("GET", "/v1/tables/p/Totals")[0]["total"]

    def test_each_fault_is_counted_against_its_own_row(self):
        values = {row: 1000 + row for row in range(1, 3001)} | {128: 0, 129: 0, 205: 7, 495: 7, 500: 0, 3000: 0}
        lines = {row: line(row, n) for row, n in values.items()}
        lines[700] = "2200-01-01T00:00:00Z,5\n"
        lines[900] = line(900, "")
        del values[700], values[900]
        daemon = self.serve(SQL, storage="")
        rows = daemon.subscribe("p/Out1")
        answer = daemon.post("p/In1", body(lines))
        self.assertEqual((answer["accepted"], answer["rejected"], answer["failed"]), (2994, 2, 4))
        self.assertEqual([error["row"] for error in answer["errors"]], [128, 129, 500, 700, 900, 3000])
        self.assertEqual(answer["errors"][2]["source"], answer["errors"][0]["source"])
        self.assertEqual(take_numbers(rows, 2994), [n for n in values.values() if n != 0])
        self.assertEqual(daemon.metric("weir_errors_total"), 6)
        daemon.kill()
        self.assertEqual(self.total(daemon.again()), sum(values.values()))

    def test_a_repeated_request_runs_no_row_again(self):
        lines = {row: line(row, 0 if row == 300 else 1) for row in range(1, 3001)}
        daemon = self.serve(SQL, storage="")
        self.assertEqual(daemon.post("p/In1", body(lines), Idempotency_Key="a")["failed"], 1)
        daemon.kill()
        daemon = daemon.again()
        answer = daemon.post("p/In1", body(lines), Idempotency_Key="a")
        self.assertEqual((answer["accepted"], answer["failed"], answer["repeated"]), (2999, 1, 3000))
        self.assertEqual(self.total(daemon), 2999)
