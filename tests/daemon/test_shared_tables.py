"""Tables that daemons share through a real Redis server."""

import concurrent.futures
import pathlib
import shutil
import signal
import subprocess

from harness import Case, take, wait_for

SQL = """
CREATE INPUT STREAM Fills (symbol string, qty long);
CREATE INPUT STREAM Closes (symbol string);
CREATE TABLE Positions (symbol string KEY, position long) STORE shared;
INSERT INTO Positions SELECT * FROM Fills ON CONFLICT DO UPDATE SET position = position + excluded.position;
DELETE FROM Positions USING Closes c WHERE Positions.symbol = c.symbol;
CREATE OUTPUT STREAM Moves AS SELECT key, old.position AS was, new.position AS has FROM CHANGES(Positions);
"""


def moves(rows, count):
    return [tuple(row.values()) for row in take(rows, count)]


def fills(*symbols):
    return "symbol,qty\n" + "".join(f"{symbol},1\n" for symbol in symbols)


class SharedTables(Case):
    def setUp(self):
        super().setUp()
        self.store = f"[stores.shared]\nredis = 'unix://{self.folder}/redis.sock'\n"

    def start_redis(self, *options):
        command = ["redis-server", "--port", "0", "--unixsocket", "redis.sock", "--save", "", *options]
        self.redis = self.start(command, stdout=subprocess.DEVNULL)
        wait_for(lambda: self.command("PING").startswith(("PONG", "NOAUTH")))

    def kill_redis(self):
        self.redis.kill()
        self.redis.wait()

    def command(self, *words):
        command = ["redis-cli", "-s", "redis.sock", *words]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False).stdout

    def follow(self, keys=""):
        daemon = self.serve(SQL, rest=self.store + keys)
        return daemon, daemon.subscribe("p/Moves")

    def test_all_daemons_see_each_commit_once_and_in_order_while_connections_are_cut(self):
        self.start_redis()
        daemons = [self.follow() for _ in range(3)]
        with concurrent.futures.ThreadPoolExecutor(2) as pool:
            posts = [pool.submit(daemon.post, "p/Fills", fills(*"A" * 1500)) for daemon, _ in daemons[:2]]
            while not all(post.done() for post in posts):
                for words in ["CLIENT KILL TYPE normal", "SCRIPT FLUSH", "CLIENT KILL TYPE pubsub"]:
                    self.command(*words.split())
                concurrent.futures.wait(posts, 0.15)
        daemons[2][0].post("p/Closes", "symbol\nA\n")
        for _, rows in daemons:
            self.assertEqual(moves(rows, 3001), [("A", n or None, n + 1) for n in range(3000)] + [("A", 3000, None)])

    def test_an_input_that_fails_after_its_write_does_not_block_the_start(self):
        self.start_redis()
        sql = SQL + "CREATE STREAM Falls AS SELECT * FROM Fills MATCH_RECOGNIZE (PARTITION BY symbol MEASURES Y.qty AS qty"
        sql += " PATTERN (X Y) DEFINE Y AS qty < 0);"
        daemon = self.serve(sql, "max_partial_matches = 2", rest=self.store, storage="")
        self.assertEqual(daemon.ask("POST", "/v1/streams/p/Fills", fills(*"ABC"), Content_Type="text/csv")[0], 503)
        daemon.stop()
        self.assertIn("truncate -s", self.weir("serve", daemon.config, status=2))
        rows = daemon.again("--set", "p.max_partial_matches=9").rows("GET", "/v1/tables/p/Positions")
        self.assertEqual(rows, [{"symbol": symbol, "position": 1} for symbol in "ABC"])

    def test_a_deploy_keeps_the_replica_but_cannot_change_its_columns(self):
        self.start_redis()
        daemon = self.serve(SQL, rest=self.store, storage="")
        rows = daemon.subscribe("p/Moves")
        daemon.post("p/Fills", fills("A"))
        wider = SQL.replace("position long)", "position long, note string)").replace(
            "SELECT * FROM Fills", "SELECT *, 'a' FROM Fills"
        )
        self.assertIn("as it is shared", daemon.ask("PUT", "/v1/projects/p?dry_run=true", wider)[1]["error"])
        self.assertEqual(daemon.ask("PUT", "/v1/projects/p", SQL)[0], 200)
        daemon.post("p/Fills", fills("A"))
        self.assertEqual(moves(rows, 2), [("A", None, 1), ("A", 1, 2)])

    def test_a_write_waits_through_a_redis_restart_that_keeps_the_data(self):
        durable = ["--appendonly", "yes", "--appendfsync", "always"]
        self.start_redis(*durable)
        (writer, own), (reader, other) = self.follow(), self.follow()
        writer.post("p/Fills", fills("A"))
        self.kill_redis()
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            post = pool.submit(writer.post, "p/Fills", fills("A"))
            writer.wait_for_log("is out of reach")
            self.assertEqual(writer.ask("GET", "/v1/projects/p")[1]["state"], "running")
            self.start_redis(*durable)
            self.assertEqual(post.result()["accepted"], 1)
        for rows in (own, other):
            self.assertEqual(moves(rows, 2), [("A", None, 1), ("A", 1, 2)])
        self.assertNotIn("gap", writer.log() + reader.log())

    def test_a_store_that_lost_its_data_is_loaded_again_even_if_its_count_has_caught_up(self):
        self.start_redis()
        sleeper, rows = self.follow()
        sleeper.post("p/Fills", fills("A", "B"))
        moves(rows, 2)
        sleeper.process.send_signal(signal.SIGSTOP)
        self.kill_redis()
        self.start_redis()
        self.follow()[0].post("p/Fills", "symbol,qty\nA,5\nC,6\n")
        sleeper.process.send_signal(signal.SIGCONT)
        self.assertEqual(moves(rows, 3), [("B", 1, None), ("A", 1, 5), ("C", None, 6)])
        self.assertIn("there is a gap", sleeper.log())

    def test_a_replica_behind_a_trimmed_change_feed_emits_only_the_net_changes(self):
        self.start_redis()
        (writer, _), (sleeper, rows) = self.follow("feed_length = 3"), self.follow()
        writer.post("p/Fills", fills("A", "Same"))
        moves(rows, 2)
        sleeper.process.send_signal(signal.SIGSTOP)
        writer.post("p/Fills", fills(*"A" * 10))
        sleeper.process.send_signal(signal.SIGCONT)
        self.assertEqual(moves(rows, 1), [("A", 1, 11)])
        sleeper.post("p/Fills", fills("A"))
        self.assertEqual(moves(rows, 1), [("A", 11, 12)])

    def test_a_password_is_used_and_never_logged(self):
        _, port = self.reserve_port()
        self.start_redis("--requirepass", "se@cret", "--bind", "127.0.0.1", "--port", str(port))
        url = f"[stores.shared]\nredis = 'redis://:se%40cret@127.0.0.1:{port}/2'"
        for store in [url, self.store + "password = 'se@cret'"]:
            daemon = self.serve(SQL, rest=store)
            daemon.post("p/Fills", fills("A"))
            self.assertEqual(daemon.rows("GET", "/v1/tables/p/Positions"), [{"symbol": "A", "position": 1}])
        self.assertIn("NOAUTH", self.weir("serve", self.config(SQL, rest=self.store), status=2))
        said = self.weir("serve", self.config(SQL, rest=url.replace("se%40", "wrong")), status=2)
        self.assertIn("WRONGPASS", said)
        self.assertNotIn("cret", said)

    def test_a_daemon_with_another_schema_is_refused(self):
        self.start_redis()
        self.follow()
        said = self.weir("serve", self.config(SQL.replace("position long", "position double"), rest=self.store), status=2)
        self.assertRegex(said, r"there: .*position long.*\n.*here: .*position double")

    def test_check_needs_no_server_and_a_stop_does_not_wait_for_a_dead_one(self):
        self.weir("check", self.config(SQL, rest=self.store))
        self.assertIn("cannot open the table Positions", self.weir("serve", self.config(SQL, rest=self.store), status=2))
        self.start_redis()
        daemon = self.serve(SQL, server="request_timeout = '2s'", rest=self.store)
        self.kill_redis()
        daemon.wait_for_log("is out of reach")
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            post = pool.submit(daemon.ask, "POST", "/v1/streams/p/Fills", fills("A"), Content_Type="text/csv")
            wait_for(lambda: daemon.open("GET", "/v1/tables/p/Positions").status == 503)
            daemon.stop()
            self.assertEqual(post.result()[0], 503)

    def test_a_table_stored_in_format_1_opens(self):
        shutil.copy(pathlib.Path(__file__).with_name("format1.rdb"), self.folder / "dump.rdb")
        self.start_redis()
        daemon, _ = self.follow()
        daemon.post("p/Fills", fills("B"))
        rows = daemon.rows("GET", "/v1/tables/p/Positions")
        self.assertEqual(rows, [{"symbol": "A", "position": 2}, {"symbol": "B", "position": 2}])
        self.command("HSET", "weir:{Positions}:head", "format", "99")
        self.assertIn("has format 99", self.weir("serve", self.config(SQL, rest=self.store), status=2))
