"""WebSocket sources as exchanges need them, and connections that several sources and sinks share."""

import asyncio
import gzip
import http
import json
import os
import unittest.mock
import zlib

from feed_harness import Feed
from harness import Case, numbers, take, take_numbers, wait_for

DESK = """
CREATE INPUT STREAM A (n long NOT NULL);
CREATE INPUT STREAM B (note string, n long);
CREATE INPUT STREAM Other (message string);
CREATE INPUT STREAM Orders (n long, note string);
CREATE OUTPUT STREAM Seen AS SELECT 'a' AS note, n FROM A UNION ALL SELECT note, n FROM B
  UNION ALL SELECT message, NULL FROM Other;
CREATE OUTPUT STREAM Down AS SELECT stream FROM CONNECTIONS WHERE kind = 'source' AND gaps = 1 AND state = 'retrying';
"""


def member(kind, stream, keys=""):
    return f"[[{kind}s]]\nstream = 'p/{stream}'\nconnection = 'x'\n{keys}\n"


def shared(url, keys=""):
    return (
        f"[connections.x]\nwebsocket = '{url}'\n{keys}\n"
        + member("source", "A", "match.to = 'a'\nroot = 'data'\ncolumns.n = 1")
        + member("source", "B", "match.to = 'b*'\ncolumns.note = 'to'")
        + member("source", "Other", "unmatched = true")
    )


def alone(url, keys=""):
    return f"[[sources]]\nstream = 'p/In1'\nwebsocket = '{url}'\n{keys}\n"


def seen(rows, count):
    return [(row["note"], row["n"]) for row in take(rows, count)]


