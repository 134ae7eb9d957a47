"""Sinks and bindings lose no rows through deploys, full disks, truncated journals and bad timestamps."""

import gzip
import os
import resource
import shutil

from harness import Case, numbers, sink, source, take, wait_for

NUMBERS = "CREATE INPUT STREAM In1 (n long);"
TOTALS = NUMBERS + "CREATE OUTPUT STREAM Out1 AS SELECT sum(n) AS n FROM In1;"
BOUND = "[projects.q]\nmodule = 'q.sql'\nbindings.In1 = 'weir:/p/In1'\n"
TIMED = "CREATE INPUT STREAM In1 (time timestamp, n long) TIME time;"
# The last year that a timestamp can have.
FAR_AHEAD = "2261-01-01T00:00:00Z"


def limit_files(daemon, size):
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


class Deploys(Case):
    def test_a_pass_through_stream_has_its_own_offsets(self):
        code = NUMBERS + "CREATE OUTPUT STREAM Out1 AS SELECT n FROM In1 "
        daemon = self.serve(code + "WHERE n < 3;", storage="")
        daemon.post("p/In1", numbers(range(10)))
        self.assertEqual(daemon.ask("PUT", "/v1/projects/p", code + "; CREATE OUTPUT STREAM New1 AS SELECT * FROM In1;")[0], 200)
        daemon.post("p/In1", numbers([10]))
        daemon.kill()
        daemon = daemon.again()
        self.assertEqual(
            [daemon.subscribe(f"p/{name}").headers["Weir-After"] for name in ("In1", "Out1", "New1")], ["11", "4", "1"]
        )

    def test_a_deploy_that_cannot_be_written_to_disk_never_takes_effect(self):
        daemon = self.serve(TOTALS, storage="", rest=sink("p/Out1", "out.csv"))
        daemon.post("p/In1", numbers([100]))
        limit_files(daemon, 5000)
        status, answer = daemon.ask("PUT", "/v1/projects/p", TOTALS.replace("sum(n)", "sum(-n)") + " " * 5000)
        self.assertEqual(status, 503, answer)
        daemon.post("p/In1", numbers([1]))
        daemon.kill()
        daemon = daemon.again()
        daemon.post("p/In1", numbers([1]))
        daemon.stop()
        self.assertEqual(self.read("out.csv"), numbers([100, 101, 102]))

    def test_an_edit_does_not_take_effect_if_the_start_fails(self):
        daemon = self.serve(TOTALS, storage="", rest=sink("p/Out1", "out.csv"))
        daemon.post("p/In1", numbers([100]))
        daemon.stop()
        config = self.read("daemon1.toml")
        self.write("daemon1.sql", TOTALS.replace("sum(n)", "sum(-n)"))
        self.write("daemon1.toml", config + source("p/In1", "absent.csv"))
        self.assertIn("absent.csv", self.weir("serve", "daemon1.toml", status=2))
        self.write("daemon1.sql", TOTALS)
        self.write("daemon1.toml", config)
        daemon = daemon.again()
        daemon.post("p/In1", numbers([1]))
        daemon.stop()
        self.assertEqual(self.read("out.csv"), numbers([100, 101]))

    def test_nulling_a_bound_column_warns_or_is_refused(self):
        wide, renamed = "CREATE INPUT STREAM In1 (n long, m long);", "CREATE INPUT STREAM In1 (n long, other long);"
        self.write("q.sql", wide)
        cause = "no longer fills the column 'm', which becomes NULL"
        status, answer = self.serve(wide, rest=BOUND).ask("PUT", "/v1/projects/p", renamed)
        self.assertEqual(status, 200)
        self.assertIn(cause, answer["warnings"][0])
        strict = self.serve(wide, rest=BOUND + "strict_bindings = true", storage="")
        status, answer = strict.ask("PUT", "/v1/projects/p", renamed)
        self.assertEqual(status, 400)
        self.assertIn(cause, answer["error"])
        strict.stop()
        self.write("daemon2.sql", renamed)
        self.assertIn(cause, self.weir("serve", "daemon2.toml", status=2))


