"""Sinks whose rows go stale: each row is sent while it is young, or is reported, and never both or twice."""

import email.utils
import json
import os
import random
import socket
import ssl
import threading
import time
from unittest import mock

from harness import RELAY, Case, numbers, sink, take, wait_for
from peers import HttpServer, Network, TcpServer, WebSocketServer, response

DESK = RELAY + "CREATE INPUT STREAM Unsent (n long, reason string, may_have_arrived bool);\n"
REPLIES = "CREATE INPUT STREAM Replies (n long, status int, body string, order_id string, filled long);\n"
# Each order has 100 kB, so that a few fill a sink's memory and a socket's buffers.
BULKY = DESK.replace("SELECT *", "SELECT n, repeat(repeat('x', 1000), 100) AS note")


class Desk(Case):
    def setUp(self):
        super().setUp()
        self.network = Network(self)

    def serve_desk(self, keys, sql=DESK, storage="", **parts):
        """Starts a daemon whose sink of Out1 has these keys, and which copies its reports to files."""
        rest = f"[[sinks]]\nstream = 'p/Out1'\n{keys}\n" + sink("p/ERRORS", "ERRORS.jsonl")
        for key, stream in [("unsent", "Unsent"), ("replies", "Replies")]:
            if f"STREAM {stream}" in sql:
                rest = rest.replace("\n[[sinks]]", f"\n{key} = 'p/{stream}'\n[[sinks]]", 1) + sink(
                    f"p/{stream}", f"{stream}.jsonl"
                )
        self.daemon = self.serve(sql, rest=rest, storage=storage, **parts)

    def restart(self):
        self.daemon = self.daemon.again()

    def order(self, *values):
        self.daemon.post("p/In1", numbers(values))

    def rows_of(self, stream, at_least=0):
        def read():
            return [tuple(json.loads(line).values()) for line in self.read(f"{stream}.jsonl").split("\n")[:-1]]

        wait_for(lambda: len(read()) >= at_least)
        return read()

    def status(self):
        return self.daemon.ask("GET", "/v1/projects/p")[1]["connections"][0]


