"""Tables that daemons share through a real Redis server."""

import concurrent.futures
import itertools
import pathlib
import shutil
import signal
import threading

from harness import wait_for
from redis_harness import SQL, Redis, RedisCase, fills, link, moves, positions


class SharedTables(RedisCase):
    def test_all_daemons_see_each_commit_once_and_in_order_while_connections_are_cut(self):
        redis = Redis(self)
        daemons = [self.follow(redis) for _ in range(3)]
        with concurrent.futures.ThreadPoolExecutor(2) as pool:
            posts = [pool.submit(daemon.post, "p/Fills", fills(*"A" * 1500)) for daemon, _ in daemons[:2]]
            while not all(post.done() for post in posts):
                for words in ["CLIENT KILL TYPE normal", "SCRIPT FLUSH"]:
                    redis.command(*words.split())
                concurrent.futures.wait(posts, 0.15)
        daemons[2][0].post("p/Closes", "symbol\nA\n")
        for _, rows in daemons:
            self.assertEqual(moves(rows, 3001), [("A", n or None, n + 1) for n in range(3000)] + [("A", 3000, None)])

    def test_an_input_that_fails_after_its_write_does_not_block_the_start(self):
        redis = Redis(self)
        sql = SQL + "CREATE STREAM Falls AS SELECT * FROM Fills MATCH_RECOGNIZE (PARTITION BY symbol MEASURES Y.qty AS qty"
        sql += " PATTERN (X Y) DEFINE Y AS qty < 0);"
        daemon = self.serve(sql, "max_partial_matches = 2", rest=redis.store, storage="")
        self.assertEqual(daemon.ask("POST", "/v1/streams/p/Fills", fills(*"ABC"), Content_Type="text/csv")[0], 503)
        daemon.stop()
        self.assertIn("truncate -s", self.weir("serve", daemon.config, status=2))
        rows = daemon.again("--set", "p.max_partial_matches=9").rows("GET", "/v1/tables/p/Positions")
        self.assertEqual(rows, [{"symbol": symbol, "position": 1} for symbol in "ABC"])

    def test_a_deploy_keeps_the_replica_but_cannot_change_its_columns(self):
        redis = Redis(self)
        daemon = self.serve(SQL, rest=redis.store, storage="")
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
        redis = Redis(self)
        (writer, own), (reader, other) = self.follow(redis), self.follow(redis)
        writer.post("p/Fills", fills("A"))
        redis.kill()
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            post = pool.submit(writer.post, "p/Fills", fills("A"))
            writer.wait_for_log("trying again")
            self.assertEqual(writer.ask("GET", "/v1/projects/p")[1]["state"], "running")
            redis.start()
            self.assertEqual(post.result()["accepted"], 1)
        for rows in (own, other):
            self.assertEqual(moves(rows, 2), [("A", None, 1), ("A", 1, 2)])
        self.assertNotIn("gap", writer.log() + reader.log())

    def test_a_replica_behind_a_trimmed_change_feed_emits_only_the_net_changes(self):
        redis = Redis(self)
        (writer, _), (sleeper, rows) = self.follow(redis, "feed_length = 3"), self.follow(redis)
        writer.post("p/Fills", fills("A", "Same"))
        moves(rows, 2)
        sleeper.process.send_signal(signal.SIGSTOP)
        writer.post("p/Fills", fills(*"A" * 10))
        sleeper.process.send_signal(signal.SIGCONT)
        self.assertEqual(moves(rows, 1), [("A", 1, 11)])
        sleeper.post("p/Fills", fills("A"))
        self.assertEqual(moves(rows, 1), [("A", 11, 12)])

    def test_a_daemon_with_another_schema_is_refused(self):
        redis = Redis(self)
        self.follow(redis)
        said = self.refusal(redis.store, SQL.replace("position long", "position double"))
        self.assertRegex(said, r"there: .*position long.*\n.*here: .*position double")

    def test_check_needs_no_server_and_a_stop_does_not_wait_for_a_dead_one(self):
        absent = f"[stores.shared]\nredis = 'unix://{self.folder}/absent.sock'"
        self.weir("check", self.config(SQL, rest=absent))
        self.assertIn("cannot open the table Positions", self.refusal(absent))
        redis = Redis(self)
        daemon = self.serve(SQL, server="request_timeout = '2s'", rest=redis.store)
        daemon.post("p/Fills", fills("B"))  # Its answer shows that the table has been loaded.
        redis.kill()
        daemon.wait_for_log("trying again")
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            post = pool.submit(daemon.ask, "POST", "/v1/streams/p/Fills", fills("A"), Content_Type="text/csv")
            wait_for(lambda: daemon.open("GET", "/v1/tables/p/Positions").status == 503)
            daemon.stop()
            self.assertEqual(post.result()[0], 503)

    def test_a_table_stored_in_format_1_opens(self):
        shutil.copy(pathlib.Path(__file__).with_name("format1.rdb"), self.folder / "dump.rdb")
        redis = Redis(self, "--appendonly", "no")
        redis.command("CONFIG", "SET", "appendonly", "yes")
        daemon, _ = self.follow(redis)
        daemon.post("p/Fills", fills("B"))
        rows = daemon.rows("GET", "/v1/tables/p/Positions")
        self.assertEqual(rows, [{"symbol": "A", "position": 2}, {"symbol": "B", "position": 2}])
        self.assertEqual(link(daemon)["gaps"], 0)
        self.assertIn("cmdstat_publish:calls=1,", redis.command("INFO", "commandstats"))
        redis.command("HSET", "weir:{Positions}:head", "format", "99")
        self.assertIn("has format 99", self.refusal(redis.store))

    def test_a_table_is_loaded_in_pages_and_as_of_one_commit_while_another_daemon_writes(self):
        redis = Redis(self)
        writer = self.serve(SQL, rest=redis.store)
        symbols = [f"S{n:04}" for n in range(4000)]
        writer.post("p/Fills", fills(*symbols))
        is_over = threading.Event()

        def write():
            for start in itertools.cycle(range(0, len(symbols), 200)):
                writer.post("p/Closes", "\n".join(["symbol", *symbols[start : start + 200]]))
                writer.post("p/Fills", fills(*symbols[start : start + 100] * 2))
                if is_over.is_set():
                    return

        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            writing = pool.submit(write)
            try:
                readers = [self.serve(SQL, rest=redis.store) for _ in range(3)]
                for reader in readers:
                    wait_for(lambda reader=reader: positions(reader))
            finally:
                is_over.set()
            writing.result()
        # A load that missed a commit would differ for good, as the feed continues after that commit.
        for daemon in [writer, *readers]:
            daemon.post("p/Fills", fills("Last"))
        wait_for(lambda: all(positions(daemon)["Last"] == 4 for daemon in [writer, *readers]))
        for reader in readers:
            self.assertEqual(positions(reader), positions(writer))
            self.assertEqual(link(reader)["gaps"], 0)
        calls = redis.command("INFO", "commandstats")
        self.assertNotIn("hgetall", calls)
        self.assertRegex(calls, r"hscan:calls=\d\d")