class IdempotencyKeys(Case):
    def test_a_key_still_identifies_its_rows_after_the_columns_change(self):
        daemon = self.serve("CREATE INPUT STREAM In1 (n int, a string);", storage="")
        body, headers = "n,a,b\n1,x,y\n2,x,y\n", {"Content_Type": "text/csv", "Idempotency_Key": "k"}
        daemon.post("p/In1", body, Idempotency_Key="k")
        for columns in ("n int, a string, b string", "b string, n int", "n double, a string", "n long"):
            self.assertEqual(daemon.ask("PUT", "/v1/projects/p", f"CREATE INPUT STREAM In1 ({columns});")[0], 200)
            self.assertEqual(daemon.post("p/In1", body, Idempotency_Key="k")["repeated"], 2)
            for other in (body.replace("1", "7"), body.replace("2", "7"), body + "3,x,y\n", body.replace("y", "z")):
                self.assertEqual(daemon.ask("POST", "/v1/streams/p/In1", other, **headers)[0], 422)
        self.assertEqual(daemon.subscribe("p/In1").headers["Weir-After"], "2")

    def test_keys_count_towards_max_memory(self):
        daemon = self.serve(NUMBERS, "max_memory = '20KiB'", storage="sync = false")
        for n in range(100):
            status, answer = daemon.ask(
                "POST", "/v1/streams/p/In1", numbers([n]), Content_Type="text/csv", Idempotency_Key=f"{n:0200}"
            )
            if status != 200:
                break
        self.assertEqual(status, 503)
        self.assertIn("no new Idempotency-Key", answer["error"])
        self.assertGreaterEqual(daemon.metric("weir_state_bytes"), 10 * 1024)
        self.assertEqual(daemon.post("p/In1", numbers([0]), Idempotency_Key="0" * 200)["repeated"], 1)
        daemon.post("p/In1", numbers([0]))
        self.assertEqual(daemon.subscribe("p/In1").headers["Weir-After"], str(n + 1))


class JournalTrimming(Case):
    TRIMS = "checkpoint_size = '1B'\nkeep_journal = '0s'"

    def segments(self):
        return len(list(self.folder.glob("daemon1/p.project/*.journal")))

    def assert_catches_up_and_trims(self, daemon, sent):
        for n in range(sent, sent + 5):
            wait_for(lambda n=n: self.read("out.csv").endswith(f"\n{n - 1}\n"))
            daemon.post("p/In1", numbers([n]))
        daemon.stop()
        self.assertTrue(self.read("out.csv") == numbers(range(sent + 5)))
        self.assertLess(self.segments(), 10)

    def test_the_rows_of_a_failed_subscriber_are_kept(self):
        self.write("q.sql", NUMBERS + "CREATE TABLE T (n long KEY); INSERT INTO T SELECT * FROM In1;")
        daemon = self.serve(NUMBERS, storage=self.TRIMS, rest=BOUND + "max_memory = '10KiB'\n" + sink("q/In1", "out.csv"))
        for n in range(0, 4000, 200):
            daemon.post("p/In1", numbers(range(n, n + 200)))
        self.assertEqual(daemon.ask("GET", "/healthz")[0], 503)
        daemon.stop(status=2)
        self.write("daemon1.toml", self.read("daemon1.toml").replace("10KiB", "1GiB"))
        self.assert_catches_up_and_trims(daemon.again(), 4000)

    def test_the_rows_of_a_failed_sink_are_kept(self):
        daemon = self.serve(NUMBERS, storage=self.TRIMS, rest=sink("p/In1", "out.csv"))
        limit_files(daemon, 20_000)
        for n in range(0, 10_000, 400):
            daemon.post("p/In1", numbers(range(n, n + 400)))
        daemon.stop(status=2)
        self.assert_catches_up_and_trims(daemon.again(), 10_000)


