"""New code gets its state from the journal, so that its later rows are those of a backtest.

WEIR_SEED sets the random seed, and WEIR_STEPS the number of actions.
"""

import concurrent.futures
import json
import os
import random
import shutil

import harness
from harness import Case, sink, source, take, wait_for

SEEDS = [int(os.environ["WEIR_SEED"])] if "WEIR_SEED" in os.environ else [1, 2, 3]
STEPS = int(os.environ.get("WEIR_STEPS", "30"))
TICKS = "CREATE INPUT STREAM T (time timestamp, symbol string, qty long) TIME time;\n"
TOTAL = TICKS + "CREATE OUTPUT STREAM O AS SELECT sum(qty) AS n FROM T;"
TRIMMED = "keep_journal = '0s'\ncheckpoint_size = '1'"
START = 1_700_000_000


def ticks(seconds, qty=1):
    return "time,symbol,qty\n" + "".join(f"{START + second},A,{qty}\n" for second in seconds)


class Strategy:
    """A random module, in which each stream has the columns `at`, `symbol` and `qty`, and reads an earlier one."""

    STREAMS = ("A", "B", "C", "D")
    FORMS = (
        "SELECT now() AS at, symbol, qty + {n} AS qty FROM {s} WHERE qty % {n} <> 1",
        "SELECT now() AS at, symbol, sum(qty) OVER (PARTITION BY symbol ROWS {n} PRECEDING) % 997 AS qty FROM {s}",
        "SELECT now() AS at, symbol, max(qty) OVER (PARTITION BY symbol RANGE {n} SECONDS PRECEDING) AS qty FROM {s}",
        "SELECT now() AS at, symbol, (sum(qty) + {n}) % 997 AS qty FROM {s} GROUP BY symbol",
        "SELECT now() AS at, symbol, sum(qty) AS qty FROM {s} GROUP BY symbol, TUMBLE({n} SECONDS)",
        "SELECT now() AS at, symbol, count(*) AS qty FROM {s} GROUP BY symbol, HOP(8 SECONDS, 2 SECONDS) HAVING sum(qty) > {n}",
        "SELECT now() AS at, symbol, qty FROM DELAY({s}, {n}000 MILLISECONDS + 1 MICROSECOND)",
        "SELECT now() AS at, symbol, qty FROM {s} QUALIFY qty > lag(qty, {n}) OVER (PARTITION BY symbol)",
        "SELECT now() AS at, symbol, l.qty + r.qty + {n} AS qty FROM {s} l ASOF JOIN T r USING (symbol)",
    )

    def __init__(self, rng):
        self.rng, self.selects, self.lot, self.has_note = rng, {}, 1, False
        for name in self.STREAMS:
            self.change(name)

    def change(self, name):
        earlier = ["T", *self.STREAMS[: self.STREAMS.index(name)]]
        self.selects[name] = self.rng.choice(self.FORMS).format(s=self.rng.choice(earlier), n=self.rng.randint(2, 6))

    def edit(self):
        self.change(self.rng.choice(self.STREAMS))
        self.lot = self.rng.choice([self.lot, self.lot + 1])
        self.has_note ^= self.rng.random() < 0.3

    def sql(self):
        return (
            TICKS.replace("qty long", "qty long, note string" if self.has_note else "qty long")
            + "".join(f"CREATE OUTPUT STREAM {name} AS {select};\n" for name, select in self.selects.items())
            + f"""CREATE OUTPUT STREAM Orders AS SELECT next_id() AS id, now() AS at, symbol, {self.lot}::long AS qty FROM D;
            CREATE OUTPUT STREAM Sent AS SELECT sum(qty) AS qty FROM Orders;
            CREATE TABLE Held (symbol string KEY, qty long);
            INSERT INTO Held SELECT symbol, qty FROM Orders ON CONFLICT DO UPDATE SET qty = qty + excluded.qty;"""
        )


