"""A source with warm_up builds state, and nothing that comes of it leaves the daemon."""

import http.client
import os

from harness import Case, sink, source, take
from redis_harness import SQL, Redis, fills, positions

START = 1_700_000_040
TICKS = "CREATE INPUT STREAM T (time timestamp, qty long) TIME time;\n"
TOTAL = TICKS + "CREATE OUTPUT STREAM O AS SELECT sum(qty) AS n, count(*) FILTER (WHERE is_live()) AS live FROM T;"
BARS = TICKS + "CREATE OUTPUT STREAM O AS SELECT now() AS time, sum(qty) AS qty FROM T GROUP BY TUMBLE(1 MINUTE);"
HISTORY = source("p/T", "old.csv", "warm_up = true")


def ticks(*rows):
    return "time,qty\n" + "".join(f"{START + second},{qty}\n" for second, qty in rows)


class WarmUp(Case):
    def test_no_sink_or_subscriber_gets_history_and_their_row_numbers_leave_it_out(self):
        self.write("old.csv", ticks((0, 100), (1, 200)))
        for project in ["", "max_delay = '1s'"]:
            file = f"o{len(project)}.csv"
            daemon = self.serve(TOTAL, project, storage="", rest=HISTORY + sink("p/O", file))
            daemon.post("p/T", ticks((5, 1), (9, 0)))
            daemon.kill()
            daemon = daemon.again()
            daemon.post("p/T", ticks((20, 2)))
            daemon.stop()
            daemon = daemon.again()
            daemon.post("p/T", ticks((30, 0)))
            self.assertEqual(take(daemon.subscribe("p/O?after=1"), 2), [{"n": 301, "live": 2}, {"n": 303, "live": 3}])
            daemon.stop()
            self.assertEqual(self.read(file).split()[:4], ["n,live", "301,1", "301,2", "303,3"])

    def test_the_first_live_row_closes_the_last_window_of_history_in_silence(self):
        self.write("old.csv", ticks((0, 100), (70, 200)))
        sql = BARS + "CREATE TABLE Limits (n long KEY);"
        for first_live, expected in [(500, [1]), (80, [201])]:
            daemon = self.serve(sql, storage="", rest=HISTORY + sink("p/O", f"{first_live}.csv"))
            daemon.post("p/Limits", "n\n1\n")
            daemon.stop()
            daemon = daemon.again()
            daemon.post("p/T", ticks((first_live, 1), (900, 1)))
            daemon.stop()
            self.assertEqual([int(line.split(",")[1]) for line in self.read(f"{first_live}.csv").split()[1:]], expected)

    def test_live_rows_that_overlap_the_history_count_once(self):
        self.write("old.csv", ticks((0, 1000), (5, 10), (5, 10), (5, 20)))
        daemon = self.serve(TOTAL + "CREATE INPUT STREAM Fills (time timestamp) TIME time;", storage="", rest=HISTORY)
        answer = daemon.post("p/T", ticks((4, 5000), (5, 10)))
        self.assertEqual((answer["accepted"], answer["rejected"]), (0, 2))
        daemon.stop()
        daemon = daemon.again()
        rows = daemon.subscribe("p/O")
        self.assertEqual(daemon.post("p/T", ticks((5, 10), (5, 10), (5, 20), (5, 1), (6, 2)))["rejected"], 2)
        self.assertEqual([row["n"] for row in take(rows, 3)], [1050, 1051, 1053])
        self.assertEqual(daemon.post("p/Fills", f"time\n{START}\n")["accepted"], 1)

    def test_a_bound_project_warms_up_too_also_through_a_kill(self):
        self.write("old.csv", ticks(*((second, 1) for second in range(30_000))))
        self.write("q.sql", TOTAL + "CREATE OUTPUT STREAM Beats AS SELECT * FROM TICKS(1 MINUTE);")
        downstream = "[projects.q]\nmodule = 'q.sql'\nbindings.T = 'weir:/p/O'\n"
        daemon = self.serve(BARS, storage="", rest=downstream + HISTORY + sink("q/O", "o.csv") + sink("q/Beats", "beats.csv"))
        daemon.kill()
        daemon = daemon.again()
        daemon.post("p/T", ticks((60_010, 7), (60_070, 0)))
        daemon.stop()
        self.assertEqual(self.read("o.csv"), "n,live\n30007,1\n")
        self.assertEqual(len(self.read("beats.csv").split()), 2)

    def test_a_client_that_follows_a_table_during_a_warm_up_is_ended(self):
        os.mkfifo(self.folder / "old.csv")
        pipe = os.open(self.folder / "old.csv", os.O_RDWR)
        os.write(pipe, ticks((0, 1)).encode())
        sql = TICKS + "CREATE TABLE Seen (qty long KEY); INSERT INTO Seen SELECT qty FROM T;"
        daemon = self.serve(sql, rest=HISTORY)
        changes, rows = daemon.open("GET", "/v1/tables/p/Seen?follow=true"), daemon.subscribe("p/T")
        os.write(pipe, f"{START + 1},2\n".encode())
        os.close(pipe)
        self.assertRaises(http.client.IncompleteRead, changes.read)
        daemon.post("p/T", ticks((2, 3)))
        self.assertEqual(take(rows, 1)[0]["qty"], 3)

    def test_a_file_that_feeds_the_network_must_say_whether_it_is_history(self):
        self.write("old.csv", ticks((0, 1)))
        broker, port = self.reserve_port()
        broker.listen()
        rest = source("p/T", "old.csv", "{}") + f"[[sinks]]\nstream = 'p/O'\ntcp = '127.0.0.1:{port}'\n"
        for command in ["serve", "check"]:
            self.assertIn("warm_up = true", self.weir(command, self.config(TOTAL, rest=rest.format("")), status=2))
        self.serve(TOTAL, rest=rest.format("warm_up = false"))
        lines = self.enterContext(self.enterContext(broker.accept()[0]).makefile())
        self.assertEqual([lines.readline(), lines.readline()], ["n,live\n", "1,1\n"])

        apart = TICKS + "CREATE INPUT STREAM U (qty long); CREATE OUTPUT STREAM O AS SELECT qty FROM U;"
        daemon = self.serve(apart, rest=rest.format(""))
        self.write("new.sql", apart.replace("FROM U", "FROM T"))
        self.assertIn("warm_up = true", self.weir("deploy", f"{daemon.uri}/p", "new.sql", status=2))
        self.serve("CREATE TABLE T (qty long KEY); CREATE OUTPUT STREAM O AS SELECT * FROM T;", rest=rest.format(""))

    def test_what_cannot_warm_up_is_refused(self):
        self.write("old.csv", ticks())
        for project, keys, message in [("", "follow = true", "must end"), ("clock = 'arrival'", "", "arrival clock")]:
            self.assertIn(message, self.weir("serve", self.config(TOTAL, project, rest=HISTORY + keys), status=2))

    def test_history_writes_to_no_shared_table(self):
        self.write("old.csv", fills("OLD"))
        store = Redis(self).store
        daemon = self.serve(SQL, storage="", rest=store + source("p/Fills", "old.csv", "warm_up = true"))
        daemon.post("p/Fills", fills("NEW"))
        daemon.kill()
        self.assertEqual(positions(daemon.again()), {"NEW": 1})
        self.assertEqual(positions(self.serve(SQL, rest=store)), {"NEW": 1})
        config = self.config(SQL, rest=store + source("p/Positions", "old.csv", "warm_up = true"))
        self.assertIn("writes to no shared table", self.weir("serve", config, status=2))

    def test_a_row_leaves_a_delay_as_what_it_was(self):
        self.write("old.csv", ticks((0, 1), (1, 2)))
        sql = f"""{TICKS} CREATE INPUT STREAM Manual (qty long);
            CREATE STREAM Both AS SELECT qty FROM T UNION ALL SELECT qty FROM Manual;
            CREATE OUTPUT STREAM O AS SELECT qty, sum(qty) OVER () AS total FROM DELAY(Both, 10 SECONDS);"""
        for first_live in [5, 50]:
            daemon = self.serve(sql, storage="", rest=HISTORY + sink("p/O", f"{first_live}.csv"))
            daemon.post("p/Manual", "qty\n10\n")
            daemon.stop()
            daemon = daemon.again()
            daemon.post("p/T", ticks((first_live, 100), (99, 0)))
            daemon.stop()
            self.assertEqual(self.read(f"{first_live}.csv"), "qty,total\n10,13\n100,113\n")

    def test_new_history_that_holds_rows_which_came_live_counts_them_once(self):
        for project in ["", "max_delay = '5s'", "late = 'own_window'"]:
            self.write("old.csv", ticks(*((second, 1) for second in range(10))))
            daemon = self.serve(TOTAL, project, storage="", rest=HISTORY)
            daemon.post("p/T", ticks(*((second, 1) for second in range(10, 20))))
            daemon.stop()
            self.write("old.csv", ticks(*((second, 1) for second in range(30))))
            daemon = daemon.again()
            daemon.post("p/T", ticks((40, 1000), (50, 0)))
            rows = daemon.subscribe("p/O?after=10")
            self.assertEqual(take(rows, 1)[0]["n"], 1030)
            daemon.stop()