class TruncatedJournals(Case):
    def record(self, rest, wait):
        """Returns a daemon that took 200 rows, was killed once `wait` was true, and lost the last 100 from its journal."""
        daemon = self.serve(NUMBERS, storage="", rest=rest)
        self.segment = daemon.config.with_suffix("") / "p.project/0000000001.journal"
        daemon.post("p/In1", numbers(range(100)))
        kept = self.segment.stat().st_size
        daemon.post("p/In1", numbers(range(100, 200)))
        wait_for(lambda: wait(daemon))
        daemon.kill()
        self.whole = self.segment.read_bytes()
        os.truncate(self.segment, kept + 50)
        return daemon

    def assert_refused(self, daemon, reader):
        before = self.segment.read_bytes()
        self.assertRegex(
            self.weir("serve", daemon.config, status=2), f"is damaged: its journal lacks 100 rows that .*{reader} has had"
        )
        self.assertEqual(self.segment.read_bytes(), before)

    def test_a_sink_ahead_of_the_journal_blocks_the_start_and_keeps_its_rows(self):
        for name in ("out.csv", "out.jsonl"):
            daemon = self.record(sink("p/In1", name), lambda _, name=name: "199" in self.read(name))
            written = self.read(name)
            self.assert_refused(daemon, name)
            daemon = daemon.again("--accept-loss")
            daemon.post("p/In1", numbers([7]))
            daemon.stop()
            self.assertEqual(self.read(f"{name}.1"), written)
            self.assertIn(self.read(name), (numbers([7]), '{"n":7}\n'))

    def test_an_intact_copy_of_the_journal_can_be_restored_after_a_refused_start(self):
        daemon = self.record(sink("p/In1", "out.csv"), lambda _: "199" in self.read("out.csv"))
        self.assert_refused(daemon, "out.csv")
        self.segment.write_bytes(self.whole)
        daemon.again().stop()
        self.assertEqual(self.read("out.csv"), numbers(range(200)))

    def test_a_bound_project_ahead_of_the_journal_blocks_the_start(self):
        self.write("q.sql", NUMBERS)
        daemon = self.record(BOUND, lambda daemon: daemon.subscribe("q/In1").headers["Weir-After"] == "200")
        self.assert_refused(daemon, "weir:/q/In1")
        daemon = daemon.again("--accept-loss")
        daemon.post("p/In1", numbers([7]))
        self.assertEqual(take(daemon.subscribe("q/In1?after=199"), 2), [{"n": 199}, {"n": 7}])

    def test_restoring_an_older_data_dir_does_not_truncate_a_sink(self):
        daemon = self.serve(NUMBERS, storage="", rest=sink("p/In1", "out.csv.gz"))
        daemon.stop()
        shutil.copytree(self.folder / "daemon1", self.folder / "backup")
        daemon = daemon.again()
        daemon.post("p/In1", numbers(range(5)))
        daemon.stop()
        shutil.rmtree(self.folder / "daemon1")
        shutil.copytree(self.folder / "backup", self.folder / "daemon1")
        self.assertIn("lacks 5 rows", self.weir("serve", "daemon1.toml", status=2))
        self.assertEqual(gzip.decompress((self.folder / "out.csv.gz").read_bytes()).decode(), numbers(range(5)))

    def test_a_journal_truncated_before_its_code_is_not_mistaken_for_a_new_one(self):
        daemon = self.record(sink("p/In1", "out.csv"), lambda _: True)
        os.truncate(self.segment, 60)
        self.assertIn("its journal is empty", self.weir("serve", daemon.config, status=2))


