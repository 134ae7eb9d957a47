"""File sources and sinks: rotations, files that change between starts, rolling sinks and the binary format."""

import gzip
import os
import random
import shutil
import signal
import socket
import subprocess

from harness import WEIR, Case, numbers, sink, source, take_numbers, wait_for

NUMBERS = "CREATE INPUT STREAM In1 (n long);"
TRADES = """
CREATE INPUT STREAM Trades (time timestamp, n long) TIME time;
CREATE OUTPUT STREAM Bars AS SELECT window_start, sum(n) AS n FROM Trades GROUP BY TUMBLE(1 HOUR);
"""
BINARY = "format = 'binary'\n"


def trades(*rows):
    """Each row is a time in March 2025, such as "03T23:30", and a number."""
    return "time,n\n" + "".join(f"2025-03-{time}:00Z,{n}\n" for time, n in rows)


def unpacked(path):
    if path.suffix == ".zst":
        return subprocess.run(["zstd", "-dc", path], capture_output=True, check=True).stdout
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


class FileCase(Case):
    def append(self, name, text):
        with (self.folder / name).open("a") as file:
            file.write(text)

    def move(self, name, new_name):
        (self.folder / name).rename(self.folder / new_name)

    def pack(self, name, keep=False):
        (self.folder / f"{name}.gz").write_bytes(gzip.compress((self.folder / name).read_bytes()))
        if not keep:
            (self.folder / name).unlink()

    def shell(self, command):
        subprocess.run(command, shell=True, cwd=self.folder, check=True)

    def files(self, pattern):
        """Returns the last column of each file that matches, by the file's name."""
        found = {}
        for path in self.folder.glob(pattern):
            text = unpacked(path).decode()
            header, *rows = [line.split(",")[-1] for line in text.splitlines()]
            self.assertEqual(header, "n")
            found[str(path.relative_to(self.folder))] = [int(row) for row in rows]
        return found

    def assert_rows(self, daemon, expected, stream="p/In1"):
        """Checks all the rows that the stream has ever had. A POST waits until the finished files are read."""
        self.assertEqual(take_numbers(daemon.subscribe(f"{stream}?after=0"), len(expected)), expected)
        daemon.post(stream, numbers([]))
        self.assertEqual(daemon.subscribe(stream).headers["Weir-After"], str(len(expected)))

    def assert_gaps(self, daemon, count):
        self.assertEqual(daemon.log().count("there is a gap"), count, daemon.log())


