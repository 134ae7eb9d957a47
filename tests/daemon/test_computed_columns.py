"""Computed columns of rows that come over the network, through the journal, and across deploys."""

import json
import time

from harness import Case, sink, source, take

SQL = """
CREATE PARAMETER day timestamp = TIMESTAMP '2025-03-03';
CREATE INPUT STREAM T (time AS (coalesce($day + s * 1 SECOND, now())), s long, qty long, lots AS (100 // qty)) TIME time;
CREATE OUTPUT STREAM O AS SELECT time, sum(lots) OVER () AS total FROM T;
"""


def rows(*pairs):
    return "s,qty\n" + "".join(f"{second},{qty}\n" for second, qty in pairs)


def at(second, total, day=3):
    return {"time": f"2025-03-{day:02}T00:00:{second:02}Z", "total": total}


class ComputedColumns(Case):
    def deploy(self, daemon, sql, *flags, status=0):
        self.write("new.sql", sql)
        return self.weir("deploy", f"{daemon.uri}/p", "new.sql", *flags, status=status)

    def test_a_post_is_told_why_a_row_is_rejected_and_may_be_sorted(self):
        daemon = self.serve(SQL)
        totals = daemon.subscribe("p/O")
        answer = daemon.post("p/T?sort=true", rows((2, 50), (1, 100)))
        self.assertEqual((answer["accepted"], answer.get("warnings", [])), (2, []))
        self.assertEqual(take(totals, 2), [at(1, 1), at(2, 3)])
        answer = daemon.post("p/T", rows((3, 0), (9 * 10**8, 1), ("", 100)))
        self.assertEqual((answer["accepted"], answer["rejected"]), (1, 2))
        self.assertRegex(json.dumps(answer), ":2.*column 'lots' cannot be computed: division by zero.*max_ahead")
        self.assertEqual(take(totals, 1), [at(2, 4)])

    def test_a_replay_gives_the_times_that_the_clock_gave(self):
        for project in ["clock = 'arrival'", "idle = '1ms'"]:
            daemon = self.serve(SQL, project, storage="")
            live = daemon.subscribe("p/O")
            for second in [1, "", ""]:
                daemon.post("p/T", rows((second, 100), (second, 0)))
                time.sleep(0.01)
            expected = take(live, 3)
            self.assertNotEqual(expected[2]["time"], expected[0]["time"])
            daemon.kill()
            self.assertEqual(take(daemon.again().subscribe("p/O?after=0"), 3), expected)

    def test_a_deploy_computes_the_journals_rows_again(self):
        daemon = self.serve(SQL, storage="")
        daemon.post("p/T", rows((1, 50), (2, 0)))
        self.assertNotIn(
            "is rebuilt", self.deploy(daemon, SQL.replace("lots AS (100 // qty)", "lots AS (100 // qty), more AS (s)"))
        )
        changed = SQL.replace("100 // qty", "qty + 1")
        self.assertIn("O is rebuilt", self.deploy(daemon, changed))
        totals = daemon.subscribe("p/O")
        daemon.post("p/T", rows((3, 9)))
        self.assertEqual(take(totals, 1), [at(3, 62)])
        daemon.kill()
        daemon = daemon.again()
        totals = daemon.subscribe("p/O")
        daemon.post("p/T", rows((4, 0)))
        self.assertEqual(take(totals, 1), [at(4, 63)])
        moved = changed.replace("s long, qty long", "qty long, s long")
        self.assertIn("O is rebuilt", self.deploy(daemon, moved))

    def test_a_rebuild_gives_no_row_another_time(self):
        daemon = self.serve(SQL, storage="")
        totals = daemon.subscribe("p/O")
        daemon.post("p/T", rows((50, 1)))
        refusal = "earlier rows of T ran with another expression or parameter for their TIME(?s:.*)--accept-short-history"
        self.assertRegex(self.deploy(daemon, SQL, "--param", "day=2025-03-04", status=2), refusal)
        self.assertRegex(self.deploy(daemon, SQL.replace("1 SECOND", "1 MINUTE"), status=2), refusal)
        self.deploy(daemon, SQL, "--param", "day=2025-03-04", "--no-rebuild")
        daemon.post("p/T", rows((1, 50)))
        changed = SQL.replace("sum(lots)", "sum(2 * lots)")
        self.assertRegex(self.deploy(daemon, changed, status=2), refusal)
        self.assertIn("O is rebuilt", self.deploy(daemon, changed, "--accept-short-history"))
        daemon.post("p/T", rows((2, 100)))
        self.assertEqual(take(totals, 3), [at(50, 100), at(1, 2, day=4), at(2, 6, day=4)])

    def test_a_warm_up_ends_at_its_computed_time(self):
        self.write("old.csv", rows((1, 1), (5, 10)))
        daemon = self.serve(SQL, storage="", rest=source("p/T", "old.csv", "warm_up = true") + sink("p/O", "o.jsonl"))
        daemon.post("p/T", rows((4, 1), (5, 10), (6, 100)))
        daemon.stop()
        self.assertEqual(json.loads(self.read("o.jsonl")), at(6, 111))

    def test_a_socket_and_a_binding_to_a_daemon_supply_only_the_stored_columns(self):
        holder, port = self.reserve_port()
        holder.listen()
        daemon = self.serve(SQL, rest=f"[[sources]]\nstream = 'p/T'\ntcp = '127.0.0.1:{port}'\nformat = 'csv'\n")
        totals = daemon.subscribe("p/O")
        self.enterContext(holder.accept()[0]).sendall(rows((1, 50)).encode())
        self.assertEqual(take(totals, 1), [at(1, 2)])
        feed = "CREATE INPUT STREAM In (qty long, s long); CREATE OUTPUT STREAM Out AS SELECT * FROM In;"
        publisher = self.serve(feed, f"bindings = {{ Out = '{daemon.uri}/p/T' }}")
        publisher.post("p/In", rows((2, 25)))
        self.assertEqual(take(totals, 1), [at(2, 6)])
        self.assertNotIn("warning", daemon.log())

    def test_a_horizon_of_history_stays_muted_when_it_ends_after_the_warm_up(self):
        self.write("old.csv", rows((1, 1)))
        sql = SQL + "CREATE OUTPUT STREAM M AS SELECT a.s, b.qty FROM T a ASOF JOIN T b ON a.time + 10 SECONDS >= b.time;"
        daemon = self.serve(sql, storage="", rest=source("p/T", "old.csv", "warm_up = true"))
        markouts = daemon.subscribe("p/M")
        daemon.post("p/T", rows((5, 2), (14, 3), (16, 4)))
        self.assertEqual(take(markouts, 1), [{"s": 5, "qty": 3}])
