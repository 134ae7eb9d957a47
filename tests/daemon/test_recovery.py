"""Restarts of a daemon with data_dir: after a kill, with truncated or corrupt files, and on a full disk."""

import gzip
import hashlib
import pathlib
import resource
import shutil
import struct
import zlib

from harness import RELAY, Case, Daemon, numbers, sink, source, take, take_numbers, wait_for

COUNTING = RELAY + "CREATE TABLE Seen (n long KEY, times long);"
COUNTING += "INSERT INTO Seen SELECT n, 1 FROM In1 ON CONFLICT DO UPDATE SET times = times + 1;"
NUMBERS = "CREATE INPUT STREAM In1 (n long);"


def flip(path, offset):
    data = bytearray(path.read_bytes())
    data[offset] ^= 0x10
    path.write_bytes(data)


class Corruption(Case):
    def record(self, lives):
        """Runs the daemon `lives` times, with one row each. The last run is killed, and the others end with a checkpoint."""
        daemon = self.serve(COUNTING, storage="")
        for n in range(lives):
            daemon.post("p/In1", numbers([n]))
            if n + 1 < lives:
                daemon.stop()
                daemon = daemon.again()
        daemon.kill()
        self.journal = self.folder / "daemon1/p.project"
        return daemon

    def file(self, number, kind):
        return self.journal / f"{number:010}.{kind}"

    def assert_has(self, daemon, count):
        self.assertEqual(daemon.rows("GET", "/v1/tables/p/Seen"), [{"n": n, "times": 1} for n in range(count)])

    def assert_refused(self, *parts):
        def digests():
            return {path.name: hashlib.sha256(path.read_bytes()).digest() for path in self.journal.iterdir()}

        before = digests()
        message = self.weir("serve", "daemon1.toml", status=2)
        for part in parts:
            self.assertIn(part, message)
        self.assertEqual(digests(), before)
        return message

    def test_a_second_daemon_is_refused(self):
        self.serve(storage="")
        self.assertIn("in use by another daemon", self.weir("serve", "daemon1.toml", status=2))

    def test_a_torn_tail_is_truncated_and_logged(self):
        daemon = self.record(2)
        with self.file(2, "journal").open("ab") as segment:
            segment.write(b"\xf7WJF half a frame")
        daemon = daemon.again()
        self.assertIn("0000000002.journal: a torn tail of 17 bytes", daemon.log())
        self.assert_has(daemon, 2)

    def test_a_corrupt_last_acknowledged_frame_blocks_the_start_and_prints_a_repair_command(self):
        daemon = self.record(2)
        flip(self.file(2, "journal"), -25)
        command = self.assert_refused("0000000002.journal is damaged at byte").split("run: ")[1].split()
        self.assertEqual(self.start(command).wait(), 0)
        self.assert_has(daemon.again(), 1)

    def test_corruption_before_the_checkpoint_blocks_the_start_but_loses_no_state(self):
        daemon = self.record(2)
        flip(self.file(1, "journal"), 200)
        self.assert_refused("0000000001.journal is damaged", "state stays whole")
        self.file(1, "journal").unlink()
        self.assert_has(daemon.again(), 2)

    def test_corruption_in_an_old_segment_fails_a_replay(self):
        self.record(4)
        flip(self.file(1, "journal"), 200)
        self.assertIn("0000000001.journal is damaged", self.weir("replay", "daemon1.toml", "--out", "p/Out1=-", status=2))

    def test_a_truncated_or_missing_segment_blocks_the_start(self):
        self.record(3)
        whole = self.file(2, "journal").read_bytes()
        self.file(2, "journal").write_bytes(whole[:-24])
        self.assert_refused("0000000002.journal is damaged")
        self.file(2, "journal").write_bytes(whole)
        self.file(3, "journal").unlink()
        self.assert_refused("0000000003.journal is missing")

    def test_a_corrupt_checkpoint_falls_back_to_the_previous_one(self):
        daemon = self.record(3)
        for number, offset, start in [(3, -1, "checkpoint 2"), (2, 40, "its start")]:
            flip(self.file(number, "checkpoint"), offset)
            daemon = daemon.again()
            self.assertIn(f"{number:010}.checkpoint is damaged", daemon.log())
            self.assertIn(f"is back, from {start}", daemon.log())
            self.assert_has(daemon, 3)
            daemon.kill()

    def test_a_later_format_is_refused_and_left_untouched(self):
        self.record(2)
        for path in (self.file(2, "journal"), self.file(2, "checkpoint")):
            whole = path.read_bytes()
            head = whole[:8] + struct.pack("<I", 3)
            path.write_bytes(head + struct.pack("<I", zlib.crc32(head)) + whole[16:])
            self.assert_refused(f"{path.name} has format 3")
            path.write_bytes(whole)

    def test_a_full_disk_stops_acknowledging_and_loses_nothing(self):
        daemon = self.serve(COUNTING, storage="")
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (3000, 3000))
        rows, sent = daemon.subscribe("p/Out1"), 0
        while (reply := daemon.ask("POST", "/v1/streams/p/In1", numbers([sent]), Content_Type="text/csv"))[0] == 200:
            sent += 1
        self.assertEqual((reply[0], reply[1]["accepted"]), (503, 0))
        wait_for(lambda: daemon.ask("GET", "/healthz")[0] == 503)
        self.assertIn("File too large", reply[1]["error"])
        self.assertEqual(take_numbers(rows, sent), list(range(sent)))
        self.assertIn("error", take(rows, 1)[0])
        daemon.stop()
        seen = daemon.again().rows("GET", "/v1/tables/p/Seen")
        self.assertEqual(seen[:sent], [{"n": n, "times": 1} for n in range(sent)])
        self.assertIn(len(seen) - sent, (0, 1))

    def misnumbered_folder(self):
        """Release 0.3.0 took 15 rows and was killed. A deploy had lowered its count of them to 8. Its clock was set
        to the year 2200, so the Idempotency-Key of its first request is still valid."""
        shutil.copytree(pathlib.Path(__file__).with_name("format1-misnumbered"), self.folder, dirs_exist_ok=True)

    def test_readers_resume_where_a_deploy_of_format_1_lowered_the_row_numbers(self):
        self.misnumbered_folder()
        for end in (17, 19):
            daemon = Daemon(self, self.folder / "weir.toml", [])
            daemon.post("p/In1", numbers(range(end - 2, end)))
            daemon.stop()
            self.assertEqual([self.read("p.csv"), self.read("q.csv")], [numbers(range(end))] * 2)

    def test_a_sink_whose_numbering_is_not_certain_is_refused_and_kept(self):
        self.misnumbered_folder()
        for rows in (13, 16):
            self.write("p.csv", numbers(range(rows)))
            self.assertIn("is damaged", self.weir("serve", "weir.toml", status=2))
            self.assertEqual(self.read("p.csv"), numbers(range(rows)))

    def test_an_idempotency_key_of_format_1_still_holds(self):
        self.misnumbered_folder()
        daemon = Daemon(self, self.folder / "weir.toml", [])
        self.assertEqual(daemon.post("p/In1", numbers(range(10)), Idempotency_Key="k")["repeated"], 10)
        other = numbers(range(1, 11))
        self.assertEqual(daemon.ask("POST", "/v1/streams/p/In1", other, Content_Type="text/csv", Idempotency_Key="k")[0], 422)

    def test_the_folder_of_format_1_opens(self):
        shutil.copytree(pathlib.Path(__file__).with_name("format1"), self.folder, dirs_exist_ok=True)
        written = self.read("bars.csv")
        self.assertEqual(self.weir("replay", "weir.toml", "--out", "desk/Bars=-", "--log-level", "error"), written)
        daemon = Daemon(self, self.folder / "weir.toml", [])
        fills = "time,symbol,qty\n2025-03-03T09:02:10Z,ACME,7\n"
        daemon.post("desk/Fills", fills)
        daemon.post("desk/Fills", "time,symbol,qty\n2025-03-03T10:00:00Z,BOLT,1000\n")
        daemon.stop()
        self.assertEqual(self.read("bars.csv"), written + "2025-03-03T09:02:00Z,ACME,12\n")
        self.assertEqual(
            daemon.again().rows("GET", "/v1/tables/risk/Positions"),
            [{"symbol": "ACME", "position": 42, "desk": "north"}, {"symbol": "BOLT", "position": 5, "desk": "north"}],
        )