class Feeds(Case):
    def test_each_connection_has_the_headers_the_opening_messages_and_the_keep_alives(self):
        self.enterContext(unittest.mock.patch.dict(os.environ, KEY="hunter2"))
        feed = Feed(self)
        keys = "headers.X-Key = 'k ${KEY}'\nsend = ['a, ${KEY}', 'b']\nkeep_alive = { send = 'ping', every = '20ms' }"
        daemon = self.serve(rest=alone(feed.url, keys))
        for _ in range(2):
            peer = feed.accept()
            self.assertEqual(peer.client.request_headers["X-Key"], "k hunter2")
            self.assertEqual([peer.receive() for _ in range(4)], ["a, hunter2", "b", "ping", "ping"])
            peer.send('{"error": "bad key hunter2"}')
            peer.close(1008, "hunter2 is wrong")
        daemon.wait_for_log('no stream takes the message {"error": "bad key ***"}', times=2)
        daemon.wait_for_log("*** is wrong")
        self.assertNotIn("hunter2", daemon.log())

    def test_a_refused_handshake_does_not_show_the_credential(self):
        async def refuse(_path, headers):
            return http.HTTPStatus.UNAUTHORIZED, [], f"no {headers['Authorization']}".encode()

        daemon = self.serve(rest=alone(Feed(self, process_request=refuse).url, "headers.Authorization = 'Bearer s3'"))
        daemon.wait_for_log("cannot connect: it answered 401: no ***")

    def test_control_messages_are_counted_and_each_kind_is_logged_once(self):
        feed = Feed(self)
        daemon = self.serve(rest=alone(feed.url))
        rows, rejects = daemon.subscribe("p/Out1"), daemon.subscribe("p/In1.REJECT")
        beats = [f'{{"beat": {n}}}' for n in range(30)]
        feed.accept().send(*beats, "pong", "{}", '{"error": "no such symbol"}', '{"n": 1', '{"n": 7}')
        self.assertEqual(take_numbers(rows, 1), [7])
        self.assertEqual(take(rejects, 1)[0]["errorRaw"], '{"n": 1')
        self.assertEqual(daemon.metric("weir_peer_unmatched_total"), 33)
        self.assertEqual([daemon.log().count(text) for text in ["beat", "pong", "no such symbol"]], [1, 1, 1])
        self.assertEqual(daemon.open("HEAD", "/healthz").status, 200)

    def test_a_tcp_source_skips_and_counts_control_messages(self):
        server, port = self.reserve_port()
        daemon = self.serve(rest=f"[[sources]]\nstream = 'p/In1'\ntcp = '127.0.0.1:{port}'\nformat = 'jsonl'")
        rows = daemon.subscribe("p/Out1")
        server.listen()
        with server.accept()[0] as feed:
            feed.sendall(b'{"ok": true}\n' * 20_000 + b'{"n": 7}\n')
            self.assertEqual(take_numbers(rows, 1), [7])
        self.assertEqual(daemon.metric("weir_peer_unmatched_total"), 20_000)
        self.assertEqual(daemon.log().count("no key is a column"), 5)

    def test_compressed_messages_are_inflated_up_to_a_limit(self):
        def bare(data):
            return zlib.compress(data)[2:-4]

        for name, compress in [("gzip", gzip.compress), ("deflate", zlib.compress), ("deflate", bare)]:
            feed = Feed(self, compression=None)
            daemon = self.serve(rest=alone(feed.url, f"compression = '{name}'"))
            rows, rejects = daemon.subscribe("p/Out1"), daemon.subscribe("p/In1.REJECT")
            good, peer = compress(b'{"n": 1, "note": "%s"}' % (b"x" * 100_000)), feed.accept()
            peer.send(good[:-9], good, '{"n": 2}')
            self.assertEqual(take_numbers(rows, 2), [1, 2])
            self.assertIn(f"it is damaged, or is not {name}", take(rejects, 1)[0]["errorMessage"])
        peer.send(bare(bytes((64 << 20) + 1)), '{"n": 3}')
        self.assertIn("it inflates to more than 64 MiB", take(rejects, 1)[0]["errorMessage"])
        self.assertEqual(take_numbers(rows, 1), [3])

    def test_permessage_deflate_is_negotiated_and_has_the_same_limit(self):
        feed = Feed(self)
        daemon = self.serve(rest=alone(feed.url, "compression = 'permessage-deflate'"))
        rows, rejects, peer = daemon.subscribe("p/Out1"), daemon.subscribe("p/In1.REJECT"), feed.accept()
        self.assertEqual([extension.name for extension in peer.client.extensions], ["permessage-deflate"])
        peer.send(*(json.dumps({"n": n, "note": "xy" * n * n}) for n in range(300)), gzip.compress(b"{}"))
        self.assertEqual([len(row["note"]) for row in take(rows, 300)], [2 * n * n for n in range(300)])
        self.assertIn("give compression", take(rejects, 1)[0]["errorMessage"])
        peer.send(" " * ((64 << 20) + 1))
        daemon.wait_for_log("exceeded the locally configured limit")

    def test_one_connection_feeds_its_streams_in_the_order_of_its_messages_also_after_a_crash(self):
        feed = Feed(self)
        daemon = self.serve(DESK, rest=shared(feed.url), storage="")
        rows, down, peer = daemon.subscribe("p/Seen"), daemon.subscribe("p/Down"), feed.accept()
        expected = []
        for n in range(50):
            many = range(5000 if n == 7 else 2)
            peer.send(json.dumps({"data": [[each] for each in many], "to": "a"}), f'{{"to": "b{n}", "n": {n}}}\r\n{{"id": {n}}}')
            expected += [*(("a", each) for each in many), (f"b{n}", n), (f'{{"id": {n}}}', None)]
        self.assertEqual(seen(rows, len(expected)), expected)
        peer.close()
        self.assertEqual([row["stream"] for row in take(down, 3)], ["A", "B", "Other"])
        daemon.kill()
        self.assertEqual(seen(daemon.again().subscribe("p/Seen?after=0"), len(expected)), expected)

    def test_a_deploy_keeps_the_connection_and_needs_all_its_streams(self):
        feed = Feed(self)
        daemon = self.serve(DESK, rest=shared(feed.url))
        peer = feed.accept()
        self.write("less.sql", "CREATE INPUT STREAM A (n long NOT NULL);")
        self.assertIn("has a source for B", self.weir("deploy", f"{daemon.uri}/p", "less.sql", status=2))
        self.write(
            "more.sql", "CREATE INPUT STREAM First (x int);" + DESK.replace("(note string, n long)", "(n long, note string)")
        )
        self.weir("deploy", f"{daemon.uri}/p", "more.sql")
        rows = daemon.subscribe("p/Seen")
        peer.send('{"to": "b", "n": 1}', "pong")
        self.assertEqual(seen(rows, 2), [("b", 1), ("pong", None)])

    def test_orders_follow_the_login_on_each_connection_and_their_replies_are_rows(self):
        feed = Feed(self)
        daemon = self.serve(DESK, rest=shared(feed.url, "send = 'login'") + member("sink", "Orders"))
        rows = daemon.subscribe("p/Seen")
        for n in [1, 2]:
            peer = feed.accept()
            daemon.wait_for_log("(Orders): connected", times=n)
            daemon.post("p/Orders", numbers([n]))
            self.assertEqual([peer.receive(), json.loads(peer.receive())["n"]], ["login", n])
            peer.send(f'{{"to": "b", "n": {n}}}')
            self.assertEqual(seen(rows, 1), [("b", n)])
            peer.close()
        peer = feed.accept()
        daemon.wait_for_log("(Orders): connected", times=3)
        daemon.post("p/Orders", numbers(range(20)))
        daemon.stop()
        self.assertEqual(peer.receive(), "login")
        self.assertEqual([json.loads(peer.receive())["n"] for _ in range(20)], list(range(20)))
        self.assertEqual(peer.client.close_code, 1000)

    def test_orders_on_a_shared_connection_are_reported_if_it_breaks_and_expire_while_it_is_down(self):
        feed = Feed(self)
        sql = DESK + "CREATE INPUT STREAM Unsent (n long, reason string, may_have_arrived bool);"
        daemon = self.serve(sql, rest=shared(feed.url) + member("sink", "Orders", "max_age = '1s'\nunsent = 'p/Unsent'"))
        unsent = daemon.subscribe("p/Unsent")
        peer = feed.accept()
        daemon.wait_for_log("(Orders): connected")
        daemon.post("p/Orders", numbers([1]))
        self.assertEqual(json.loads(peer.receive())["n"], 1)
        feed.loop.call_soon_threadsafe(feed.server.server.close)
        feed.loop.call_soon_threadsafe(peer.client.transport.abort)
        self.assertEqual(take(unsent, 1), [{"n": 1, "reason": "disconnected", "may_have_arrived": True}])
        daemon.post("p/Orders", numbers([2]))
        self.assertEqual(take(unsent, 1), [{"n": 2, "reason": "expired", "may_have_arrived": False}])

    def test_a_peer_that_answers_each_order_before_it_reads_the_next_causes_no_deadlock(self):
        feed, count = Feed(self, max_queue=1), 3000
        daemon = self.serve(DESK, rest=shared(feed.url) + member("sink", "Orders"))
        client = feed.accept().client
        daemon.wait_for_log("(Orders): connected")

        async def answer():
            for _ in range(count):
                await client.send('{"to": "b", "order": ' + await client.recv() + "}")

        answering = asyncio.run_coroutine_threadsafe(answer(), feed.loop)
        daemon.post("p/Orders", "n,note\n" + f"1,{'x' * 8000}\n" * count)
        wait_for(answering.done)
        answering.result()
        wait_for(lambda: daemon.metric('weir_rows_total{project="p",stream="Seen"') == count)
        self.assertNotIn("gap", daemon.log())

    def test_bad_settings_are_refused_without_showing_secrets(self):
        url = "ws://127.0.0.1:1"
        for rest, text in [
            (shared(url, "keep_alive = 'ping'"), "needs a message and a period"),
            (shared(url, "keep_alive = { send = 'hunter2', every = '0s' }"), "at least 10ms"),
            (shared(url, "compression = 'zip'"), "cannot be 'zip'"),
            (shared(url, 'headers.Name = "hunter2\\r\\nX: y"'), "has a line end"),
            (shared(url, "headers.'a b' = 'hunter2'"), "not the name of an HTTP header"),
            (shared(url, "headers.Upgrade = 'x'"), "Weir sets the header Upgrade itself"),
            (shared("ws://feed.example", "headers.Authorization = 'hunter2'"), "in the clear"),
            (shared(url, "root = 'data'"), "unknown key 'root'"),
            (shared(url) + member("source", "A", "send = ['hunter2']"), "unknown key 'send'"),
            (shared(url) + member("source", "A", "columns.m = 'x'"), "A has no column 'm'"),
            (shared(url) + member("source", "A", "columns.n = 0"), "positions count from 1"),
            (shared(url) + member("source", "A", "format = 'csv'"), "only with JSON"),
            (shared(url) + member("source", "B", "unmatched = true"), "one column, a string"),
            (shared(url) + member("source", "Other", "unmatched = true"), "only one source"),
            (shared(url) + member("sink", "Orders", "format = 'binary'"), "sends text"),
            (shared(url) + "[projects.q]\nmodule = 'q.sql'\n[[sinks]]\nstream = 'q/A'\nconnection = 'x'", "in one project"),
            (f"[connections.x]\nwebsocket = '{url}'\n" + member("sink", "Orders"), "has no source"),
            ("[connections.x]\n" + member("source", "A"), "needs the key websocket"),
            (member("source", "A"), "there is no connection 'x'"),
            (alone(url, "unmatched = true").replace("In1", "Other"), "[connections.NAME]"),
        ]:
            self.write("q.sql", DESK)
            said = self.weir("check", self.config(DESK, rest=rest), status=2)
            self.assertIn(text, said)
            self.assertNotIn("hunter2", said)