class FollowedFiles(FileCase):
    def follow(self, rows=(1,)):
        self.write("feed.csv", numbers(rows))
        daemon = self.serve(NUMBERS, storage="", rest=source("p/In1", "feed.csv", "follow = true"))
        self.assert_rows(daemon, list(rows))
        return daemon

    def freeze(self, daemon):
        daemon.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, daemon.process.pid, os.WSTOPPED)

    def rotate(self, name, rows):
        self.move("feed.csv", name)
        self.write("feed.csv", numbers(rows))

    def test_a_rotated_file_is_found_after_zstd(self):
        daemon = self.follow()
        daemon.stop()
        self.append("feed.csv", "2\n")
        self.rotate("feed.csv.1", [3])
        self.shell("zstd -q --rm feed.csv.1")
        daemon = daemon.again()
        self.assert_rows(daemon, [1, 2, 3])
        self.assert_gaps(daemon, 0)

    def test_a_stray_quote_costs_one_row_also_after_a_restart(self):
        daemon = self.follow()
        self.append("feed.csv", '"2\n3\n')
        self.assert_rows(daemon, [1, 3])
        daemon.kill()
        self.append("feed.csv", '"4"\n5\n')
        daemon = daemon.again()
        self.assert_rows(daemon, [1, 3, 4, 5])
        self.assertEqual(daemon.subscribe("p/In1.REJECT").headers["Weir-After"], "1")

    def test_a_stray_quote_does_not_stall_a_tcp_source(self):
        server = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        rest = f"[[sources]]\nstream = 'p/In1'\ntcp = '127.0.0.1:{server.getsockname()[1]}'\n"
        daemon = self.serve(NUMBERS, rest=rest)
        rows = daemon.subscribe("p/In1")
        self.enterContext(server.accept()[0]).sendall(b'n\n1\n"2\n3\n')
        self.assertEqual(take_numbers(rows, 2), [1, 3])

    def test_each_file_of_several_quick_rotations_is_read(self):
        daemon = self.follow()
        self.freeze(daemon)
        self.append("feed.csv", "2\n")
        self.rotate("feed.csv.1", [3])
        self.move("feed.csv.1", "feed.csv.2")
        self.rotate("feed.csv.1", [4])
        self.move("feed.csv.1", "feed.csv.2")
        self.rotate("feed.csv.1", [5])
        daemon.process.send_signal(signal.SIGCONT)
        self.assert_rows(daemon, [1, 2, 3, 4, 5])
        self.assert_gaps(daemon, 0)

    def test_a_rotated_file_that_is_gone_before_it_is_read_is_a_gap(self):
        daemon = self.follow()
        self.freeze(daemon)
        self.rotate("feed.csv.1", [2])
        self.rotate("feed.csv.1", [3])
        (self.folder / "feed.csv.1").unlink()
        daemon.process.send_signal(signal.SIGCONT)
        self.assert_rows(daemon, [1, 3])
        self.assert_gaps(daemon, 1)

    def test_a_truncated_file_is_finished_from_its_copy_or_is_a_gap(self):
        daemon = self.follow()
        self.freeze(daemon)
        self.append("feed.csv", "2\n")
        shutil.copy(self.folder / "feed.csv", self.folder / "feed.csv.1")
        self.write("feed.csv", numbers([3]))
        daemon.process.send_signal(signal.SIGCONT)
        self.assert_rows(daemon, [1, 2, 3])
        self.assert_gaps(daemon, 0)
        self.write("feed.csv", numbers([4]))
        self.assert_rows(daemon, [1, 2, 3, 4])
        self.assert_gaps(daemon, 1)

    def test_the_end_of_a_file_that_was_rotated_while_the_daemon_was_down_is_read(self):
        daemon = self.follow(rows=[])
        wait_for(lambda: any(b"feed.csv" in path.read_bytes() for path in self.folder.glob("daemon1/*/*.journal")))
        for turn, name in enumerate(["feed.csv.1", "feed-20250303.csv", "anything"]):
            daemon.kill()
            self.append("feed.csv", f"{2 * turn}\n")
            self.rotate(name, [2 * turn + 1])
            if turn == 1:
                self.pack(name)
            daemon = daemon.again()
            self.assert_rows(daemon, list(range(2 * turn + 2)))
            self.assert_gaps(daemon, 0)

    def test_a_file_that_was_empty_at_the_stop_is_found_after_its_rotation(self):
        self.write("feed.csv", "")
        daemon = self.serve(NUMBERS, storage="", rest=source("p/In1", "feed.csv", "follow = true"))
        wait_for(lambda: any(b"feed.csv" in path.read_bytes() for path in self.folder.glob("daemon1/*/*.journal")))
        daemon.stop()
        self.append("feed.csv", numbers([1]))
        self.rotate("feed.csv.1", [2])
        self.assertEqual(take_numbers(daemon.again().subscribe("p/In1?after=0"), 2), [1, 2])

    def test_rotations_while_the_daemon_was_down_that_cannot_be_followed_are_gaps(self):
        daemon = self.follow()
        daemon.stop()
        self.rotate("feed.csv.2", [2])
        self.rotate("feed.csv.1", [3])
        daemon = daemon.again()
        self.assert_rows(daemon, [1, 3])
        self.assertIn("feed.csv.1 are not read", daemon.log())
        daemon.stop()
        self.write("feed.csv", numbers([4]))
        daemon = daemon.again()
        self.assert_rows(daemon, [1, 3, 4])
        self.assert_gaps(daemon, 1)

    def test_a_file_that_is_skipped_is_unhealthy_until_its_rotation(self):
        daemon = self.follow()
        self.move("feed.csv", "feed.csv.1")
        self.write("feed.csv", "x\n" * 300)
        wait_for(lambda: daemon.open("HEAD", "/healthz").status == 503)
        self.rotate("feed.csv.2", [2])
        self.assert_rows(daemon, [1, 2])
        self.assertEqual(daemon.open("HEAD", "/healthz").status, 200)