class Checkpoints(Case):
    def test_checkpoints_are_taken_on_an_interval_and_the_journal_is_not_trimmed(self):
        daemon = self.serve(storage="checkpoint_interval = '10ms'")
        for n in range(6):
            daemon.post("p/In1", numbers([n]))
            wait_for(lambda n=n: daemon.metric("weir_checkpoints_total") > n)
        daemon.stop()
        self.assertEqual(len(list(self.folder.glob("daemon1/p.project/*.checkpoint"))), 3)
        self.assertEqual(take_numbers(daemon.again().subscribe("p/Out1?after=0"), 6), list(range(6)))

    def test_keep_journal_trims_and_readers_are_told(self):
        daemon = self.serve(storage="checkpoint_size = '1B'\nkeep_journal = '0s'")
        for n in range(10):
            daemon.post("p/In1", numbers([n]))
        daemon.stop()
        self.assertLessEqual(len(list(self.folder.glob("daemon1/p.project/*.journal"))), 3)
        self.assertIn("starts at a checkpoint", self.weir("replay", "daemon1.toml", "--out", "p/Out1=-"))
        daemon = daemon.again()
        status, answer = daemon.ask("GET", "/v1/streams/p/Out1?after=0")
        self.assertEqual(status, 410)
        first = int(answer["error"].split()[-1])
        self.assertEqual(take_numbers(daemon.subscribe(f"p/Out1?after={first}"), 10 - first), list(range(first, 10)))


