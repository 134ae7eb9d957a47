"""Computed columns in a partitioned project."""

from harness import take
from members import SYMBOLS, ClusterCase

SQL = """
CREATE INPUT STREAM Fills (time AS (TIMESTAMP '2025-03-03' + s * 1 SECOND), s long, symbol string, size AS (2 * s)) TIME time;
CREATE OUTPUT STREAM Totals AS SELECT symbol, last(time) AS time, sum(size) AS total FROM Fills GROUP BY symbol;
"""


def fills(second):
    return "s,symbol\n" + "".join(f"{second},{symbol}\n" for symbol in SYMBOLS)


class ComputedInputs(ClusterCase):
    def test_rows_go_by_their_stored_key_and_max_ahead_by_their_computed_time(self):
        self.start_nats()
        daemon = self.member("a", SQL)
        totals = daemon.subscribe("p/Totals")
        self.assertEqual(daemon.post("p/Fills", fills(9 * 10**8))["rejected"], len(SYMBOLS))
        for second, total in [(1, 2), (2, 6), (3, 12)]:
            daemon.post("p/Fills", fills(second))
            expected = [{"symbol": symbol, "time": f"2025-03-03T00:00:0{second}Z", "total": total} for symbol in SYMBOLS]
            self.assertCountEqual(take(totals, len(SYMBOLS)), expected)

    def test_new_code_cannot_give_rows_another_time(self):
        self.start_nats()
        daemon = self.member("a", SQL)
        totals = daemon.subscribe("p/Totals")
        daemon.post("p/Fills", fills(1))
        take(totals, len(SYMBOLS))
        daemon.stop()
        config = self.member_config("a", SQL.replace("03-03", "03-04"))
        self.assertIn("another TIME for the earlier rows of Fills", self.weir("serve", config, status=2))