class FinishedFiles(FileCase):
    def read_once(self, text, expected):
        self.write("in/a.csv", text)
        daemon = self.serve(NUMBERS, storage="", rest=source("p/In1", "in/*"))
        self.assert_rows(daemon, expected)
        daemon.stop()
        return daemon

    def assert_next_start(self, daemon, expected, *flags, stream="p/In1"):
        daemon = daemon.again(*flags)
        self.assert_rows(daemon, expected, stream)
        daemon.stop()

    def test_a_last_line_that_has_grown_blocks_the_start_until_it_is_ended(self):
        daemon = self.read_once("n\n1\n20", [1, 20])
        self.append("in/a.csv", "00\n3\n")
        self.assertIn("taken for a row when it was '20'", self.weir("serve", daemon.config, status=2))
        self.pack("in/a.csv")
        self.assertIn("has grown since", self.weir("serve", daemon.config, status=2))
        (self.folder / "in/a.csv.gz").unlink()
        self.write("in/a.csv", "n\n1\n20\r\n3\n")
        self.assert_next_start(daemon, [1, 20, 3])

    def test_a_file_that_ended_inside_a_quote_may_be_completed(self):
        self.write("in.csv", 'n\n1\n"2')
        daemon = self.serve(NUMBERS, storage="", rest=source("p/In1", "in.csv"))
        daemon.wait_for_log("never closed")
        self.assert_rows(daemon, [1])
        daemon.kill()
        self.append("in.csv", '0"\n')
        self.assert_next_start(daemon, [1, 20])

    def test_a_file_does_not_run_again_after_gzip_or_gunzip(self):
        for rows in ([1, 2], list(range(3000))):
            shutil.rmtree(self.folder / "in", ignore_errors=True)
            daemon = self.read_once(numbers(rows), rows)
            self.pack("in/a.csv", keep=True)
            self.assert_next_start(daemon, rows)
            (self.folder / "in/a.csv").unlink()
            self.move("in/a.csv.gz", "in/b.csv.gz")
            self.assert_next_start(daemon, rows)
            (self.folder / "in/b.csv.gz").unlink()
            self.write("in/c.csv", numbers([*rows, 7]))
            self.assert_next_start(daemon, [*rows, 7])

    def test_a_file_resumes_after_zstd_and_zip(self):
        rows = list(range(3000))
        daemon = self.read_once(numbers(rows), rows)
        self.shell("zstd -q in/a.csv")
        self.assert_next_start(daemon, rows)
        self.shell("rm in/a.csv.zst; echo 7 >>in/a.csv; zip -qmj in/a.csv.zip in/a.csv")
        self.assert_next_start(daemon, [*rows, 7])
        self.assert_next_start(daemon, [*rows, 7])

    def test_a_file_that_grows_between_two_renamings_resumes_from_its_latest_offset(self):
        daemon = self.read_once(numbers([1]), [1])
        self.move("in/a.csv", "in/b.csv")
        self.append("in/b.csv", "2\n")
        self.assert_next_start(daemon, [1, 2])
        self.move("in/b.csv", "in/a.csv")
        self.assert_next_start(daemon, [1, 2])

    def test_files_do_not_run_again_after_their_inputs_are_renamed(self):
        def code(first, second):
            sql = f"CREATE INPUT STREAM {first} (n long); CREATE INPUT STREAM {second} (n long);"
            return sql + f"CREATE OUTPUT STREAM Out1 AS SELECT * FROM {first} UNION ALL SELECT * FROM {second};"

        def sources(first, second):
            return source(f"p/{first}", "a.csv") + source(f"p/{first}", "b.csv") + source(f"p/{second}", "c.csv")

        for number, name in enumerate("abc"):
            self.write(f"{name}.csv", numbers([number]))
        expected = [0, 1, 2]
        for names in [("A", "B"), ("C", "B"), ("D", "E"), ("A", "B")]:
            self.daemons = 0
            daemon = self.serve(code(*names), storage="", rest=sources(*names))
            daemon.post(f"p/{names[0]}", numbers([]))
            self.assertEqual(daemon.subscribe("p/Out1").headers["Weir-After"], str(len(expected)))
            self.assertEqual(take_numbers(daemon.subscribe("p/Out1?after=0"), len(expected)), expected)
            daemon.kill()
            expected.append(len(expected))
            self.append("b.csv", f"{expected[-1]}\n")

    def test_a_second_input_reads_a_file_that_another_has_read(self):
        daemon = self.read_once(numbers([1]), [1])
        self.write("daemon1.sql", NUMBERS + NUMBERS.replace("In1", "In2"))
        self.append("daemon1.toml", source("p/In2", "in/*"))
        self.assert_next_start(daemon, [1], stream="p/In2")