class ExactlyOnce(Case):
    def test_subscribers_resume_from_any_offset_while_new_rows_arrive(self):
        daemon = self.serve(storage="checkpoint_size = '100KiB'")
        daemon.post("p/In1", numbers(range(50_000)))
        daemon.kill()
        daemon = daemon.again()
        readers = {after: daemon.subscribe(f"p/Out1?after={after}") for after in (0, 1, 31_234, 50_000)}
        daemon.post("p/In1", numbers(range(50_000, 70_000)))
        for after, rows in readers.items():
            self.assertEqual(rows.headers["Weir-After"], str(after))
            self.assertEqual(take_numbers(rows, 70_000 - after), list(range(after, 70_000)))
        self.assertEqual(daemon.subscribe("p/Out1").headers["Weir-After"], "70000")
        for after, status in [("70001", 416), ("-1", 400), ("x", 400), ("", 400)]:
            self.assertEqual(daemon.ask("GET", f"/v1/streams/p/Out1?after={after}")[0], status)
        last = ["subscribe", f"{daemon.uri}/p/Out1", "--after", "69999", "--limit", "1", "--format", "csv"]
        self.assertEqual(self.weir(*last), "n,note\n69999,\n")

    def test_an_idempotency_key_is_applied_once_and_only_for_the_same_rows(self):
        daemon = self.serve(COUNTING, storage="")
        body = numbers([0, "x", 1])
        daemon.post("p/In1", body, Idempotency_Key="k")
        for end in (Daemon.kill, Daemon.stop):
            end(daemon)
            daemon = daemon.again()
            answer = daemon.post("p/In1", body, Idempotency_Key="k")
            self.assertEqual((answer["accepted"], answer["rejected"], answer["repeated"]), (2, 1, 3))
        for other in ([5, "x", 1], [0, "x", 5], [0], [0, "x", 1, 5], []):
            headers = {"Content_Type": "text/csv", "Idempotency_Key": "k"}
            self.assertEqual(daemon.ask("POST", "/v1/streams/p/In1", numbers(other), **headers)[0], 422)
        self.assertEqual(daemon.rows("GET", "/v1/tables/p/Seen"), [{"n": 0, "times": 1}, {"n": 1, "times": 1}])

    def test_a_retry_completes_an_interrupted_body(self):
        daemon = self.serve(COUNTING, storage="")
        rows, client = daemon.subscribe("p/Out1"), daemon.connect()
        head = "POST /v1/streams/p/In1 HTTP/1.1\r\nHost: localhost\r\nContent-Type: text/csv\r\nIdempotency-Key: k\r\n"
        client.sendall(f"{head}Content-Length: 99\r\n\r\nn\n0\n1\n2".encode())
        self.assertEqual(take_numbers(rows, 2), [0, 1])
        client.close()
        self.assertEqual(daemon.post("p/In1", numbers([0, 1, 22, 3]), Idempotency_Key="k")["repeated"], 2)
        self.assertEqual(take_numbers(rows, 2), [22, 3])

    def test_file_sources_resume_from_their_offsets(self):
        self.write("in/a.csv", numbers([1, 2]))
        daemon = self.serve(NUMBERS, storage="", rest=source("p/In1", "in/*.csv") + sink("p/In1", "out.csv.gz"))
        expected = [1, 2]
        changes = [
            ("b", numbers([3]), [3]),
            ("b", numbers([3, 4]), [4]),
            ("a", numbers([1, 5]), [1, 5]),
            ("a", numbers([1, 5]), []),
            ("c", numbers([1, 5]), [1, 5]),
            ("a", "note,n\nx,6\n", [6]),
        ]
        for turn, (name, text, new) in enumerate(changes):
            daemon.post("p/In1", numbers([]))
            daemon.kill() if turn % 2 else daemon.stop()
            self.write(f"in/{name}.csv", text)
            daemon = daemon.again()
            self.assertEqual("another file than before" in daemon.log(), name == "a" and bool(new))
            expected += new
        daemon.post("p/In1", numbers([]))
        daemon.stop()
        (self.folder / "in/b.csv").rename(self.folder / "in/renamed.csv")
        self.write("daemon1.toml", self.read("daemon1.toml").replace("'in/", "'./in/").replace("'out.", "'./out."))
        self.write("daemon1.sql", NUMBERS.replace("long", "int"))
        daemon = daemon.again()
        daemon.post("p/In1", numbers([]))
        daemon.stop()
        self.assertEqual(gzip.decompress((self.folder / "out.csv.gz").read_bytes()).decode(), numbers(expected))

    def test_a_source_file_edited_past_its_beginning_blocks_the_start(self):
        self.write("in.csv", numbers(range(3000)))
        daemon = self.serve(NUMBERS, storage="", rest=source("p/In1", "in.csv"))
        daemon.post("p/In1", numbers([]))
        daemon.stop()
        self.write("in.csv", numbers(range(2999)))
        self.assertIn("in.csv has been edited since 3,000 rows were taken", self.weir("serve", "daemon1.toml", status=2))

    def test_a_restart_reads_a_new_file_of_a_sorted_glob_and_reloads_an_edited_table_file(self):
        sql = "CREATE INPUT STREAM In1 (time timestamp, n long) TIME time; CREATE TABLE Limits (k long KEY, n long);"
        rest = source("p/In1", "in*.csv", "sort = true") + source("p/Limits", "limits.csv")
        self.write("in1.csv", "time,n\n2024-01-05,5\n2024-01-01,1\n")
        self.write("limits.csv", "k,n\n" + "".join(f"{k},1\n" for k in range(2000)))
        daemon = self.serve(sql, "late = 'accept'", storage="", rest=rest)
        daemon.post("p/Limits", "k,n\n")
        daemon.stop()
        self.write("in2.csv", "time,n\n2024-01-09,9\n2024-01-03,3\n")
        self.write("limits.csv", self.read("limits.csv").replace("1999,1", "1999,2"))
        for flags in ([], ["--drop", "Limits"]):
            self.write("daemon1.sql", sql + " " * len(flags))
            daemon = daemon.again(*flags)
            daemon.post("p/Limits", "k,n\n")
            self.assertEqual(daemon.rows("GET", "/v1/tables/p/Limits")[-1], {"k": 1999, "n": 2})
            rows = daemon.subscribe("p/In1?after=0")
            self.assertEqual((take_numbers(rows, 4), daemon.subscribe("p/In1").headers["Weir-After"]), ([1, 5, 3, 9], "4"))
            daemon.stop()

    def test_followed_files_and_generated_trades_are_not_read_twice(self):
        log = self.write("in.csv", numbers([1]))
        sql = NUMBERS + "CREATE INPUT STREAM Trades (size long);"
        made_up = "[[sources]]\nstream = 'p/Trades'\ngenerate = { rows = 5000 }\n"
        daemon = self.serve(sql, storage="", rest=source("p/In1", "in.csv", "follow = true") + made_up)
        for expected, text in [([1], numbers([1, 2])), ([1, 2], numbers([3])), ([1, 2, 3], "")]:
            self.assertEqual(take_numbers(daemon.subscribe("p/In1?after=0"), len(expected)), expected)
            self.assertEqual(daemon.metric('weir_rows_total{project="p",stream="Trades"'), 5000)
            daemon.kill()
            log.write_text(text)
            daemon = daemon.again()

    def test_a_sink_never_destroys_a_file_that_it_cannot_append_to(self):
        self.write("out.csv", "mine\n")
        daemon = self.serve(NUMBERS, storage="", rest=sink("p/In1", "out.csv"))
        daemon.post("p/In1", numbers([1]))
        daemon.stop()
        (self.folder / "out.csv").rename(self.folder / "monday.csv")
        daemon = daemon.again()
        daemon.post("p/In1", numbers([2]))
        daemon.stop()
        self.write("daemon1.sql", "CREATE INPUT STREAM In1 (n long, m long);")
        daemon = daemon.again()
        daemon.post("p/In1", numbers([3]))
        daemon.stop()
        self.assertEqual(
            [self.read(name) for name in ("out.csv.1", "monday.csv", "out.csv.2", "out.csv")],
            ["mine\n", numbers([1]), numbers([2]), "n,m\n3,\n"],
        )

    def test_restarts_while_two_sources_are_merged_do_not_change_the_output(self):
        sql = "CREATE INPUT STREAM A (time timestamp, size long) TIME time;"
        sql += "CREATE INPUT STREAM B (time timestamp, size long) TIME time;"
        sql += "CREATE OUTPUT STREAM Both1 AS SELECT * FROM A UNION ALL SELECT * FROM B;"
        rest = "".join(f"[[sources]]\nstream = 'p/{s}'\ngenerate = {{ rows = 300000, seed = {ord(s)} }}\n" for s in "AB")
        self.write("q.sql", "CREATE INPUT STREAM In1 (time timestamp, size long) TIME time;")
        rest += "[projects.q]\nmodule = 'q.sql'\nbindings.In1 = 'weir:/p/Both1'\n" + sink("q/In1", "out.csv")
        daemon = self.serve(sql, storage="", rest=rest)
        for _ in range(4):
            daemon.stop()
            daemon = daemon.again()
        daemon.post("p/A", "time,size\n")
        daemon.stop()
        self.weir("run", "daemon1.toml", "--out", "q/In1=backtest.csv")
        self.assertTrue(self.read("backtest.csv") == self.read("out.csv"))
