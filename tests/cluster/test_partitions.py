"""What a partitioned project does, on one NATS server."""

import base64
import json
import pathlib
import re
import signal
import time

from harness import sink, take, wait_for
from members import BY_SYMBOL, SYMBOLS, TOTALS, ClusterCase, by_key, fills

PRICED = """
CREATE INPUT STREAM Fills (symbol string, size long);
CREATE INPUT STREAM Rates (currency string, rate long);
CREATE TABLE Latest (currency string KEY, rate long);
INSERT OR REPLACE INTO Latest SELECT * FROM Rates;
CREATE OUTPUT STREAM Inverses AS SELECT count(*) AS n, 100 // last(rate) AS inverse FROM Rates;
CREATE OUTPUT STREAM Priced AS SELECT symbol, size * rate AS value FROM Fills JOIN Latest ON currency = 'EUR';
"""
SECONDS = """
CREATE INPUT STREAM Fills (time timestamp, symbol string, size long) TIME time;
CREATE OUTPUT STREAM Bars AS SELECT symbol, sum(size) AS total FROM Fills GROUP BY symbol, TUMBLE(1 SECOND);
"""


# Matches a nine-byte varint, which is how the wall-clock times in format1.json are encoded.
WALL_TIME = re.compile(rb"[\x80-\xff]{8}\x18")
DAY = 86_400 * 10**9


def number_in(stored):
    return sum((byte & 0x7F) << 7 * place for place, byte in enumerate(stored))


def moved_in_time(message, recorded_at, now):
    """Shifts a message's times as if it had been recorded just now, so that its Idempotency-Key has not expired."""

    def moved(match):
        since = number_in(match[0]) - recorded_at
        if not -DAY < since < 2 * DAY:
            return match[0]
        return bytes((now + since) >> 7 * place & 0x7F | (0x80 if place < 8 else 0) for place in range(9))

    return WALL_TIME.sub(moved, message)


