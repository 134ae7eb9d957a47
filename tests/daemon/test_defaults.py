"""Where a daemon stores its data by default, and how its files are protected from restarts and from `weir run`."""

import os
import signal
import stat
from unittest import mock

from harness import Case, Daemon, numbers, sink, source
from redis_harness import Redis

TOTALS = "CREATE INPUT STREAM In1 (n long); CREATE OUTPUT STREAM Out1 AS SELECT sum(n) AS n FROM In1;"
TABLE = "CREATE TABLE T (n long KEY);"


class Defaults(Case):
    def plain_config(self, sql=TOTALS, rest=""):
        self.write("desk.sql", sql)
        return self.write("desk.toml", f"server.listen = '127.0.0.1:0'\nprojects.p.module = 'desk.sql'\n{rest}")

    def mode_of(self, name):
        return stat.S_IMODE((self.folder / name).stat().st_mode)

    def test_the_journal_is_beside_the_config_and_private(self):
        daemon = Daemon(self, self.plain_config(rest="sync = false\n" + sink("p/Out1", "out.csv")), [])
        self.assertIn(f"the journal is in {self.folder}/desk.data", daemon.log())
        daemon.post("p/In1", numbers([100]))
        daemon.kill()
        daemon = daemon.again()
        daemon.post("p/In1", numbers([1]))
        daemon.stop()
        self.assertEqual(self.read("out.csv"), numbers([100, 101]))
        self.assertEqual(self.weir("replay", "desk.toml", "--out", "p/Out1=-", "--log-level", "error"), numbers([100, 101]))
        self.assertEqual([self.mode_of("desk.data"), self.mode_of("desk.data/p.project")], [0o700, 0o700])

    def test_under_systemd_the_journal_is_in_the_state_directory(self):
        with mock.patch.dict(os.environ, STATE_DIRECTORY=f"{self.folder}/lib:{self.folder}/other"):
            Daemon(self, self.plain_config(), []).stop()
        self.assertEqual([path.relative_to(self.folder).as_posix() for path in self.folder.glob("**/*.data")], ["lib/desk.data"])

    def test_a_data_dir_with_other_files_keeps_its_mode_but_journals_are_made_private(self):
        self.write("daemon1/notes.txt", "")
        self.serve(storage="").stop()
        for name in ("daemon1", "daemon1/p.project"):
            (self.folder / name).chmod(0o755)
        Daemon(self, self.folder / "daemon1.toml", []).stop()
        self.assertEqual([self.mode_of("daemon1"), self.mode_of("daemon1/p.project")], [0o755, 0o700])

    def test_with_no_journal_a_restart_moves_earlier_sink_files_aside(self):
        daemon = self.serve(TOTALS + TABLE, rest=sink("p/Out1", "out.csv") + sink("p/T", "table.csv"))
        daemon.post("p/In1", numbers([100]))
        daemon.post("p/T", numbers([5]))
        for _ in range(2):
            daemon.stop()
            daemon = daemon.again()
        daemon.stop()
        files = {path.name: path.read_text() for path in self.folder.glob("*.csv*")}
        self.assertEqual(files, {"out.csv": "n\n", "out.csv.1": numbers([100]), "table.csv": "n\n", "table.csv.1": numbers([5])})
        self.assertEqual(list(self.folder.glob("*.data")), [])

    def test_a_table_export_overwrites_only_its_own_earlier_export(self):
        self.write("table.csv", numbers([5]))
        daemon = self.serve(TABLE, rest=sink("p/T", "table.csv"), storage="")
        daemon.kill()
        for n in (1, 2):
            daemon = daemon.again()
            daemon.post("p/T", numbers([n]))
            daemon.stop()
        files = {path.name: path.read_text() for path in self.folder.glob("*.csv*")}
        self.assertEqual(files, {"table.csv": numbers([1, 2]), "table.csv.1": numbers([5])})

    def test_a_compressed_sink_with_no_rows_is_not_kept(self):
        daemon = self.serve(rest=sink("p/Out1", "out.csv.gz"))
        daemon.stop()
        daemon.again().stop()
        self.assertEqual([path.name for path in self.folder.glob("out*")], ["out.csv.gz"])

    def test_a_run_detects_a_running_daemon_wherever_its_journal_is(self):
        config = self.plain_config(rest=sink("p/Out1", "out.csv"))
        with mock.patch.dict(os.environ, STATE_DIRECTORY=f"{self.folder}/lib"):
            Daemon(self, config, [])
        config.write_text(config.read_text().split("\n", 1)[1])
        self.assertIn("a file of the daemon", self.weir("run", config, status=2))

    def test_sighup_changes_nothing(self):
        daemon = self.serve()
        daemon.process.send_signal(signal.SIGHUP)
        daemon.wait_for_log("SIGHUP")
        self.assertEqual(daemon.post("p/In1", numbers([1]))["accepted"], 1)

    def test_a_run_leaves_the_sinks_of_a_daemon_alone(self):
        self.write("in.csv", numbers([1, 2]))
        rest = source("p/In1", "in.csv") + sink("p/Out1", "out.csv")
        for config in (self.plain_config(rest=rest), self.config(TOTALS, rest=rest), self.config(TOTALS, rest=rest, storage="")):
            daemon = Daemon(self, config, [])
            daemon.post("p/In1", numbers([100]))
            daemon.stop()
            self.assertIn("--out PROJECT/STREAM=FILE", self.weir("run", config, status=2))
            self.assertIn("a file of the daemon", self.weir("run", config, "--out", "p/Out1=out.csv", status=2))
            self.weir("run", config, "--out", "p/Out1=backtest.csv")
            self.assertEqual([self.read("out.csv"), self.read("backtest.csv")], [numbers([1, 3, 103]), numbers([1, 3])])

    def test_a_config_that_was_never_served_runs(self):
        self.write("in.csv", numbers([1, 2]))
        config = self.config(TOTALS, rest=source("p/In1", "in.csv") + sink("p/Out1", "out.csv"), storage="")
        for _ in range(2):
            self.weir("run", config)
        self.assertEqual(self.read("out.csv"), numbers([1, 3]))

    def test_a_run_leaves_the_shared_tables_of_a_daemon_alone(self):
        Redis(self)
        self.write("in.csv", numbers([1]))
        sql = "CREATE INPUT STREAM In1 (n long); CREATE TABLE T (n long KEY, times long) STORE s;"
        sql += "INSERT INTO T SELECT n, 1 FROM In1 ON CONFLICT DO UPDATE SET times = times + 1;"
        daemon = self.serve(sql, rest=f"[stores.s]\nredis = 'unix://{self.folder}/redis.sock'\n" + source("p/In1", "in.csv"))
        daemon.post("p/In1", numbers([1]))
        self.assertIn("a shared table of the daemon", self.weir("run", daemon.config, status=2))
        self.assertIn("n,times\n1,1\n", self.weir("run", daemon.config, "--out", "p/T=-"))
        daemon.post("p/In1", numbers([1]))
        self.assertEqual(daemon.rows("GET", "/v1/tables/p/T"), [{"n": 1, "times": 3}])
