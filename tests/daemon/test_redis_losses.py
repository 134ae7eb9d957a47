"""Redis servers that can lose writes, and those that have."""

import concurrent.futures
import signal

from harness import wait_for
from redis_harness import SQL, Redis, RedisCase, fills, health, link, moves, positions

ACCEPT = "accept_loss = true\n"


def keys(*names):
    return [f"weir:{{Positions}}:{name}" for name in names]


class UnsafeServers(RedisCase):
    def test_a_server_that_can_lose_writes_is_refused_unless_the_store_accepts_that(self):
        for number, (options, remedy) in enumerate(
            [
                ("--appendonly no", "'appendonly yes'"),
                ("--maxmemory 1gb --maxmemory-policy allkeys-lru", "'maxmemory-policy noeviction'"),
                ("--maxmemory 1gb --maxmemory-policy volatile-lru", "'maxmemory-policy noeviction'"),
                ("--user default on nopass ~* +@all -info", "allow the command INFO"),
            ]
        ):
            with self.subTest(options):
                redis = Redis(self, *options.split(), "--rename-command", "CONFIG", "", name=f"redis{number}")
                self.assertRegex(self.refusal(redis.store), f"{remedy}.*accept_loss = true")
                self.assertEqual(redis.command("DBSIZE"), "0")
                for store in [redis.store + ACCEPT, redis.store.replace(".sock'", ".sock?accept_loss=true'")]:
                    daemon = self.serve(SQL, rest=store)
                    daemon.post("p/Fills", fills("A"))
                self.assertEqual(positions(daemon), {"A": 2})

    def test_a_server_that_becomes_unsafe_gets_no_write_until_it_is_mended(self):
        redis = Redis(self)
        daemon = self.serve(SQL, rest=redis.store)
        redis.command("CONFIG", "SET", "maxmemory", "1gb", "maxmemory-policy", "allkeys-lru")
        wait_for(lambda: link(daemon)["state"] == "failed")
        self.assertIn("allkeys-lru", link(daemon)["reason"])
        self.assertEqual(health(daemon), 503)
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            post = pool.submit(daemon.post, "p/Fills", fills("A"))
            redis.kill()
            redis.start("--appendonly", "no")
            wait_for(lambda: "no append-only file" in link(daemon)["reason"])
            self.assertEqual(redis.command("DBSIZE"), "0")
            redis.command("CONFIG", "SET", "appendonly", "yes")
            post.result()
        self.assertEqual((positions(daemon), health(daemon)), ({"A": 1}, 200))


class Losses(RedisCase):
    def test_a_lost_key_is_a_gap_and_costs_no_row_that_a_replica_has(self):
        redis = Redis(self)
        (writer, _), (reader, rows) = self.follow(redis), self.follow(redis)
        writer.post("p/Fills", fills("A", "B"))
        moves(rows, 2)
        for count, lost in enumerate([["rows"], ["head"], ["head", "feed"], ["head", "rows", "feed"]], 1):
            with self.subTest(lost):
                gaps = link(writer)["gaps"]
                redis.command("DEL", *keys(*lost))
                writer.post("p/Fills", fills("A"))
                self.assertEqual(moves(rows, 1), [("A", count, count + 1)])
                self.assertGreater(link(writer)["gaps"], gaps)
                self.assertEqual(redis.command("HLEN", *keys("rows")), "2")
        self.assertEqual(positions(reader), {"A": 5, "B": 1})
        gaps = writer.metric("weir_peer_gaps_total")
        self.assertEqual(writer.ask("PUT", "/v1/projects/p", SQL)[0], 200)
        self.assertGreaterEqual(link(writer)["gaps"], gaps)

    def test_rows_outlive_their_head_with_no_replica_to_save_them(self):
        redis = Redis(self)
        daemon = self.serve(SQL, rest=redis.store)
        daemon.post("p/Fills", fills("A", "B"))
        daemon.stop()
        redis.command("DEL", *keys("head", "feed"))
        daemon = daemon.again()
        daemon.post("p/Fills", fills("A"))
        self.assertEqual((positions(daemon), link(daemon)["gaps"]), ({"A": 2, "B": 1}, 1))

    def test_a_daemon_puts_back_from_its_journal_the_rows_that_were_lost_while_it_was_stopped(self):
        redis = Redis(self)
        daemon = self.serve(SQL, rest=redis.store, storage="")
        daemon.post("p/Fills", fills("A", "B"))
        daemon.kill()
        redis.command("DEL", *keys("rows"))
        other = self.serve(SQL, rest=redis.store)
        other.post("p/Fills", "symbol,qty\nA,5\nC,6\nD,7\n")
        self.assertEqual(link(other)["gaps"], 1)
        for each in [daemon.again(), other]:
            wait_for(lambda each=each: positions(each) == {"A": 5, "B": 1, "C": 6, "D": 7})

    def test_a_store_that_has_gone_back_is_noticed_even_if_its_count_has_caught_up(self):
        redis = Redis(self, "--appendonly", "no")
        sleeper, rows = self.follow(redis, ACCEPT)
        sleeper.post("p/Fills", fills("A"))
        redis.command("SAVE")
        sleeper.post("p/Fills", fills("B"))
        moves(rows, 2)
        sleeper.process.send_signal(signal.SIGSTOP)
        redis.kill()
        redis.start("--appendonly", "no")
        other, _ = self.follow(redis, ACCEPT)
        other.post("p/Fills", fills("A", "C"))
        sleeper.process.send_signal(signal.SIGCONT)
        self.assertEqual(moves(rows, 2), [("A", 1, 2), ("C", None, 1)])
        self.assertEqual(link(sleeper)["gaps"], 1)
        wait_for(lambda: positions(other) == {"A": 2, "B": 1, "C": 1})

    def test_a_row_that_no_commit_has_removed_does_not_make_a_write_loop(self):
        redis = Redis(self)
        daemon = self.serve(SQL, rest=redis.store)
        daemon.post("p/Fills", fills("A"))
        redis.command("EVAL", "redis.call('DEL', KEYS[1]) redis.call('HSET', KEYS[2], 'size', 0)", "2", *keys("rows", "head"))
        daemon.post("p/Fills", fills("A"))
        self.assertEqual((positions(daemon), link(daemon)["gaps"]), ({"A": 2}, 1))

    def test_a_server_that_evicts_everything_is_a_failure_that_a_stop_ends(self):
        redis = Redis(self)
        daemon = self.serve(SQL, rest=redis.store + ACCEPT)
        daemon.post("p/Fills", fills("A"))
        redis.command("CONFIG", "SET", "maxmemory", "1", "maxmemory-policy", "allkeys-lru")
        wait_for(lambda: link(daemon)["state"] == "failed")
        self.assertEqual(positions(daemon), {"A": 1})
        daemon.stop()