class Sinks(FileCase):
    def test_each_row_is_in_one_file_if_a_sink_is_renamed_across_a_crash(self):
        daemon = self.serve(NUMBERS, storage="", rest=sink("p/In1", "out-a.csv"))
        daemon.post("p/In1", numbers([0]))
        daemon.stop()
        daemon = daemon.again()
        for n, (old, new) in enumerate([("a.csv", "b.csv.gz"), ("b.csv.gz", "c.csv"), ("c.csv", "a.csv")], 1):
            daemon.post("p/In1", numbers([n]))
            daemon.kill()
            self.write("daemon1.toml", self.read("daemon1.toml").replace(old, new))
            daemon = daemon.again()
        daemon.stop()
        self.assertEqual(sorted(n for rows in self.files("out-*").values() for n in rows), [0, 1, 2, 3])

    def test_a_zstd_file_gets_each_row_once_through_stops_and_kills(self):
        daemon = self.serve(NUMBERS, storage="", rest=sink("p/In1", "out.csv.zst"))
        noise = random.Random(1)
        rows = [noise.randrange(10**15) for _ in range(80_000)]
        for turn in range(4):
            daemon.post("p/In1", numbers(rows[turn * 20_000 : (turn + 1) * 20_000]))
            daemon.kill() if turn % 2 else daemon.stop()
            daemon = daemon.again()
        daemon.stop()
        self.assertEqual(self.files("out*"), {"out.csv.zst": rows})

    def test_a_file_that_is_renamed_with_its_sink_is_continued(self):
        daemon = self.serve(NUMBERS, storage="", rest=sink("p/In1", "out-a.csv"))
        daemon.post("p/In1", numbers([1]))
        daemon.stop()
        self.move("out-a.csv", "out-b.csv")
        self.write("daemon1.toml", self.read("daemon1.toml").replace("out-a", "out-b"))
        daemon = daemon.again()
        daemon.post("p/In1", numbers([2]))
        daemon.stop()
        self.assertEqual(self.files("out-*"), {"out-b.csv": [1, 2]})

    def test_a_file_that_is_deleted_or_moved_is_begun_again(self):
        for storage in ("", None):
            name = f"out{self.daemons}"
            daemon = self.serve(NUMBERS, storage=storage, rest=sink("p/In1", f"{name}.csv"))
            path = self.folder / f"{name}.csv"
            for n, disturb in enumerate([path.unlink, lambda path=path: path.rename(path.with_suffix(".old"))]):
                daemon.post("p/In1", numbers([n]))
                wait_for(lambda n=n, path=path: path.exists() and path.read_text() == numbers([n]))
                disturb()
            daemon.post("p/In1", numbers([2]))
            wait_for(path.exists)
            self.assert_gaps(daemon, 2)
            if storage is not None:
                daemon.kill()
                daemon = daemon.again()
            daemon.stop()
            self.assertEqual(self.files(f"{name}.*"), {f"{name}.old": [1], f"{name}.csv": [2]})


