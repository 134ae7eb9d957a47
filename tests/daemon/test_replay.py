"""`weir replay` over the journal of a real daemon."""

from harness import Case, numbers, sink, take, wait_for

ARRIVING = """
CREATE INPUT STREAM In1 (n long);
CREATE OUTPUT STREAM Stamped AS SELECT now() AS at1, n, 10 // n AS share FROM In1;
CREATE OUTPUT STREAM Counts AS SELECT window_start, count(*) AS n FROM In1 GROUP BY TUMBLE(20 MILLISECONDS);
CREATE TABLE Last1 (n long KEY, at1 timestamp);
INSERT INTO Last1 SELECT n, now() FROM In1 ON CONFLICT DO UPDATE SET at1 = excluded.at1;
"""
LARGE = """
CREATE PARAMETER least long;
CREATE INPUT STREAM In1 (n long);
CREATE OUTPUT STREAM Large AS SELECT n FROM In1 WHERE n >= $least;
"""


class Replay(Case):
    def replay(self, *arguments, status=0):
        return self.weir("replay", "daemon1.toml", "--log-level", "warning", *arguments, status=status)

    def test_an_arrival_clock_gives_the_same_bytes_across_crashes_and_deploys(self):
        streams = ["p/Stamped", "p/Counts", "p/ERRORS", "p/In1.REJECT", "p/Last1", "q/Sums"]
        self.write(
            "q.sql",
            "CREATE INPUT STREAM In1 (n long);"
            "CREATE OUTPUT STREAM Sums AS SELECT window_end, sum(n) AS n FROM In1 GROUP BY TUMBLE(50 MILLISECONDS);",
        )
        rest = "[projects.q]\nmodule = 'q.sql'\nbindings.In1 = 'weir:/p/Stamped'\n"
        rest += "".join(sink(stream, f"{i}.csv") for i, stream in enumerate(streams))
        daemon = self.serve(ARRIVING, "clock = 'arrival'", storage="", rest=rest)
        self.write("new.sql", ARRIVING.replace("10 //", "20 //"))
        for turn in range(4):
            sums = daemon.subscribe("q/Sums")
            daemon.post("p/In1", numbers([turn, "x", 5]))
            take(sums, 1)
            if turn == 1:
                self.weir("deploy", f"{daemon.uri}/p", "new.sql")
            if turn < 3:
                daemon.kill()
                daemon = daemon.again()
        daemon.stop()
        self.write("daemon1.sql", "this is no longer SQL")
        self.replay(*[f"--out={stream}=again{i}.csv" for i, stream in enumerate(streams)])
        for i in range(len(streams)):
            self.assertGreater(self.read(f"{i}.csv").count("\n"), 1)
            self.assertEqual(self.read(f"again{i}.csv"), self.read(f"{i}.csv"))

    def test_idle_clocks_and_rows_too_far_ahead_are_replayed_as_they_were(self):
        sql = "CREATE INPUT STREAM In1 (time timestamp) TIME time;"
        sql += "CREATE OUTPUT STREAM Counts AS SELECT window_start, count(*) AS n FROM In1 GROUP BY TUMBLE(50 MILLISECONDS);"
        rest = sink("p/Counts", "counts.csv") + sink("p/In1.REJECT", "rejects.csv")
        daemon = self.serve(sql, "idle = '10ms'\nlate = 'accept'", storage="", rest=rest)
        for lines in (2, 3):
            daemon.post("p/In1", "time\n2024-01-02T00:00:00Z\n2200-01-01T00:00:00Z\n")
            wait_for(lambda lines=lines: self.read("counts.csv").count("\n") == lines)
        self.assertEqual(self.replay("--out", "p/Counts=-"), self.read("counts.csv"))
        daemon.stop()
        self.assertEqual(self.replay("--out", "p/In1.REJECT=-"), self.read("rejects.csv"))

    def test_changed_code_is_run_and_compared(self):
        self.write("q.sql", "CREATE INPUT STREAM In1 (n long);")
        rest = "[projects.q]\nmodule = 'q.sql'\nbindings.In1 = 'weir:/p/Large'\n" + sink("p/Large", "large.csv")
        daemon = self.serve(LARGE, "parameters.least = 3", storage="", rest=rest)
        daemon.post("p/In1", numbers([1, 2, 3, 4, 4, 5]))
        daemon.stop()
        self.write("new.sql", LARGE.replace("SELECT n", "SELECT CASE WHEN n = 4 THEN 40 ELSE n END AS n"))
        self.assertEqual(self.replay("--module", "p=new.sql", "--out", "p/Large=-"), numbers([3, 40, 40, 5]))
        diff = ["--diff", "p/Large"]
        self.assertEqual(self.replay("--module", "p=new.sql", *diff, status=1), '- {"n":4}\n+ {"n":40}\n' * 2)
        self.assertEqual(self.replay("--param", "p.least=2", *diff, status=1), '+ {"n":2}\n')
        self.assertEqual(self.replay("--module", "p=daemon1.sql", *diff), "")
        for arguments, cause in [
            ([], "only what it is asked for"),
            (["--out", "p/Large=large.csv"], "refusing to overwrite"),
            (["--out", "p/Large=daemon1/p.project/0000000001.journal"], "refusing to overwrite"),
            (["--out", "p/Lage=x.csv"], "did you mean 'Large'"),
            (["--module", "p=absent.sql", *diff], "absent.sql"),
            (["--module", "r=new.sql", *diff], "there is no project 'r'"),
            (["--module", "p=new.sql", "--diff", "q/In1"], "cannot reach it"),
        ]:
            self.assertIn(cause, self.replay(*arguments, status=2))
        self.assertEqual(self.read("large.csv"), numbers([3, 4, 4, 5]))

    def test_replayed_rows_have_the_columns_and_streams_of_the_code_that_ran_at_the_time(self):
        start = "CREATE INPUT STREAM In1 (n long);"
        daemon = self.serve(start + "CREATE STREAM A AS SELECT n FROM In1; CREATE STREAM Gone AS SELECT n FROM In1;", storage="")
        daemon.post("p/In1", numbers([1]))
        self.write("new.sql", start + "CREATE STREAM A AS SELECT n * 2 AS m FROM In1;")
        self.weir("deploy", f"{daemon.uri}/p", "new.sql")
        daemon.post("p/In1", numbers([2]))
        self.assertEqual(take(daemon.subscribe("p/A?after=0"), 2), [{"n": 1}, {"m": 4}])
        self.assertEqual(self.replay("--module", "p=new.sql", "--diff", "p/A", status=1), '- {"n":1}\n+ {"m":2}\n')
        self.assertEqual(self.replay("--out", "p/Gone=-"), numbers([1]))
        self.write("new.sql", "CREATE INPUT STREAM In2 (n long);")
        self.assertIn("has no input In1", self.replay("--module", "p=new.sql", "--out", "p/In2=-"))

    def test_open_windows_are_compared_only_with_finish(self):
        sql = "CREATE INPUT STREAM In1 (time timestamp, n long) TIME time;"
        sql += "CREATE STREAM Days AS SELECT sum(n) AS n FROM In1 GROUP BY TUMBLE(1 DAY);"
        self.serve(sql, storage="").post("p/In1", "time,n\n2024-01-02,1\n")
        self.write("new.sql", sql.replace("sum(n)", "sum(n * 10)"))
        diff = ["--module", "p=new.sql", "--diff", "p/Days"]
        self.assertIn("--finish closes them", self.replay(*diff))
        self.assertEqual(self.replay(*diff, "--finish", status=1), '- {"n":1}\n+ {"n":10}\n')