class Sockets(Desk):
    def broker_that_is_down(self):
        self.broker = TcpServer(self.network)
        self.broker.go_down()
        return f"tcp = '127.0.0.1:{self.broker.port}'\nformat = 'jsonl'\n"

    def assert_broker_gets(self, values):
        wait_for(lambda: values[-1] in self.broker.numbers)
        self.assertEqual(self.broker.numbers, values)

    def test_an_order_expires_while_the_broker_is_down_and_is_not_sent_later(self):
        for storage in ["", None]:
            self.serve_desk(self.broker_that_is_down() + "max_age = '500ms'", storage=storage)
            self.order(1, 2)
            self.assertEqual(self.rows_of("Unsent", 2), [(1, "expired", False), (2, "expired", False)])
            wait_for(lambda: self.status()["missed_rows"] == 2)
            self.broker.come_up()
            wait_for(lambda: self.status()["state"] == "running")
            self.order(3)
            self.assert_broker_gets([3])
            self.daemon.stop()
            (self.folder / "Unsent.jsonl").unlink()

    def test_unsent_rows_go_to_errors_by_default_but_a_sink_of_errors_does_not_feed_itself(self):
        keys = self.broker_that_is_down() + "max_age = '10ms'\n"
        self.serve_desk(f"{keys}[[sinks]]\nstream = 'p/ERRORS'\n{keys}", RELAY)
        self.order(7)
        wait_for(lambda: self.daemon.log().count("1 row was not sent, as max_age has passed") == 2)
        self.daemon.stop()
        [(_, _, message, row)] = self.rows_of("ERRORS")
        self.assertIn("the row was not sent, as max_age has passed", message)
        self.assertEqual(json.loads(row)["n"], 7)

    def test_a_young_order_waits_through_a_stop_and_a_kill_and_is_sent_once(self):
        self.serve_desk(self.broker_that_is_down() + "max_age = '1 hour'")
        self.order(1)
        self.daemon.stop(status=2)
        self.assertIn("some rows wait in the journal", self.daemon.log())
        self.restart()
        self.order(2)
        self.daemon.kill()
        self.broker.come_up()
        self.restart()
        self.assert_broker_gets([1, 2])
        self.daemon.stop()
        self.restart()
        self.order(3)
        self.assert_broker_gets([1, 2, 3])
        self.assertEqual(self.rows_of("Unsent"), [])

    def test_an_order_ages_while_the_daemon_is_down_and_is_reported_once(self):
        self.serve_desk(self.broker_that_is_down() + "max_age = '1s'")
        self.order(1)
        self.daemon.kill()
        time.sleep(1.05)
        self.broker.come_up()
        self.restart()
        self.rows_of("Unsent", 1)
        self.daemon.kill()
        self.restart()
        self.order(2)
        self.assert_broker_gets([2])
        self.assertEqual(self.rows_of("Unsent"), [(1, "expired", False)])

    def overfill(self, rows):
        """Makes `rows` orders at once, and then more single ones than the sink's channel holds. Returns them all."""
        self.order(*range(rows))
        for n in range(rows, rows + 40):
            self.order(n)
        return list(range(rows + 40))

    def test_a_long_backlog_waits_in_the_journal_and_holds_nothing_back(self):
        self.serve_desk(self.broker_that_is_down() + "max_age = false", BULKY, "checkpoint_size = 200\nkeep_journal = '1ms'")
        made = self.overfill(45)
        self.broker.come_up()
        self.assert_broker_gets(made)
        self.assertEqual(self.status()["gaps"], 0)

    def test_rows_that_wait_in_the_journal_expire_too(self):
        self.serve_desk(self.broker_that_is_down() + "max_age = '1s'", BULKY)
        made = self.overfill(45)
        self.assertEqual(self.rows_of("Unsent", len(made)), [(n, "expired", False) for n in made])

    def test_without_a_journal_each_row_that_overflows_or_waits_at_the_stop_is_reported(self):
        self.serve_desk(self.broker_that_is_down() + "max_age = false", BULKY, storage=None)
        self.order(*range(400))
        self.daemon.stop(status=2)
        unsent = self.rows_of("Unsent")
        self.assertEqual([n for n, _, _ in unsent], list(range(400)))
        self.assertEqual([unsent[0][1:], unsent[-1][1:]], [("overflow", False), ("stopped", False)])

    def test_rows_that_a_connected_peer_does_not_take_never_reach_it(self):
        holder, port = self.reserve_port()
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        holder.listen()
        self.serve_desk(f"tcp = '127.0.0.1:{port}'\nmax_age = '500ms'")
        with holder.accept()[0] as peer:
            holder.close()
            self.daemon.post("p/In1", f"n,note\n1,{'x' * 20_000}\n")
            self.order(2)
            self.assertEqual(self.rows_of("Unsent", 2), [(1, "disconnected", True), (2, "disconnected", True)])
            received = b""
            with self.assertRaises(ConnectionResetError):
                while data := peer.recv(1 << 16):
                    received += data
            self.assertNotIn(b"\n2,", received)
        self.assertIn("has not taken a row within max_age", self.daemon.log())

    def test_a_blocked_write_does_not_hold_the_project_back(self):
        holder, port = self.reserve_port()
        holder.listen()
        self.serve_desk(f"tcp = '127.0.0.1:{port}'\nmax_age = false", BULKY)
        with holder.accept()[0] as peer, peer.makefile() as lines:
            made = self.overfill(100)
            self.assertEqual(lines.readline(), "n,note\n")
            self.assertEqual([int(lines.readline().split(",")[0]) for _ in made], made)
        self.assertEqual(self.rows_of("Unsent"), [])

    def test_rows_are_in_doubt_if_the_peer_hangs_up_before_it_has_read_them(self):
        holder, port = self.reserve_port()
        holder.listen()
        self.serve_desk(f"tcp = '127.0.0.1:{port}'\nformat = 'jsonl'\nmax_age = false")
        for n, flags in [(1, 0), (2, socket.MSG_PEEK)]:
            with holder.accept()[0] as peer:
                self.order(n)
                self.assertEqual(json.loads(peer.recv(100, flags))["n"], n)
        self.assertEqual(self.rows_of("Unsent", 1), [(2, "disconnected", True)])

    def test_a_web_socket_that_is_closed_in_good_order_leaves_no_row_in_doubt(self):
        self.broker = WebSocketServer(self.network)
        self.serve_desk(f"websocket = 'ws://127.0.0.1:{self.broker.port}/right'\nmax_age = false")
        self.order(1)
        self.assert_broker_gets([1])
        time.sleep(0.5)
        [client] = self.broker.server.websockets
        self.network.run(client.close, 1001, "maintenance")
        self.daemon.wait_for_log("connected again")
        self.order(2)
        self.assert_broker_gets([1, 2])
        self.daemon.stop()
        self.assertEqual(self.rows_of("Unsent"), [])

    def test_through_kills_each_order_arrives_or_is_reported_and_neither_happens_twice(self):
        self.broker = WebSocketServer(self.network)
        source = f"[[sources]]\nstream = 'p/In1'\nfile = '{self.write('in.csv', numbers([]))}'\nfollow = true"
        self.serve_desk(f"websocket = 'ws://127.0.0.1:{self.broker.port}/right'\nmax_age = '1 hour'", project=source)
        chance, is_done, made = random.Random(22), threading.Event(), []

        def feed():
            with (self.folder / "in.csv").open("a", buffering=1) as file:
                while not is_done.wait(0.005):
                    made.append(len(made))
                    file.write(f"{made[-1]}\n")

        feeder = threading.Thread(target=feed)
        feeder.start()
        try:
            for _ in range(6):
                time.sleep(chance.uniform(0.05, 0.4))
                self.daemon.kill()
                self.restart()
        finally:
            is_done.set()
            feeder.join()
        wait_for(lambda: {*self.broker.numbers, *(n for n, _, _ in self.rows_of("Unsent"))} == set(made))
        self.daemon.stop()
        reported = [n for n, _, may_have_arrived in self.rows_of("Unsent") if may_have_arrived]
        self.assertEqual(self.broker.numbers, sorted(set(self.broker.numbers)))
        self.assertEqual(self.rows_of("Unsent"), [(n, "restarted", True) for n in sorted(set(reported))])

    def test_an_unsent_row_can_make_a_new_order_and_does_not_move_the_clock(self):
        sql = """
        CREATE INPUT STREAM In1 (time timestamp, n long) TIME time;
        CREATE INPUT STREAM Unsent (time timestamp, n long);
        CREATE OUTPUT STREAM Out1 AS
          SELECT * FROM In1 UNION ALL SELECT time + INTERVAL '1 hour', n + 1 FROM Unsent WHERE n < 3;
        """
        self.serve_desk(self.broker_that_is_down() + "max_age = '10ms'", sql, project="late = 'reject'")
        self.daemon.post("p/In1", "time,n\n2024-01-02T09:00:00Z,1\n")
        self.assertEqual([n for _, n in self.rows_of("Unsent", 3)], [1, 2, 3])
        self.assertEqual(self.daemon.post("p/In1", "time,n\n2024-01-02T09:00:01Z,9\n")["accepted"], 1)
        self.rows_of("Unsent", 4)

    def test_orders_follow_a_changed_address_but_not_a_sink_that_comes_back(self):
        self.serve_desk(self.broker_that_is_down() + "max_age = false")
        self.order(1)
        self.daemon.kill()
        config, old_port = self.daemon.config, self.broker.port
        self.broker = TcpServer(self.network)
        with_sink = config.read_text().replace(f":{old_port}'", f":{self.broker.port}'")
        config.write_text(with_sink)
        self.restart()
        self.assert_broker_gets([1])
        for n, text in [(2, with_sink.split("[[sinks]]")[0]), (3, with_sink)]:
            self.daemon.stop()
            config.write_text(text)
            self.restart()
            self.order(n)
        self.assert_broker_gets([1, 3])

    def test_a_deploy_keeps_waiting_orders_and_cannot_remove_the_input_for_unsent_rows(self):
        self.serve_desk(self.broker_that_is_down() + "max_age = false\nunsent = 'p/Lost'", DESK.replace("Unsent", "Lost"))
        self.order(1)
        self.assertIn("no stream 'Lost'", self.weir("deploy", f"{self.daemon.uri}/p", self.write("a.sql", RELAY), status=2))
        self.weir("deploy", f"{self.daemon.uri}/p", self.write("b.sql", RELAY + "CREATE INPUT STREAM Lost (note string);"))
        self.order(2)
        self.broker.come_up()
        self.assert_broker_gets([1, 2])