class RollingSinks(FileCase):
    ROWS = (("03T22:10", 1), ("03T23:30", 2), ("04T00:00", 4), ("04T05:00", 8), ("06T01:00", 16))

    def run_trades(self, *arguments, **options):
        self.write("t.sql", TRADES)
        self.write("in.csv", trades(*self.ROWS))
        return self.weir("run", "t.sql", "--in", "Trades=in.csv", *arguments, **options)

    def test_a_run_keeps_a_day_to_a_file_and_the_bar_that_closes_at_midnight_in_its_day(self):
        self.write("b/2025-03-03.csv", "an earlier run")
        self.run_trades("--out", "Trades=t/{year}/{month}/{day}.csv.gz", "--out", "Bars=b/{date}.csv")
        days = {"03": [1, 2], "04": [4, 8], "06": [16]}
        self.assertEqual(self.files("t/*/*/*"), {f"t/2025/03/{day}.csv.gz": rows for day, rows in days.items()})
        self.assertEqual(self.files("b/*"), {f"b/2025-03-{day}.csv": rows for day, rows in days.items()})

    def test_hours_and_days_follow_the_time_zone(self):
        self.run_trades("--out", "Bars=b/{date}_{hour}{x}.csv", "--option", "Bars.timezone=America/New_York")
        hours = {"03_17": [1], "03_18": [2], "03_19": [4], "04_00": [8], "05_20": [16]}
        self.assertEqual(self.files("b/*"), {f"b/2025-03-{hour}{{x}}.csv": rows for hour, rows in hours.items()})

    def test_late_rows_go_to_the_current_file_and_rows_with_no_time_to_their_own(self):
        self.ROWS = (("03T10:00", 1), ("04T10:00", 2), ("03T11:00", 3))
        self.run_trades("--set", "late=accept", "--out", "Trades=t/{date}.csv")
        self.assertEqual(self.files("t/*"), {"t/2025-03-03.csv": [1], "t/2025-03-04.csv": [2, 3]})
        self.write("n.sql", NUMBERS)
        log = self.weir("run", "n.sql", "--in", "In1=-", "--out", "In1=n/{date}.csv", input=numbers([5]))
        self.assertIn("while the project has no time", log)
        self.assertEqual(self.files("n/*"), {"n/0000-00-00.csv": [5]})

    def test_patterns_that_could_lose_rows_are_refused(self):
        (self.folder / "link").mkdir()
        (self.folder / "link/2025-03-04.csv").symlink_to("../in.csv")
        for outputs, text in [
            (["Bars=link/{date}.csv"], "an input of this run"),
            (["Bars={date}.csv", "Trades=./{year}-{month}-{day}.csv"], "another output"),
            (["Bars={date}.csv", "Trades=2025-03-04.csv"], "another output"),
            (["Trades=2025-03-04.csv", "Bars={date}.csv"], "another output"),
            (["Bars={hour}.csv"], "lacks {day}"),
        ]:
            self.assertIn(text, self.run_trades(*(f"--out={output}" for output in outputs), status=2))
        config = self.config(NUMBERS + "CREATE TABLE T (n long KEY);", rest=sink("p/T", "{date}.csv"))
        self.assertIn("a table is written whole", self.weir("check", config, status=2))

    def test_a_daemon_rolls_exactly_once_through_kills_and_a_replay_gives_the_same_files(self):
        self.write("t/2025-03-04.csv", numbers([99]))
        daemon = self.serve(TRADES, storage="", rest=sink("p/Trades", "t/{date}.csv") + sink("p/Bars", "b/{date}.csv.gz"))
        for row in self.ROWS:
            daemon.post("p/Trades", trades(row))
            daemon.kill()
            daemon = daemon.again()
        daemon.stop()
        days = {"t/2025-03-03.csv": [1, 2], "t/2025-03-04.csv": [4, 8], "t/2025-03-06.csv": [16]}
        self.assertEqual(self.files("t/*"), {**days, "t/2025-03-04.csv.1": [99]})
        self.assertEqual(self.files("b/*"), {"b/2025-03-03.csv.gz": [1, 2], "b/2025-03-04.csv.gz": [4, 8]})
        self.weir("replay", daemon.config, "--out", "p/Trades=again/t/{date}.csv")
        self.assertEqual(self.files("again/t/*"), {f"again/{name}": rows for name, rows in days.items()})
        for command in ("replay", "run"):
            for name in ("t/{date}.csv", "t/2025-03-03.csv", "t/2025-03-09.csv"):
                self.assertIn("a file of the daemon", self.weir(command, daemon.config, f"--out=p/Bars={name}", status=2))

    def test_a_finished_day_may_be_taken_away(self):
        daemon = self.serve(TRADES, storage="", rest=sink("p/Trades", "t/{date}.csv"))
        daemon.post("p/Trades", trades(("03T10:00", 1)))
        daemon.stop()
        self.pack("t/2025-03-03.csv")
        daemon = daemon.again()
        daemon.post("p/Trades", trades(("04T10:00", 2)))
        daemon.stop()
        self.assertEqual(self.files("t/*"), {"t/2025-03-03.csv.gz": [1], "t/2025-03-04.csv": [2]})
        self.assert_gaps(daemon, 0)

    def test_a_daemon_without_a_journal_overwrites_no_day(self):
        daemon = self.serve(TRADES, rest=sink("p/Trades", "t/{date}.csv"))
        for n in (1, 2):
            daemon.post("p/Trades", trades(("03T10:00", n)))
            daemon.stop()
            daemon = daemon.again()
        self.assertEqual(self.files("t/*"), {"t/2025-03-03.csv.1": [1], "t/2025-03-03.csv": [2]})