class Partitions(ClusterCase):
    def setUp(self):
        super().setUp()
        self.start_nats()

    def assert_totals(self, subscription, total):
        self.assertEqual({row["symbol"]: row["total"] for row in take(subscription, len(SYMBOLS))}, dict.fromkeys(SYMBOLS, total))

    def test_daemons_share_the_partitions_as_they_come_and_go(self):
        settings = {"cluster": "lease = '1 hour'"}
        a = self.member("a", **settings)
        totals = a.subscribe("p/Totals")
        a.post("p/Fills", fills())
        self.assert_totals(totals, 1)
        others = [self.member(name, **settings) for name in "bcd"]
        wait_for(
            lambda: all(daemon.log().count("is claimed") - daemon.log().count("is handed over") == 1 for daemon in [a, *others])
        )
        others[0].post("p/Fills", fills())
        self.assert_totals(totals, 2)
        for total, daemon in enumerate(others, 3):
            daemon.stop()
            a.post("p/Fills", fills())
            self.assert_totals(totals, total)

    def test_a_paused_owner_publishes_nothing_when_it_wakes(self):
        a, b = self.member("a"), self.member("b")
        self.await_shares(a, a=2, b=2)
        totals = a.subscribe("p/Totals")
        b.process.send_signal(signal.SIGSTOP)
        a.post("p/Fills", fills())
        self.assert_totals(totals, 1)
        b.process.send_signal(signal.SIGCONT)
        b.wait_for_log("is lost: another daemon has claimed it", 2)
        self.await_shares(b, a=2, b=2)
        b.post("p/Fills", fills())
        self.assert_totals(totals, 2)

    def test_the_status_and_the_metrics_have_owners_and_lag(self):
        a, _ = self.member("a"), self.member("b")
        self.await_shares(a, a=2, b=2)
        a.post("p/Fills", fills() + "S1,many\n")
        wait_for(lambda: a.metric('weir_rows_total{project="p",stream="Totals"}') == len(SYMBOLS))
        wait_for(lambda: a.metric("weir_rejects_total") == 1)
        self.assertEqual((a.metric("weir_partition_owner"), a.metric("weir_partition_lag_messages")), (4, 0))
        status = self.weir("status", a.uri)
        self.assertIn("cluster of 2 daemons, seen from a\n", status)
        self.assertRegex(status, r"partition 3: [ab], lag 0 messages\n")

    def test_different_code_or_settings_and_deploys_are_refused(self):
        a = self.member("a")
        for parts, message in [
            ({"project": BY_SYMBOL.replace("4", "5")}, "has partitions=4 in the cluster, and partitions=5 here"),
            ({"sql": TOTALS.replace("sum", "max")}, "the daemon a runs this cluster with other"),
            ({"rest": self.nats_end("sink", "p/Totals", "totals")}, "the daemon a runs this cluster with other"),
            ({"cluster": "lease = '1s'\nkeep_journal = '1h'"}, "the daemon a runs this cluster with other"),
        ]:
            self.assertIn(message, self.weir("serve", self.member_config("b", **parts), status=2))
        self.assertEqual(self.live_client().api("STREAM.INFO.weir~p~in")["config"]["max_age"], 0)
        self.write("new.sql", TOTALS)
        self.assertIn("is partitioned", self.weir("deploy", f"{a.uri}/p", "new.sql", status=2))
        self.assertEqual(a.ask("DELETE", "/v1/projects/p")[0], 409)
        self.member("b", sql=TOTALS.replace("\n", "\r\n"))
        self.await_shares(a, a=2, b=2)

    def test_the_rows_of_one_key_meet_in_joins(self):
        sql = """
            CREATE INPUT STREAM Fills (symbol string, size long);
            CREATE INPUT STREAM Quotes (size long, symbol string);
            CREATE TABLE Limits (symbol string KEY, size long);
            CREATE OUTPUT STREAM Met AS SELECT l.symbol, sum(f.size + q.size + l.size) AS total
              FROM Fills f ASOF JOIN Quotes q USING (symbol) JOIN Limits l ON l.symbol = q.symbol GROUP BY l.symbol;"""
        a = self.member("a", sql)
        met = a.subscribe("p/Met")
        for stream, size in [("Limits", 100), ("Quotes", 10), ("Fills", 1)]:
            a.post(f"p/{stream}", fills(size))
        self.assertEqual({row["symbol"]: row["total"] for row in take(met, len(SYMBOLS))}, dict.fromkeys(SYMBOLS, 111))

    def test_every_partition_gets_broadcast_rows_in_order_and_only_one_emits_their_results(self):
        a = self.member("a", PRICED, f"{BY_SYMBOL}\nbroadcast = ['Rates']")
        inverses, priced, errors = (a.subscribe(f"p/{stream}") for stream in ("Inverses", "Priced", "ERRORS"))
        rates = [0, *range(1, 30)]
        for rate in rates:
            a.post("p/Rates", f"currency,rate\nEUR,{rate}\n")
            a.post("p/Fills", fills())
        values = {
            symbol: [row["value"] for row in rows] for symbol, rows in by_key(take(priced, len(rates) * len(SYMBOLS))).items()
        }
        self.assertEqual(values, dict.fromkeys(SYMBOLS, rates))
        self.assertEqual([row["n"] for row in take(inverses, len(rates) - 1)], list(range(2, len(rates) + 1)))
        a.stop()
        self.assertEqual((len(errors.read().splitlines()), inverses.read()), (1, b""))

    def test_only_outputs_rejects_and_errors_leave_the_partitions(self):
        a = self.member("a", PRICED, f"{BY_SYMBOL}\nbroadcast = ['Rates']")
        for method, path, body in [
            ("GET", "/v1/streams/p/Fills", None),
            ("GET", "/v1/tables/p/Latest", None),
            ("POST", "/v1/query/p", "SELECT * FROM Latest"),
        ]:
            status, answer = a.ask(method, path, body)
            self.assertEqual(status, 400)
            self.assertIn("stays within the partitions", answer["error"])
        query = a.open("POST", "/v1/query/p", "SELECT count(*) AS n FROM Priced")
        a.post("p/Rates", "currency,rate\nEUR,2\n")
        a.post("p/Fills", fills())
        self.assertEqual(take(query, len(SYMBOLS))[-1], {"n": len(SYMBOLS)})

    def test_bad_and_huge_rows_are_rejected(self):
        a = self.member("a")
        rejects = a.subscribe("p/Fills.REJECT")
        answer = a.post("p/Fills", f"symbol,size\nA,x\n{'B' * 500_000},1\n{'C' * 400_000},1\n")
        self.assertEqual((answer["accepted"], [error["code"] for error in answer["errors"]]), (1, [2, 8]))
        self.assertEqual(sorted(row["errorCode"] for row in take(rejects, 2)), ["2", "8"])

    def test_an_idempotency_key_deduplicates_a_request_across_a_restart(self):
        a = self.member("a")
        a.post("p/Fills", fills(), Idempotency_Key="k")
        wait_for(lambda: a.metric('weir_rows_total{project="p",stream="Totals"}') == len(SYMBOLS))
        a.stop()
        a = a.again()
        totals = a.subscribe("p/Totals")
        a.post("p/Fills", fills(), Idempotency_Key="k")
        a.post("p/Fills", fills(10), Idempotency_Key="another")
        self.assert_totals(totals, 11)

    def test_different_rows_under_a_used_idempotency_key_are_refused_at_any_daemon(self):
        a, b = self.member("a"), self.member("b")
        totals = a.subscribe("p/Totals")
        long_body = "symbol,size\n" + "".join(f"{'x' * 100},\n" for _ in range(20_000))
        a.post("p/Fills", fills(), Idempotency_Key="k")
        self.assert_totals(totals, 1)
        first_rows = "".join(fills().splitlines(keepends=True)[:3])
        for other in (fills(10), first_rows, first_rows + "S9,5\n", fills() + "S0,5\n", "symbol,size\n", long_body):
            status, answer = b.ask("POST", "/v1/streams/p/Fills", other, Content_Type="text/csv", Idempotency_Key="k")
            self.assertEqual((status, answer["accepted"]), (422, 0))
        b.post("p/Fills", fills(), Idempotency_Key="k")
        b.post("p/Fills", fills(100), Idempotency_Key="another")
        self.assert_totals(totals, 101)

    def test_a_body_with_an_idempotency_key_runs_as_it_arrives_and_a_retry_completes_it(self):
        a = self.member("a", project="partitions = 1")
        totals, client = a.subscribe("p/Totals"), a.connect()
        head = "POST /v1/streams/p/Fills HTTP/1.1\r\nHost: localhost\r\nContent-Type: text/csv\r\nIdempotency-Key: k\r\n"
        client.sendall(f"{head}Content-Length: 999\r\n\r\nsymbol,size\n".encode())
        for total in range(1, 41):
            client.sendall(b"A,1\n")
            self.assertEqual(take(totals, 1)[0]["total"], total)
        client.close()
        a.post("p/Fills", "symbol,size\n" + "A,1\n" * 40 + "A,100\n", Idempotency_Key="k")
        self.assertEqual(take(totals, 1)[0]["total"], 140)

    def test_a_long_body_with_an_idempotency_key_counts_once_and_is_compared_in_full(self):
        a = self.member("a", project="partitions = 1")
        totals, body = a.subscribe("p/Totals"), "symbol,size\n" + "A,1\n" * 40_000
        for _ in range(2):
            self.assertEqual(a.post("p/Fills", body, Idempotency_Key="k")["accepted"], 40_000)
        headers = {"Content_Type": "text/csv", "Idempotency_Key": "k"}
        self.assertEqual(a.ask("POST", "/v1/streams/p/Fills", body[:-2] + "2\n", **headers)[0], 422)
        a.post("p/Fills", "symbol,size\nA,100000\n")
        self.assertEqual(take(totals, 40_001)[-1]["total"], 140_000)

    def test_state_that_spans_many_messages_is_handed_over(self):
        a = self.member("a", project="partitions = 1")
        a.post("p/Fills", fills() + "".join(f"{n:040},1\n" for n in range(50_000)))
        wait_for(lambda: a.metric('weir_rows_total{project="p",stream="Totals"}') == 50_000 + len(SYMBOLS))
        a.stop()
        self.assertGreater([subject for subject, _ in self.live_client().messages("weir~p~0")].count("weir.p.log.0.state"), 2)
        self.live_client().api("STREAM.PURGE.weir~p~in")
        a = a.again()
        totals = a.subscribe("p/Totals")
        a.post("p/Fills", fills())
        self.assert_totals(totals, 2)

    def test_input_that_is_trimmed_unread_stops_the_partition(self):
        a = self.member("a", project="partitions = 1")
        a.post("p/Fills", fills())
        a.kill()
        self.live_client().api("STREAM.PURGE.weir~p~in")
        a = a.again()
        wait_for(lambda: self.partitions(a)[0]["failed"])
        self.assertIn("has been trimmed", self.weir("status", a.uri))
        self.assertEqual(a.ask("GET", "/healthz")[0], 503)

    def test_the_wall_clock_closes_windows_through_the_log(self):
        for name, keys in [("idle", "idle = '100ms'"), ("arrival", "clock = 'arrival'")]:
            a = self.member("a", SECONDS, f"{BY_SYMBOL}\n{keys}", f"lease = '1s'\nname = '{name}'")
            for total in (1, 2):
                bars = a.subscribe("p/Bars")
                a.post(
                    "p/Fills",
                    "time,symbol,size\n" + "".join(f"202{total}-01-02,{symbol},{total}\n" for symbol in SYMBOLS),
                )
                self.assert_totals(bars, total)
                a.kill()
                a = a.again()

    def test_a_source_and_a_second_project_have_each_row_once_through_crashes(self):
        client = self.live_client()
        client.add_stream("fills", "fills")
        client.add_stream("gross", "gross.*")
        self.write(
            "gross.sql",
            "CREATE INPUT STREAM Totals (total long);\nCREATE OUTPUT STREAM Gross AS SELECT count(*) AS n, sum(total) AS sum FROM Totals;",
        )
        rest = "[projects.q]\nmodule = 'gross.sql'\npartitions = 1\nbindings = { Totals = 'weir:/p/Totals' }\n"
        rest += self.nats_end("source", "p/Fills", "fills", "format = 'csv'") + self.nats_end(
            "sink", "q/Gross", "gross", "batch = 1000"
        )
        daemons = [self.member(name, cluster="lease = '500ms'\ncheckpoint_interval = '300ms'", rest=rest) for name in "ab"]
        rounds = 0
        for crash in range(4):
            stored = client.state("gross")["last_seq"]
            while client.state("gross")["last_seq"] < stored + 20:
                rounds += 1
                client.publish("fills", fills())
            daemons[crash % 2].kill()
            daemons[crash % 2] = daemons[crash % 2].again()

        def gross():
            return [json.loads(line) for _, message in client.messages("gross") for line in message.splitlines()]

        count = rounds * len(SYMBOLS)
        wait_for(lambda: len(gross()) >= count)
        self.assertTrue([row["n"] for row in gross()] == list(range(1, count + 1)))
        self.assertEqual(gross()[-1]["sum"], count * (rounds + 1) // 2)

    def test_each_daemon_has_its_own_files_and_unpartitioned_projects(self):
        self.write(
            "count.sql",
            "CREATE INPUT STREAM Totals (total long);\nCREATE OUTPUT STREAM Counts AS SELECT count(*) AS n FROM Totals;",
        )
        rest = "[projects.q]\nmodule = 'count.sql'\nbindings = { Totals = 'weir:/p/Totals' }\n" + sink("p/Totals", "totals.csv")
        a = self.member("a", rest=rest)
        counts = a.subscribe("q/Counts")
        a.post("p/Fills", fills())
        self.assertEqual(take(counts, len(SYMBOLS))[-1], {"n": len(SYMBOLS)})
        a.stop()
        self.assertEqual(sorted(self.read("totals.csv").splitlines()[1:]), sorted(f"{symbol},1" for symbol in SYMBOLS))

    def test_committed_outputs_replay_under_the_rule_for_late_rows_that_made_them(self):
        """Under `accept` a partition's log is like one of release 0.3.0: no checkpoint names the new rule."""
        sql = SECONDS + "CREATE OUTPUT STREAM Totals AS SELECT symbol, sum(size) AS total FROM Fills GROUP BY symbol;"

        def post(daemon, *rows):
            daemon.post("p/Fills", "time,symbol,size\n" + "".join(f"2025-03-03T09:00:{time}Z,A,{size}\n" for time, size in rows))

        def run(late, rows, total):
            daemon = self.member("a", sql, "partitions = 1\n" + late)
            self.await_shares(daemon, a=1)
            bars, totals = daemon.subscribe("p/Bars"), daemon.subscribe("p/Totals")
            post(daemon, *rows)
            bar = take(bars, 1)[0]["total"]
            self.assertEqual(take(totals, len(rows))[-1]["total"], total)
            daemon.kill()
            return bar

        self.assertEqual(run("late = 'accept'", [("01", 1), ("00", 2), ("02", 4), ("00", 8)], 15), 3)
        self.assertEqual(run("", [("00", 16), ("03", 32), ("00", 64)], 127), 12)
        self.assertEqual(run("", [("04", 128)], 255), 32)

    def test_format_1_still_opens(self):
        """The fixture has a checkpoint after a request with an Idempotency-Key, a later output, and input that has not run."""
        client = self.live_client()
        streams = json.loads((pathlib.Path(__file__).parent / "format1.json").read_text())
        recorded_at = number_in(WALL_TIME.search(base64.b64decode(streams[0]["messages"][0][1]))[0])
        now = time.time_ns()
        for stream in streams:
            client.api(f"STREAM.CREATE.{stream['config']['name']}", **stream["config"])
            for subject, data in stream["messages"]:
                client.publish(subject, moved_in_time(base64.b64decode(data), recorded_at, now))
        a = self.member("a", rest=sink("p/Totals", "totals.jsonl"))
        a.post("p/Fills", fills(1), Idempotency_Key="kept")
        a.post("p/Fills", fills(1000))
        wait_for(lambda: self.read("totals.jsonl").count("\n") >= 2 * len(SYMBOLS))
        rows = by_key(map(json.loads, self.read("totals.jsonl").splitlines()))
        self.assertEqual(
            {symbol: [row["total"] for row in rows[symbol]] for symbol in rows},
            {symbol: [111, 1111] for symbol in SYMBOLS},
        )
