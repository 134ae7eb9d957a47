"""Deploying new code to a running project."""

import concurrent.futures

from harness import RELAY, Case, numbers, sink, source, take, take_numbers

BOOK = """
CREATE PARAMETER k long = 1;
CREATE INPUT STREAM In1 (n long, note string);
CREATE TABLE Seen (n long KEY, times int);
INSERT INTO Seen BY NAME SELECT n, 1 AS times FROM In1 ON CONFLICT DO UPDATE SET times = times + 1;
CREATE OUTPUT STREAM Counts AS SELECT count(*) AS n FROM In1;
CREATE OUTPUT STREAM Sums AS SELECT sum(n * $k) AS n FROM In1;
"""


class Deploys(Case):
    def deploy(self, daemon, sql, *flags, project="p", status=0):
        self.write("new.sql", sql)
        return self.weir("deploy", f"{daemon.uri}/{project}", "new.sql", *flags, status=status)

    def seen(self, daemon):
        return [tuple(row.values()) for row in daemon.rows("GET", "/v1/tables/p/Seen")]

    def test_tables_unchanged_statements_and_subscribers_carry_over(self):
        daemon = self.serve(BOOK, "parameters.k = 2")
        counts, sums = daemon.subscribe("p/Counts"), daemon.subscribe("p/Sums", Accept="text/csv")
        wider, query = daemon.subscribe("p/Sums"), daemon.open("POST", "/v1/query/p", "SELECT n FROM Counts")
        daemon.post("p/In1", numbers([1, 2]))
        new = "-- moved down\n" + BOOK.replace("times int", "times long, desk string DEFAULT 'a'")
        new = new.replace("sum(n * $k) AS n", "max(n) AS most, sum(n * $k) AS n")
        self.assertIn("Sums would start empty\n", self.deploy(daemon, new, "--dry-run", "--no-rebuild"))
        self.assertEqual(self.seen(daemon), [(1, 1), (2, 1)])
        report = self.deploy(daemon, new, "--no-rebuild")
        self.assertEqual([line for line in report.splitlines() if "empty" in line], ["Sums starts empty"])
        daemon.post("p/In1", numbers([2]))
        self.assertEqual(self.seen(daemon), [(1, 1, "a"), (2, 2, "a")])
        self.assertEqual((take_numbers(counts, 3), take_numbers(query, 3)), ([1, 2, 3], [1, 2, 3]))
        self.assertEqual([sums.readline() for _ in range(4)], [b"n\n", b"2\n", b"6\n", b"4\n"])
        self.assertEqual(take(wider, 3), [{"n": 2}, {"n": 6}, {"most": 2, "n": 4}])

    def test_a_failed_deploy_leaves_the_old_code_running(self):
        self.write("q.sql", RELAY)
        rest = "[projects.q]\nmodule = 'q.sql'\nbindings.In1 = 'weir:/p/Counts'\n" + sink("p/Sums", "sums.csv")
        daemon = self.serve(BOOK, storage="", rest=rest)
        counts = daemon.subscribe("q/Out1")
        failures = [
            (BOOK + "SELEC", [], "new.sql:8"),
            (BOOK.replace("Seen", "Met"), [], "--drop Seen"),
            (BOOK.replace("times", "count1"), [], "--drop Seen.times"),
            (
                BOOK.replace("times int", "times int, desk string NOT NULL").replace("1 AS times", "1 AS times, 'a' AS desk"),
                [],
                "DEFAULT",
            ),
            (BOOK.replace("Counts", "Tally"), [], "Counts"),
            (BOOK.replace("Sums", "Totals"), [], "has a sink for Sums"),
            (BOOK.replace("sum(n * $k)", "avg(n)"), [], "would change its type"),
            (BOOK, ["--drop", "Sen"], "names no table"),
            (BOOK, ["--set", "cpu=9999"], "cannot run on cpu"),
        ]
        for n, (sql, flags, cause) in enumerate(failures):
            self.assertIn(cause, self.deploy(daemon, sql, *flags, status=2))
            daemon.post("p/In1", numbers([0]))
            self.assertEqual(take_numbers(counts, 1), [n + 1])
        self.assertEqual(self.seen(daemon), [(0, len(failures))])

    def test_a_deploy_ends_subscriptions_to_the_streams_and_tables_it_drops(self):
        daemon = self.serve(BOOK)
        daemon.post("p/In1", numbers([1]))
        table, sums = daemon.open("GET", "/v1/tables/p/Seen?follow=true"), daemon.subscribe("p/Sums")
        self.deploy(daemon, BOOK.replace("Sums", "Totals"), "--drop", "Seen", "--no-rebuild")
        self.assertEqual(self.seen(daemon), [])
        self.assertIn("a deploy has", take(table, 2)[1]["error"])
        self.assertIn("a deploy has", take(sums, 1)[0]["error"])

    def test_no_row_is_lost_or_duplicated_while_each_project_of_a_chain_is_redeployed(self):
        count = 60_000
        for storage in (None, ""):
            self.write("relay.sql", RELAY)
            rest = "".join(
                f"[projects.{name}]\nmodule = 'relay.sql'\nbindings.In1 = 'weir:/{publisher}/Out1'\n"
                for publisher, name in ["pq", "qr"]
            )
            daemon = self.serve(storage=storage, rest=rest)
            rows = daemon.subscribe("r/Out1")
            with concurrent.futures.ThreadPoolExecutor(2) as pool:
                taken = pool.submit(take_numbers, rows, count)
                parts = (numbers(range(n, n + 100)) for n in range(0, count, 100))
                posts = pool.submit(lambda d=daemon, p=parts: [d.post("p/In1", part) for part in p])
                for turn in range(1000):
                    sql = RELAY.replace("n long, note string", "extra int, n long") if turn % 2 else RELAY
                    self.assertEqual(daemon.ask("PUT", f"/v1/projects/{'pqr'[turn % 3]}", sql)[0], 200)
                    if posts.done() and turn > 6:
                        break
                self.assertEqual(taken.result(), list(range(count)))

    def test_rows_buffered_by_max_delay_survive_stops_and_deploys(self):
        sql = "CREATE INPUT STREAM In1 (time timestamp, n long) TIME time;"
        daemon = self.serve(sql, "max_delay = '10s'", storage="")
        daemon.post("p/In1", "time,n\n2024-01-02T00:00:05Z,2\n")
        daemon.stop()
        daemon = daemon.again()
        self.deploy(daemon, sql + "CREATE OUTPUT STREAM Out1 AS SELECT n FROM In1;")
        daemon.post("p/In1", "time,n\n2024-01-02T00:00:01Z,1\n")
        self.deploy(daemon, sql, "--set", "max_delay=")
        self.assertEqual(take_numbers(daemon.subscribe("p/In1?after=0"), 2), [1, 2])

    def test_deployed_code_outlives_a_restart_until_the_config_s_module_is_edited(self):
        daemon = self.serve(BOOK, "parameters.k = 2", storage="")

        def sum_after(n):
            sums = daemon.subscribe("p/Sums")
            daemon.post("p/In1", numbers([n]))
            return take_numbers(sums, 1)[0]

        self.deploy(daemon, BOOK.replace("n * $k", "n * $k * 10").replace("times int", "times int, more int"))
        self.deploy(daemon, RELAY, "--bind", "In1=weir:/p/Counts", project="q")
        self.assertEqual(sum_after(1), 20)
        daemon.kill()
        daemon = daemon.again()
        self.assertEqual(sum_after(1), 40)
        self.assertEqual(take_numbers(daemon.subscribe("q/Out1?after=0"), 2), [1, 2])
        self.weir("undeploy", f"{daemon.uri}/q")
        daemon.stop()
        self.write("daemon1.sql", BOOK + "-- edited")
        self.assertIn("--drop Seen.more", self.weir("serve", "daemon1.toml", status=2))
        daemon = daemon.again("--drop", "p/Seen.more")
        self.assertIn("are rebuilt: Sums", daemon.log())
        self.assertEqual((sum_after(1), self.seen(daemon)), (6, [(1, 3)]))
        self.assertEqual(daemon.ask("GET", "/v1/projects/q")[0], 404)
        self.assertTrue((self.folder / "daemon1/q.undeployed-1/0000000001.journal").exists())

    def test_the_writers_of_one_stream_keep_their_state_in_any_order(self):
        start = "CREATE INPUT STREAM In1 (n long); CREATE OUTPUT STREAM Out1 (n long);"
        sums, counts = (f"INSERT INTO Out1 SELECT {total} FROM In1;" for total in ("sum(n)", "count(*)"))
        daemon = self.serve(start + sums + counts)
        rows = daemon.subscribe("p/Out1")
        for sql in (start + counts + sums, start + sums):
            daemon.post("p/In1", numbers([10]))
            self.assertNotIn("empty", self.deploy(daemon, sql))
        daemon.post("p/In1", numbers([10]))
        self.assertEqual(take_numbers(rows, 5), [10, 1, 2, 20, 30])

    def test_a_source_s_values_go_into_a_new_type_or_are_rejected(self):
        log = self.write("in.csv", "n\n")
        daemon = self.serve("CREATE INPUT STREAM In1 (n double);", rest=source("p/In1", "in.csv", "follow = true"))
        self.deploy(daemon, "CREATE INPUT STREAM In1 (n decimal(4,1));")
        rows, rejects = daemon.subscribe("p/In1"), daemon.subscribe("p/In1.REJECT")
        with log.open("a") as file:
            file.write("2.25\n2.5\n")
        self.assertEqual(take_numbers(rows, 1), [2.5])
        self.assertIn("has another type now", take(rejects, 1)[0]["errorMessage"])

    def test_bound_rows_with_equal_times_keep_their_order_across_a_restart(self):
        sql = "CREATE INPUT STREAM In1 (time timestamp, n long) TIME time;"
        self.write("q.sql", sql)
        rest = "[projects.q]\nmodule = 'q.sql'\nmax_delay = '3s'\nbindings.In1 = 'weir:/p/In1'"
        daemon = self.serve(sql, storage="", rest=rest)
        self.deploy(daemon, sql)
        daemon.post("p/In1", "time,n\n2024-01-02,1\n")
        daemon.stop()
        daemon = daemon.again()
        daemon.post("p/In1", "time,n\n2024-01-02,2\n2024-01-03,3\n")
        self.assertEqual(take_numbers(daemon.subscribe("q/In1?after=0"), 2), [1, 2])

    def test_a_parameter_comes_from_the_later_of_a_deploy_and_a_config_edit(self):
        sql = "CREATE PARAMETER k long = 7; CREATE INPUT STREAM In1 (n long); CREATE TABLE Seen (n long KEY);"
        sql += "INSERT INTO Seen SELECT $k FROM In1 ON CONFLICT DO NOTHING;"
        daemon = self.serve(sql, "parameters.k = 1", storage="")

        def restart():
            daemon.stop()
            again = daemon.again()
            again.post("p/In1", numbers([0]))
            return again

        self.deploy(daemon, sql, "--param", "k=2")
        daemon = restart()
        self.write("daemon1.toml", self.read("daemon1.toml").replace("k = 1", "k = 3"))
        daemon = restart()
        self.assertEqual(self.seen(daemon), [(2,), (3,)])
        self.weir("undeploy", f"{daemon.uri}/p")
        self.deploy(daemon, sql + "CREATE TABLE More (n long KEY);")
        self.assertEqual(self.seen(restart()), [(7,)])

    def test_a_deployed_project_that_blocks_the_start_is_named(self):
        daemon = self.serve(storage="")
        self.deploy(daemon, RELAY, "--bind", "In1=weir:/p/Out1", project="q")
        daemon.stop()
        self.write("daemon1.sql", RELAY.replace("Out1", "Out2"))
        self.assertIn("move daemon1/q.project away", self.weir("serve", "daemon1.toml", status=2))
