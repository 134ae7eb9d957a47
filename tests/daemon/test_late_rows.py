"""Late live rows: the answer to a POST, bindings, restarts, and a journal of release 0.3.0."""

import pathlib
import shutil

from harness import Case, Daemon, sink, take

BARS = """
CREATE INPUT STREAM Fills (time timestamp, qty long) TIME time;
CREATE OUTPUT STREAM Bars AS SELECT first(qty) AS open, last(qty) AS close, sum(qty) AS qty FROM Fills GROUP BY TUMBLE(1 MINUTE);
CREATE OUTPUT STREAM Totals AS SELECT sum(1000 // qty * 0 + qty) AS qty FROM Fills;
"""


def fills(*rows):
    """Each row is its minute and second after 09:00, and its quantity."""
    return "time,qty\n" + "".join(f"2025-03-03T09:{time}Z,{qty}\n" for time, qty in rows)


DISORDERED = fills(("01:10", 1), ("00:59", 20), ("01:05", 300))
NEXT_MINUTE = fills(("02:00", 1))


class LateRows(Case):
    def test_the_answer_counts_late_rows_as_accepted_also_for_a_repeated_key(self):
        daemon = self.serve(BARS, storage="", rest=sink("p/Bars", "bars.csv"))
        errors, totals = daemon.subscribe("p/ERRORS"), daemon.subscribe("p/Totals")
        answer = {"accepted": 3, "rejected": 0, "late": 2, "errors": []}
        self.assertEqual(daemon.post("p/Fills", DISORDERED, Idempotency_Key="k"), answer)
        self.assertIn("its window has closed", take(errors, 1)[0]["errorMessage"])
        self.assertEqual(take(totals, 3)[-1], {"qty": 321})
        daemon.kill()
        daemon = daemon.again()
        self.assertEqual(daemon.post("p/Fills", DISORDERED, Idempotency_Key="k"), answer | {"repeated": 3})
        self.assertNotIn("late", daemon.post("p/Fills", NEXT_MINUTE))
        daemon.stop()
        self.assertEqual(self.read("bars.csv"), "open,close,qty\n300,1,301\n")

    def test_a_late_row_that_also_fails_is_answered_with_its_failure(self):
        answer = self.serve(BARS + "CREATE STREAM Again AS SELECT count(*) FROM Fills GROUP BY TUMBLE(1 SECOND);").post(
            "p/Fills", fills(("01:10", 1), ("00:59", 0))
        )
        self.assertEqual((answer["accepted"], answer["failed"], answer["late"]), (1, 1, 1))
        self.assertIn("division by zero", answer["errors"][0]["message"])

    def test_send_counts_late_rows_and_succeeds(self):
        daemon = self.serve(BARS)
        self.write("fills.csv", DISORDERED)
        self.assertIn("3 rows accepted; 2 late", self.weir("send", f"{daemon.uri}/p/Fills", "fills.csv"))

    def test_a_row_stays_late_through_a_binding_and_a_total_does_not(self):
        self.write(
            "q.sql",
            BARS + "CREATE INPUT STREAM Sums (qty long);"
            "CREATE OUTPUT STREAM Last AS SELECT last(qty) AS qty FROM Sums GROUP BY TUMBLE(1 MINUTE);",
        )
        bound = "[projects.q]\nmodule = 'q.sql'\nbindings = { Fills = 'weir:/p/Fills', Sums = 'weir:/p/Totals' }\n"
        daemon = self.serve(BARS, rest=bound)
        bars, last, errors = (daemon.subscribe(f"q/{stream}") for stream in ("Bars", "Last", "ERRORS"))
        daemon.post("p/Fills", DISORDERED)
        daemon.post("p/Fills", NEXT_MINUTE)
        self.assertEqual(take(bars, 1), [{"open": 300, "close": 1, "qty": 301}])
        self.assertEqual(take(last, 1), [{"qty": 321}])
        self.assertIn("09:00:59Z, and its window has closed", take(errors, 1)[0]["errorMessage"])

    def test_twap_takes_a_late_price_from_when_it_arrives(self):
        daemon = self.serve("""CREATE INPUT STREAM Prices (time timestamp, symbol string, price double) TIME time;
                               LOAD MODULE 'twap' AS m INPUT Prices = Prices;""")
        rows = daemon.subscribe("p/m/Twap")
        prices = [("01:00", "A", 10), ("01:30", "B", 1), ("00:50", "A", 20), ("02:00", "B", 1)]
        daemon.post("p/Prices", "time,symbol,price\n" + "".join("2025-03-03T09:{}Z,{},{}\n".format(*row) for row in prices))
        self.assertEqual(take(rows, 1)[0]["twap"], 15)

    def test_a_journal_of_release_0_3_replays_under_accept_and_goes_on_under_the_default(self):
        shutil.copytree(pathlib.Path(__file__).with_name("format1-late"), self.folder, dirs_exist_ok=True)
        written = self.read("bars.csv")
        self.assertEqual(written, "open,close,qty\n1,300,321\n")
        daemon = Daemon(self, self.folder / "weir.toml", [])
        daemon.post("p/Fills", fills(("01:59", 600), ("03:10", 7), ("03:05", 8)))
        daemon.kill()
        daemon = daemon.again()
        daemon.post("p/Fills", fills(("04:00", 1)))
        daemon.stop()
        expected = written + "4,50,54\n8,7,15\n"
        self.assertEqual(self.read("bars.csv"), expected)
        self.assertEqual(self.weir("replay", "weir.toml", "--out", "p/Bars=-", "--log-level", "error"), expected)