class Http(Desk):
    def serve_http(self, answers, keys="", sql=DESK + REPLIES):
        self.broker = HttpServer(self.network)
        self.broker.answers = answers
        keys += "" if "max_age" in keys else "\nmax_age = '1 hour'"
        self.serve_desk(f"http = 'http://127.0.0.1:{self.broker.port}/'\n{keys}", sql)

    def sent(self):
        return [json.loads(request.body)["n"] for request in self.broker.requests]

    def keys(self):
        return [request.headers["idempotency-key"] for request in self.broker.requests]

    def test_requests_over_tls_have_the_headers_and_replies_become_rows(self):
        self.certificate("broker")
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(self.folder / "broker.pem", self.folder / "broker.key")
        self.broker = HttpServer(self.network, tls)
        accepted, refused = '{"order_id": "A", "filled": "5", "n": 99}', '{"error": "no funds"}'
        self.broker.answers = [b"HTTP/1.1 100 Continue\r\n\r\n" + response(201, accepted), response(403, refused)]
        self.enterContext(mock.patch.dict(os.environ, BROKER_KEY="hunter2x"))
        keys = "method = 'PUT'\ntls_ca = 'broker.pem'\nheaders.Authorization = 'Bearer ${BROKER_KEY}'\nmax_age = false"
        self.serve_desk(f"http = 'https://127.0.0.1:{self.broker.port}/v2/orders?k=hunter2x'\n{keys}", DESK + REPLIES)
        self.order(1, 2)
        self.assertEqual(self.rows_of("Replies", 2), [(1, 201, accepted, "A", 5), (2, 403, refused, None, None)])
        self.assertEqual(self.rows_of("Unsent", 1), [(2, "refused", False)])
        line, headers, body, _ = self.broker.requests[0]
        self.assertEqual((line, body), ("PUT /v2/orders?k=hunter2x HTTP/1.1", '{"n":1,"note":null}'))
        self.assertEqual((headers["authorization"], headers["content-type"]), ("Bearer hunter2x", "application/json"))
        self.assertEqual(len(set(self.keys())), 2)
        self.assertNotIn("hunter2x", self.daemon.log() + str(self.status()))

    def test_a_row_keeps_its_key_through_retries_and_a_kill_and_has_one_reply(self):
        self.serve_http([response(500), b"", response(429, headers="Retry-After: 1\r\n"), None])
        self.order(1, 2)
        wait_for(lambda: len(self.sent()) == 4)
        self.assertGreaterEqual(self.broker.requests[3].time - self.broker.requests[2].time, 1)
        self.daemon.kill()
        self.restart()
        self.rows_of("Replies", 2)
        self.daemon.kill()
        self.restart()
        self.order(3)
        self.assertEqual([row[:2] for row in self.rows_of("Replies", 3)], [(1, 200), (2, 200), (3, 200)])
        self.assertEqual(self.sent(), [1, 1, 1, 1, 1, 2, 3])
        self.assertEqual(len(set(self.keys())), 3)

    def test_retries_end_at_max_age_and_say_whether_the_row_may_have_arrived(self):
        later = email.utils.formatdate(time.time() + 600, usegmt=True)
        self.serve_http([None, response(503, headers=f"Retry-After: {later}\r\n")], "max_age = '500ms'\ntimeout = '600ms'")
        wait_for(lambda: self.status()["state"] == "running")
        for n in [1, 2]:
            self.order(n)
            self.rows_of("Unsent", n)
        self.assertEqual(self.rows_of("Unsent"), [(1, "expired", True), (2, "expired", False)])
        self.assertEqual(self.sent(), [1, 2])
        self.assertEqual(self.status()["reason"], "it answered 503")

    def test_without_a_key_only_a_request_that_was_put_off_is_repeated(self):
        self.serve_http([b"", response(401), response(200)], "idempotency_header = false")
        self.order(1, 2)
        self.assertEqual(self.rows_of("Replies", 1)[0][:2], (2, 200))
        self.assertEqual(self.rows_of("Unsent", 1), [(1, "disconnected", True)])
        self.assertEqual(self.sent(), [1, 2, 2])
        self.assertNotIn("idempotency-key", self.broker.requests[0].headers)

    def test_a_reply_that_cannot_be_read_in_full_still_becomes_a_row(self):
        answers = [response(200, "x" * 101), response(200, '{"filled": "many", "order_id": "B"}'), response(200, b"\xff")]
        self.serve_http(answers, "max_reply = 100")
        self.order(1, 2, 3)
        large, mistyped, binary = self.rows_of("Replies", 3)
        self.assertEqual([large, mistyped[3:], binary[2]], [(1, 200, None, None, None), ("B", None), "\ufffd"])
        errors = self.rows_of("ERRORS", 2)
        self.assertIn("the body is larger than", errors[0][2])
        self.assertIn("column 'filled' must be of type long", errors[1][2])

    def test_a_stop_waits_for_the_reply_and_a_tuple_takes_the_fields_of_the_body(self):
        self.serve_http([None], sql=RELAY + "CREATE INPUT STREAM Replies (n long, body (n string, status string));")
        self.order(1)
        wait_for(self.sent)
        self.daemon.process.terminate()
        self.daemon.wait_for_log("stopping")
        [writer] = self.broker.writers
        self.network.loop.call_soon_threadsafe(writer.write, response(200, '{"n": "B7", "status": "new"}'))
        self.assertEqual(self.daemon.process.wait(), 0)
        self.restart()
        self.assertEqual(take(self.daemon.subscribe("p/Replies?after=0"), 1), [{"n": 1, "body": {"n": "B7", "status": "new"}}])
        self.order(2)
        wait_for(lambda: 2 in self.sent())
        self.assertEqual(self.sent(), [1, 2])

    def test_check_refuses_bad_settings_and_quotes_no_secret(self):
        sql = f"""{DESK}
        CREATE INPUT STREAM Timed (time timestamp) TIME time;
        CREATE INPUT STREAM Odd (status string);
        """
        local, far = "http = 'http://127.0.0.1:1/hunter2x'\n", "http = 'http://broker.example/"
        for keys, text in [
            (local + "max_age = 0", "max_age = false"),
            (local + "max_age = true", "must be of type interval"),
            (local + "unsent = 'q/Unsent'", "the sink's own project"),
            (local + "unsent = 'p/Out1'", "is not an input"),
            (local + "unsent = 'p/Timed'", "cannot have a TIME clause"),
            (local + "unsent = 'p/Odd'", "has no column 'status'"),
            (local + "replies = 'p/Odd'", "body (status string)"),
            (local + "method = 'GET'", "'method' cannot be"),
            (local + "max_reply = '1GB'", "at most 16 MiB"),
            (local + 'headers.X-Key = "hunter2x\\r\\nX: y"', "has a line end"),
            (local + "headers.'a b' = 'hunter2x'", "not the name of an HTTP header"),
            (local + "headers.content-length = 'hunter2x'", "itself"),
            (local + "headers.Idempotency-Key = 'hunter2x'", "given twice"),
            (far + "'\nheaders.X-Key = 'hunter2x'", "the headers would cross the network in the clear"),
            (far + "?key=hunter2x'", "query would cross the network in the clear"),
            ("http = 'https://me:hunter2x@broker.example/'", "credentials go in a header"),
            ("tcp = '127.0.0.1:1'\nreplies = 'p/Unsent'", "unknown key 'replies'"),
            ("file = 'out.csv'\nmax_age = '1s'", "unknown key 'max_age'"),
        ]:
            output = self.weir("check", self.config(sql, rest=f"[[sinks]]\nstream = 'p/Out1'\n{keys}"), status=2)
            self.assertIn(text, output)
            self.assertNotIn("hunter2x", output)
        self.weir("check", self.config(rest=f"[[sinks]]\nstream = 'p/Out1'\n{far}?key=a'\ntls_elsewhere = true"))