class TableExports(Case):
    def export_two_rows(self, project=""):
        daemon = self.serve("CREATE TABLE T (n long KEY, pad string);", project, storage="", rest=sink("p/T", "out/t.csv"))
        daemon.post("p/T", "n,pad\n1,a\n2,b\n")
        daemon.stop()
        return daemon.again()

    def setUp(self):
        super().setUp()
        (self.folder / "out").mkdir()

    def assert_export_is_kept(self):
        self.assertEqual(
            {path.name: path.read_text() for path in (self.folder / "out").iterdir()}, {"t.csv": "n,pad\n1,a\n2,b\n"}
        )

    def test_a_failed_project_leaves_its_last_export(self):
        daemon = self.export_two_rows("max_memory = '100KiB'")
        daemon.ask("POST", "/v1/streams/p/T", numbers(range(10, 20_000)), Content_Type="text/csv")
        daemon.wait_for_log("max_memory")
        daemon.stop(status=2)
        self.assert_export_is_kept()

    def test_a_failed_write_leaves_the_last_export(self):
        daemon = self.export_two_rows()
        daemon.post("p/T", "n,pad\n" + "".join(f"{n},{'x' * 100}\n" for n in range(1000)))
        limit_files(daemon, 50_000)
        daemon.stop(status=2)
        self.assert_export_is_kept()

    def test_an_export_keeps_the_link_and_the_mode_of_its_file(self):
        self.write("elsewhere.csv", "").chmod(0o640)
        (self.folder / "out/t.csv").symlink_to("../elsewhere.csv")
        self.export_two_rows()
        self.assertTrue((self.folder / "out/t.csv").is_symlink())
        self.assertEqual(
            ((self.folder / "elsewhere.csv").stat().st_mode & 0o777, self.read("elsewhere.csv")), (0o640, "n,pad\n1,a\n2,b\n")
        )


class BadTimestamps(Case):
    def test_max_ahead_applies_to_a_file_before_it_is_merged_or_paced(self):
        self.write("a.csv", f"time,n\n2020-01-01T00:00:01Z,1\n{FAR_AHEAD},9\n2020-01-01T00:00:03Z,3\n")
        self.write("b.csv", "time,n\n2020-01-01T00:00:02Z,2\n2020-01-01T00:00:04Z,4\n")
        for flags in ([], ["--speed", "100"]):
            daemon = self.serve(TIMED, storage="", rest=source("p/In1", "a.csv") + source("p/In1", "b.csv"), flags=flags)
            self.assertEqual([row["n"] for row in take(daemon.subscribe("p/In1?after=0"), 4)], [1, 2, 3, 4])
            self.assertIn("max_ahead", take(daemon.subscribe("p/In1.REJECT?after=0"), 1)[0]["errorMessage"])

    def test_max_ahead_applies_to_rows_from_a_publisher_with_no_clock(self):
        self.write("q.sql", TIMED)
        daemon = self.serve(TIMED.replace(" TIME time", ""), rest=BOUND + "late = 'reject'")
        rows = daemon.subscribe("q/In1")
        daemon.post("p/In1", f"time,n\n{FAR_AHEAD},9\n2020-01-01T00:00:01Z,1\n")
        self.assertEqual(take(rows, 1)[0]["n"], 1)

    def test_a_clock_jump_past_the_timer_limit_skips_its_ticks_live_and_in_recovery(self):
        daemon = self.serve(TIMED + "CREATE OUTPUT STREAM Beats AS SELECT time FROM TICKS(1 SECOND);", storage="")
        daemon.post("p/In1", "time,n\n1970-01-01T00:00:00Z,1\n2020-01-01T00:00:00Z,2\n")
        daemon.kill()
        daemon = daemon.again()
        daemon.post("p/In1", "time,n\n2020-01-01T00:00:02Z,3\n")
        beats = take(daemon.subscribe("p/Beats?after=0"), 2)
        self.assertEqual(beats, [{"time": "2020-01-01T00:00:00Z"}, {"time": "2020-01-01T00:00:01Z"}])
        self.assertIn("1,577,836,800 ticks are skipped", take(daemon.subscribe("p/ERRORS?after=0"), 1)[0]["errorMessage"])
