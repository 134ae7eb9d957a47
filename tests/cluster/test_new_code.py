"""A partitioned project takes new code in place, once all its daemons have been stopped."""

from harness import Daemon, take
from members import BY_SYMBOL, SYMBOLS, TOTALS, ClusterCase, fills

HELD = """CREATE TABLE Held (symbol string KEY, size long);
INSERT INTO Held SELECT symbol, {} FROM Fills ON CONFLICT DO UPDATE SET size = size + excluded.size;
CREATE OUTPUT STREAM Sizes AS SELECT new.symbol AS symbol, new.size AS total FROM CHANGES(Held);
"""
DOUBLED = TOTALS.replace("sum(size)", "sum(2 * size)")


class NewCode(ClusterCase):
    def totals(self, daemon, stream="Totals"):
        """Gives each symbol one more fill, and returns the totals that result."""
        rows = daemon.subscribe(f"p/{stream}")
        daemon.post("p/Fills", fills())
        return {row["total"] for row in take(rows, len(SYMBOLS))}

    def refusal(self, *parts, **named_parts):
        return self.weir("serve", self.member_config("a", *parts, **named_parts), status=2)

    def test_changed_statements_are_rebuilt_and_tables_keep_their_rows(self):
        self.start_nats()
        a = self.member("a", TOTALS + HELD.format("size"))
        self.assertEqual([self.totals(a), self.totals(a)], [{1}, {2}])
        a.stop()
        self.assertIn("--drop Held", self.refusal(DOUBLED))
        self.assertIn("other partitions", self.refusal((TOTALS + HELD.format("size")).replace("symbol string", "symbol blob")))
        a, b = (self.member(name, DOUBLED + HELD.format("10 * size")) for name in "ab")
        self.await_shares(a, a=2, b=2)
        self.assertEqual(self.totals(b), {6})
        b.kill()
        self.assertEqual(self.totals(a, "Sizes"), {22})
        a.stop()
        self.assertEqual(self.totals(self.member("a", DOUBLED + HELD.format("10 * size") + "-- A comment.")), {10})

    def test_a_partition_that_was_killed_must_first_run_its_own_code(self):
        self.start_nats()
        a = self.member("a")
        self.totals(a)
        a.kill()
        self.assertIn("was not stopped in good order", self.refusal(DOUBLED))
        a = self.member("a")
        self.totals(a)
        a.stop()
        self.assertEqual(self.totals(self.member("a", DOUBLED)), {6})

    def test_trimmed_input_needs_a_flag(self):
        self.start_nats()
        a = self.member("a")
        self.totals(a)
        a.stop()
        self.live_client().api("STREAM.PURGE.weir~p~in", seq=2)
        self.assertIn("--accept-short-history", self.refusal(DOUBLED))
        a = Daemon(self, self.member_config("a", DOUBLED, BY_SYMBOL), ["--accept-short-history"])
        self.assertEqual(self.totals(a), {2, 4})
