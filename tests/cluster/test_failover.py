"""Failover on three NATS servers: killed and paused daemons, killed servers, racing owners and a lost quorum."""

import collections
import concurrent.futures
import gzip
import os
import signal
import time

from harness import take, wait_for
from members import MARKET, SYMBOLS, ClusterCase, by_key, fills, post_until_stored, rows_of_csv, trades

HEADER = "time,symbol,price,size\n"


def take_number(data):
    """Decodes the varint at the start of `data`, and returns it with the remaining bytes."""
    size = next(i for i, byte in enumerate(data) if byte < 0x80) + 1
    return sum((byte & 0x7F) << (7 * i) for i, byte in enumerate(data[:size])), data[size:]


def first_numbers(data, count):
    numbers = []
    for _ in range(count):
        number, data = take_number(data)
        numbers.append(number)
    return numbers


class Failover(ClusterCase):
    def sunk_rows(self, stream):
        return [row for _, message in self.live_client().messages(stream) for row in rows_of_csv(message.decode())]

    def test_each_key_gets_the_same_rows_as_in_a_single_run_despite_failures(self):
        """WEIR_TRADES may name a gzipped CSV file to use in place of generated trades."""
        header, *lines = HEADER, *trades(40_000)
        if path := os.environ.get("WEIR_TRADES"):
            with gzip.open(path, "rt") as file:
                header, *lines = file
        self.write("trades.csv", header + "".join(lines))
        self.write("market.sql", MARKET)
        self.weir("run", "market.sql", "--in", "Trades=trades.csv", "--out", "Running=Running.csv", "--out", "Bars=Bars.csv")
        expected = {stream: rows_of_csv(self.read(f"{stream}.csv")) for stream in ("Running", "Bars")}

        self.start_nats(3)
        for stream in expected:
            self.live_client().add_stream(stream, f"{stream}.*", 3)
        sinks = "".join(self.nats_end("sink", f"p/{stream}", stream, "format = 'csv'") for stream in expected)
        settings = {"sql": MARKET, "cluster": "lease = '2s'\ncheckpoint_interval = '1s'", "rest": sinks}
        daemons = {name: self.member(name, **settings) for name in "ab"}
        self.await_shares(daemons["a"], a=2, b=2)

        pieces = collections.deque(
            enumerate(lines[at : at + len(lines) // 400] for at in range(0, len(lines), len(lines) // 400))
        )
        paused = set()

        def feed(until):
            while len(pieces) > until:
                number, piece = pieces.popleft()
                reachable = lambda: [daemon for name, daemon in daemons.items() if name not in paused]
                post_until_stored(reachable, "p/Trades", header + "".join(piece), str(number))
                time.sleep(0.02)

        def under_load(failure, until):
            with concurrent.futures.ThreadPoolExecutor() as pool:
                feeding = pool.submit(feed, until)
                time.sleep(0.5)
                failure()
                feeding.result()

        def kill_a_daemon():
            daemons["a"].kill()
            self.await_shares(daemons["b"], b=4)
            daemons["a"] = daemons["a"].again()

        def pause_a_daemon():
            self.await_shares(daemons["a"], a=2, b=2)
            paused.add("b")
            daemons["b"].process.send_signal(signal.SIGSTOP)
            self.await_shares(daemons["a"], a=4)
            daemons["b"].process.send_signal(signal.SIGCONT)
            paused.clear()

        def kill_the_leader_of_the_input():
            leader = self.live_client().api("STREAM.INFO.weir~p~in")["cluster"]["leader"]
            next(server for server in self.servers if server.name == leader).kill()

        under_load(kill_a_daemon, 260)
        under_load(pause_a_daemon, 100)
        under_load(kill_the_leader_of_the_input, 0)

        # A last row for each key closes the windows of its partition.
        symbols = by_key(expected["Running"])
        post_until_stored(daemons.values, "p/Trades", HEADER + "".join(f"2024-01-01,{symbol},1,1\n" for symbol in symbols), "end")
        wait_for(lambda: len(self.sunk_rows("Bars")) >= len(expected["Bars"]))
        wait_for(lambda: len(self.sunk_rows("Running")) >= len(lines) + len(symbols))
        self.assertTrue(by_key(self.sunk_rows("Bars")) == by_key(expected["Bars"]))
        self.assertTrue({symbol: rows[:-1] for symbol, rows in by_key(self.sunk_rows("Running")).items()} == symbols)

    def test_a_partition_has_one_owner_at_a_time_while_daemons_race_for_it(self):
        # No daemon may receive another's heartbeats, so each keeps claiming the partition for itself.
        names = "abcd"
        deafness = {name: ", ".join(f"'weir.daemons.{other}'" for other in names if other != name) for name in names}
        users = "".join(
            f"{{ user: {name}, password: x, permissions: {{ subscribe: {{ deny: [{deafness[name]}] }} }} }}\n" for name in names
        )
        self.start_nats(3, f"authorization {{ users: [{users} {{ user: test, password: x }}] }}\nno_auth_user: test")
        keys = "lease = '100ms'\ncheckpoint_interval = '100ms'\npassword = 'x'\nuser = "
        daemons = [self.member(name, project="partitions = 1", cluster=f"{keys}'{name}'") for name in names]
        totals = daemons[0].subscribe("p/Totals")
        rounds = 0
        while sum(daemon.log().count("is lost") for daemon in daemons) < 300:
            rounds += 1
            daemons[rounds % len(daemons)].post("p/Fills", fills())
            time.sleep(0.005)
        self.assertTrue(
            [row["total"] for row in take(totals, rounds * len(SYMBOLS))] == [n + 1 for n in range(rounds) for _ in SYMBOLS]
        )
        for daemon in daemons:
            daemon.stop()

        owner, rows, writers = None, 0, set()
        for subject, record in self.live_client().messages("weir~p~0"):
            writer = first_numbers(record, 3)[2]
            owner = writer if subject.endswith(".claim") else owner
            self.assertEqual(writer, owner, "a record does not follow its own claim")
            if subject.endswith(".out"):
                before, count = first_numbers(record, 5)[3:]
                self.assertEqual(before, rows)
                rows += count
                writers.add(writer)
        self.assertEqual(rows, rounds * len(SYMBOLS))
        self.assertGreater(len(writers), 1)

    def test_nothing_is_acknowledged_without_a_quorum(self):
        self.start_nats(3)
        daemon = self.member("a", cluster="timeout = '3s'")
        totals = daemon.subscribe("p/Totals")
        post_until_stored(lambda: [daemon], "p/Fills", fills(1), "first")
        self.assertEqual({row["total"] for row in take(totals, len(SYMBOLS))}, {1})
        for server in self.servers[1:]:
            server.kill()
        status, answer = daemon.ask("POST", "/v1/streams/p/Fills", fills(10), Content_Type="text/csv", Idempotency_Key="second")
        self.assertEqual((status, answer["accepted"]), (503, 0))
        self.assertIn("the cluster cannot store rows now", answer["error"])
        self.servers[1].start()
        post_until_stored(lambda: [daemon], "p/Fills", fills(10), "second")
        post_until_stored(lambda: [daemon], "p/Fills", fills(100), "third")
        rows = by_key(take(totals, 2 * len(SYMBOLS)))
        self.assertEqual(
            {symbol: [row["total"] for row in rows[symbol]] for symbol in rows}, {symbol: [11, 111] for symbol in SYMBOLS}
        )