class BinaryFiles(FileCase):
    SQL = "CREATE INPUT STREAM In1 (n long NOT NULL, note string, tags decimal(4,1)[]);"
    TEXT = 'n,note,tags\n1,one,[1.5]\n2,,\n3,"a\nb",[]\n'

    def encoded(self):
        self.write("m.sql", self.SQL + "CREATE OUTPUT STREAM Out1 AS SELECT * FROM In1;")
        self.write("rows.csv", self.TEXT)
        rest = source("p/In1", "rows.csv") + sink("p/In1", "rows.bin") + BINARY
        self.weir("run", self.config(self.SQL, rest=rest))
        return (self.folder / "rows.bin").read_bytes()

    def decode(self, data):
        (self.folder / "x.bin").write_bytes(data)
        command = [WEIR, "run", "m.sql", "--in=In1=x.bin", "--option=In1.format=binary"]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)

    def test_whole_cut_and_damaged_files(self):
        data = self.encoded()
        self.assertEqual(self.decode(data).stdout, self.TEXT)
        cut = self.decode(data[:-1])
        self.assertEqual((cut.returncode, cut.stdout), (2, self.TEXT[: self.TEXT.index("3,")]))
        self.assertIn("x.bin: it is cut short", cut.stderr)
        other = self.decode(self.TEXT.encode())
        self.assertEqual((other.returncode, other.stdout), (2, ""))
        dice = random.Random(1)
        for at in dice.sample(range(len(data)), 25):
            self.assertIn(self.decode(data[:at] + dice.randbytes(1) + data[at + 1 :]).returncode, (0, 1, 2))

    def test_a_followed_file_and_a_sink_resume_and_damage_is_reported(self):
        data = self.encoded()
        feed = self.folder / "feed.bin"
        feed.write_bytes(data[:-2])
        rest = source("p/In1", "feed.bin", BINARY + "follow = true") + sink("p/In1", "out.bin") + BINARY
        daemon = self.serve(self.SQL, storage="", rest=rest)
        self.assert_rows(daemon, [1, 2])
        daemon.kill()
        feed.write_bytes(data)
        daemon = daemon.again()
        self.assert_rows(daemon, [1, 2, 3])
        with feed.open("ab") as file:
            file.write(b"\x01" + bytes(8) + b"\x01\x01\xff\x00")
        daemon.wait_for_log("a string is not UTF-8")
        daemon.kill()
        daemon = daemon.again()
        wait_for(lambda: (self.folder / "out.bin").read_bytes() == data)
        daemon.kill()