class Rebuilds(Case):
    def deploy(self, daemon, sql, *flags, status=0, project="p"):
        self.write("new.sql", sql)
        return self.weir("deploy", f"{daemon.uri}/{project}", "new.sql", *flags, status=status)

    def next_row(self, daemon, body, stream="O"):
        rows = daemon.subscribe(f"p/{stream}")
        daemon.post("p/T", body)
        return take(rows, 1)[0]

    def trimmed(self, sql):
        """Starts a daemon that has had a row each second for a minute, and whose journal keeps only the last few."""
        daemon = self.serve(sql, storage=TRIMMED)
        for second in range(0, 60, 10):
            daemon.post("p/T", ticks(range(second, second + 10)))
        daemon.stop()
        self.assertFalse(list(self.folder.glob("*/p.project/0000000001.journal")))
        return daemon.again()

    def lines_of(self, name):
        return [json.loads(line) for line in self.read(name).splitlines()]

    def run_randomly(self, seed):
        rng = random.Random(seed)
        strategy, outputs = Strategy(rng), [*Strategy.STREAMS, "Orders", "Sent"]
        sinks = "".join(sink(f"p/{name}", f"{seed}{name}.jsonl") for name in outputs)
        daemon = self.serve(strategy.sql(), storage=f"checkpoint_size = '{rng.choice([300, 3000])}'", rest=sinks)
        lines, versions = [], [(strategy.sql(), 0)]
        for _ in range(STEPS):
            first = len(lines)
            lines += [
                f"{START * 1000 + 700 * n + 13},{rng.choice('XYZ')},{rng.randrange(100)}\n"
                for n in range(first, first + rng.randint(1, 30))
            ]
            daemon.post("p/T", "time,symbol,qty\n" + "".join(lines[first:]))
            action = rng.choice(["none", "deploy", "deploy", "kill", "edit"])
            if action in ("deploy", "edit"):
                strategy.edit()
                versions.append((strategy.sql(), len(lines)))
            if action == "deploy":
                self.deploy(daemon, strategy.sql())
            if action == "edit":
                daemon.config.with_suffix(".sql").write_text(f"{strategy.sql()} -- {len(lines)}")
            if action in ("kill", "edit") or rng.random() < 0.2:
                daemon.kill()
                daemon = daemon.again()
        held = daemon.rows("GET", "/v1/tables/p/Held")
        daemon.stop()

        expected = {name: [] for name in outputs[:-1]}
        self.write("all.csv", "time,symbol,qty\n" + "".join(lines))
        for (sql, first), end in zip(versions, [first for _, first in versions[1:]] + [len(lines)], strict=True):
            after, until = (f"to_timestamp({START}) + {700 * (n - 1) + 13} * INTERVAL 1 MILLISECOND" for n in (first, end))
            parts = "".join(
                f"CREATE STREAM Part{name} AS SELECT at, symbol, qty FROM {name} WHERE at > {after} AND at <= {until};"
                for name in expected
            )
            self.write("backtest.sql", sql + parts)
            self.weir("run", "backtest.sql", "--in", "T=all.csv", *(f"--out=Part{name}={name}.jsonl" for name in expected))
            for name, rows in expected.items():
                rows += self.lines_of(f"{name}.jsonl")
        orders = self.lines_of(f"{seed}Orders.jsonl")
        self.assertEqual([order.pop("id") for order in orders], list(range(1, len(orders) + 1)))
        self.assertEqual(orders, expected.pop("Orders"))
        for name, rows in expected.items():
            self.assertEqual(self.lines_of(f"{seed}{name}.jsonl"), rows, name)
        total = sum(order["qty"] for order in orders)
        self.assertEqual(sum(row["qty"] for row in held), total)
        self.assertEqual(self.lines_of(f"{seed}Sent.jsonl")[-1:], [{"qty": total}] if orders else [])
        self.weir("replay", daemon.config, "--out", "p/D=replayed.jsonl")
        self.assertEqual(self.lines_of("replayed.jsonl"), expected["D"])

    def test_after_random_deploys_edits_and_kills_rows_are_a_backtests_and_ids_and_tables_go_on(self):
        for seed in SEEDS:
            with self.subTest(seed=seed):
                self.run_randomly(seed)

    def test_a_trimmed_journal_is_enough_for_a_short_window_but_not_for_a_total(self):
        recent = TICKS + "CREATE OUTPUT STREAM O AS SELECT sum(qty) OVER (RANGE {} PRECEDING) AS n FROM T;"
        daemon = self.trimmed(recent.format("2 SECONDS"))
        self.assertIn("O is rebuilt", self.deploy(daemon, recent.format("5 SECONDS")))
        self.assertEqual(self.next_row(daemon, ticks([60])), {"n": 6})
        self.assertIn("takes the last 1 hour", self.deploy(daemon, recent.format("1 HOUR"), status=2))
        for flags in [[], ["--dry-run"]]:
            self.assertRegex(self.deploy(daemon, TOTAL, *flags, status=2), "(?s)all the input so far.*--accept-short-history")
        self.assertEqual(self.next_row(daemon, ticks([61])), {"n": 6})
        self.assertIn("cannot be rebuilt in full", self.deploy(daemon, TOTAL, "--accept-short-history"))
        self.assertIn(self.next_row(daemon, ticks([62]))["n"], range(2, 63))
        self.assertIn("O starts empty", self.deploy(daemon, TOTAL.replace("sum", "count"), "--no-rebuild"))
        self.assertEqual(self.next_row(daemon, ticks([63])), {"n": 1})

    def test_an_edit_that_needs_more_than_the_journal_has_stops_the_start_until_that_is_accepted(self):
        daemon = self.trimmed(TOTAL)
        daemon.stop()
        daemon.config.with_suffix(".sql").write_text(TOTAL.replace("sum", "count"))
        self.assertIn("--accept-short-history", self.weir("serve", daemon.config, status=2))
        self.assertIn("cannot be rebuilt in full", daemon.again("--accept-short-history").log())

    def test_an_upgrade_rebuilds_a_standard_module_or_else_keeps_its_state(self):
        self.addCleanup(setattr, harness, "WEIR", harness.WEIR)
        harness.WEIR = shutil.copy(harness.WEIR, self.folder)
        modules = self.folder / "weir-modules"
        modules.mkdir()
        sql = TICKS + "LOAD MODULE 'total' AS m INPUT T = T; CREATE OUTPUT STREAM O AS SELECT * FROM m.O;"
        for is_trimmed, is_deployed, expected in [(False, False, 2 * 61), (False, True, 2 * 61), (True, False, 60 + 2)]:
            (modules / "total.sql").write_text(TOTAL)
            daemon = self.trimmed(sql) if is_trimmed else self.serve(sql, storage="")
            if not is_trimmed:
                daemon.post("p/T", ticks(range(60)))
            if is_deployed:
                self.deploy(daemon, sql + "-- Deployed.")
            daemon.stop()
            (modules / "total.sql").write_text(TOTAL.replace("sum(qty)", "sum(2 * qty)"))
            daemon = daemon.again()
            self.assertEqual(self.next_row(daemon, ticks([60])), {"n": expected})
            daemon.stop()
            shutil.rmtree(daemon.config.with_suffix(""))

    def test_without_a_journal_only_what_has_had_no_input_or_only_gains_a_column_may_change(self):
        daemon = self.serve(TOTAL.replace("sum", "max"))
        self.deploy(daemon, TOTAL)
        daemon.post("p/T", ticks([0], 100))
        self.assertIn("it has no journal", self.deploy(daemon, TOTAL.replace("sum", "max"), status=2))
        other = "CREATE INPUT STREAM U (n long); CREATE OUTPUT STREAM P AS SELECT sum(n) AS n FROM U;"
        self.assertIn("P starts empty", self.deploy(daemon, TOTAL.replace("qty long", "qty long, fee long NOT NULL") + other))
        self.assertEqual(self.next_row(daemon, f"time,qty,fee\n{START},1,0\n"), {"n": 101})

    def test_a_column_that_the_history_lacks_is_null_there_and_refused_if_it_cannot_be(self):
        daemon = self.serve(TOTAL, storage="")
        daemon.post("p/T", ticks([0], 100))
        self.assertIn("cannot be NULL", self.deploy(daemon, TOTAL.replace("qty long", "fee long NOT NULL, qty long"), status=2))
        self.assertIn("have no column 'fee'", self.deploy(daemon, TOTAL.replace("qty long", "fee long, qty long")))
        self.assertEqual(self.next_row(daemon, ticks([1])), {"n": 101})

    def test_a_new_table_is_filled_from_the_journal(self):
        daemon = self.serve(TOTAL, storage="")
        daemon.post("p/T", ticks(range(3)))
        table = """CREATE TABLE Held (symbol string KEY, qty long);
            INSERT INTO Held SELECT symbol, qty FROM T ON CONFLICT DO UPDATE SET qty = qty + excluded.qty;"""
        self.assertIn("Held is rebuilt", self.deploy(daemon, TOTAL + table))
        daemon.kill()
        self.assertEqual(daemon.again().rows("GET", "/v1/tables/p/Held"), [{"symbol": "A", "qty": 3}])

    def test_ids_take_over_from_a_row_number_and_are_lost_only_by_a_drop(self):
        orders = TICKS + "CREATE OUTPUT STREAM O AS SELECT {} AS n FROM T WHERE qty > {};"
        daemon = self.serve(orders.format("row_number() OVER ()", 0), storage="")
        daemon.post("p/T", ticks(range(5)))
        self.deploy(daemon, orders.format("next_id()", 0))
        self.deploy(daemon, orders.format("next_id() + 0 * sum(qty) OVER (ROWS 2 PRECEDING)", 1))
        self.assertEqual(self.next_row(daemon, ticks([5], 2)), {"n": 6})
        self.assertIn("--drop O", self.deploy(daemon, orders.format("qty", 0), status=2))
        self.deploy(daemon, orders.format("next_id()", 0), "--drop", "O")
        self.assertEqual(self.next_row(daemon, ticks([6])), {"n": 1})

    def test_a_join_that_holds_ids_keeps_them_when_its_other_side_changes(self):
        sql = f"""{TICKS} CREATE STREAM Signals AS SELECT * FROM T WHERE qty > {{}};
            CREATE STREAM Wanted AS SELECT next_id() AS id, symbol FROM Signals;
            CREATE STREAM Named AS SELECT 'o' || id AS n, symbol FROM DELAY(Wanted, 1 SECOND);
            CREATE STREAM Approvals AS SELECT symbol FROM DELAY(Signals, 2 SECONDS);
            CREATE OUTPUT STREAM O AS SELECT n FROM Named JOIN Approvals USING (symbol) WITHIN 3 SECONDS;"""
        daemon = self.serve(sql.format(0), storage="")
        daemon.post("p/T", ticks([0, 10]))
        daemon.post("p/T", ticks([20], 9) + f"{START + 21}.5,A,0\n")
        self.deploy(daemon, sql.format(5))
        self.assertEqual(self.next_row(daemon, ticks([30], 0)), {"n": "o3"})

    def test_a_quantiles_fraction_and_the_errors_of_a_statement_are_changes(self):
        for first, second, expected in [("0.0", "1.0", 1 + 2 + 3 + 4), ("1.0", "0.0", 4)]:
            sql = f"""{TICKS} CREATE STREAM Q AS SELECT quantile_disc(qty, {{}}) OVER (ROWS 9 PRECEDING) AS q FROM T;
                CREATE OUTPUT STREAM O AS SELECT sum(q) AS n FROM Q;"""
            daemon = self.serve(sql.format(first), storage="")
            for qty in [1, 2, 3]:
                daemon.post("p/T", ticks([qty], qty))
            self.deploy(daemon, sql.format(second))
            self.assertEqual(self.next_row(daemon, ticks([4], 4)), {"n": expected})
        sql = f"""{TICKS} CREATE OUTPUT STREAM Checked AS SELECT if(qty > {{}}, qty, error('small')) AS qty FROM T;
            CREATE OUTPUT STREAM O AS SELECT count(*) AS n FROM ERRORS;"""
        daemon = self.serve(sql.format(5), storage="")
        daemon.post("p/T", ticks(range(3), 2))
        self.deploy(daemon, sql.format(1))
        self.assertEqual(self.next_row(daemon, ticks([4], 0)), {"n": 1})

    def test_rows_that_wait_under_max_delay_count_once(self):
        daemon = self.serve(TOTAL, "max_delay = '5s'", storage="", rest=sink("p/O", "o.csv"))
        daemon.post("p/T", ticks(range(10)))
        self.deploy(daemon, TOTAL.replace("sum(qty)", "sum(2 * qty)"))
        daemon.post("p/T", ticks([10]))
        self.deploy(daemon, TOTAL.replace("sum(qty)", "sum(3 * qty)"), "--set", "max_delay=")
        daemon.post("p/T", ticks([11]))
        self.deploy(daemon, TOTAL.replace("sum(qty)", "sum(4 * qty)"))
        daemon.post("p/T", ticks([12]))
        daemon.stop()
        self.assertEqual(self.read("o.csv").split()[1:], [str(n) for n in [*range(1, 6), *range(12, 23, 2), 36, 52]])

    def test_a_dry_run_says_how_the_last_days_rows_would_differ(self):
        sql = TICKS + "CREATE OUTPUT STREAM O AS SELECT qty FROM T WHERE qty > {}; CREATE OUTPUT STREAM P AS SELECT qty FROM T;"
        daemon = self.serve(sql.format(0), storage="checkpoint_size = '1'")
        for second, qty in [(-90_000, 1), (0, 5), (10, 1), (20, 1), (30, 5)]:
            daemon.post("p/T", ticks([second], qty))
        report = self.deploy(daemon, sql.format(1), "--dry-run")
        self.assertIn("O: 2 rows differ, the first at 2023-11-14T22:13:30Z\nP: no row differs\n", report)
        self.assertEqual(self.next_row(daemon, ticks([40])), {"qty": 1})

    def test_the_old_code_runs_on_during_a_rebuild_which_a_stop_gives_up(self):
        daemon = self.serve(TOTAL, storage="")
        daemon.post("p/T", ticks([0] * 100_000))
        endless = TOTAL.replace("sum(qty)", "sum(length(upper(repeat(symbol, 300000))))")
        with concurrent.futures.ThreadPoolExecutor() as pool:
            answer = pool.submit(self.deploy, daemon, endless, status=2)
            wait_for(lambda: daemon.ask("GET", "/v1/projects/p")[1]["rebuilt"] is not None)
            self.assertEqual(self.next_row(daemon, ticks([1])), {"n": 100_001})
            daemon.stop()
            answer.result()
        self.assertEqual(self.next_row(daemon.again(), ticks([2])), {"n": 100_002})

    def test_bound_projects_take_new_code_while_their_files_are_paced(self):
        self.write("t.csv", ticks(range(400)))
        self.write("u.csv", ticks(range(400)))
        relay = TICKS + "CREATE OUTPUT STREAM O AS SELECT {} FROM T;"
        count = f"""{TICKS} CREATE INPUT STREAM U (time timestamp{{}}) TIME time;
            CREATE OUTPUT STREAM N AS SELECT count(*) AS n FROM (SELECT time FROM T UNION ALL SELECT time FROM U);"""
        for storage in ["", None]:
            self.write("q.sql", count.format(""))
            rest = "[projects.q]\nmodule = 'q.sql'\nbindings.U = 'weir:/p/O'\n" + source("p/T", "t.csv") + source("q/T", "u.csv")
            daemon = self.serve(relay.format("time"), rest=rest, storage=storage, flags=["--speed", "200"])
            self.deploy(daemon, relay.format("time") + " -- A comment.")
            self.deploy(daemon, relay.format("time, qty"))
            self.deploy(daemon, count.format(", qty long"), project="q")
            wait_for(lambda daemon=daemon: daemon.metric('weir_rows_total{project="q",stream="N"') == 800)
            self.assertEqual(daemon.ask("GET", "/v1/projects/q")[1]["late"], 0)
            daemon.stop()
