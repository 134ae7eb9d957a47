"""Bindings between daemons."""

import asyncio
import json
import socket
import threading

import websockets
from harness import RELAY, Case, numbers, sink, take, take_numbers, wait_for

EVERY_TYPE = """
CREATE INPUT STREAM In1 (time timestamp, n long, b bool, i int, d decimal(30,2), x double, s string, span interval,
                         raw blob, legs (side string, sizes int[])[]) TIME time;
CREATE OUTPUT STREAM Out1 AS SELECT * FROM In1 WHERE n > 0;
CREATE OUTPUT STREAM Days AS SELECT count(*) AS n FROM In1 GROUP BY TUMBLE(1 DAY);
"""
ROW = (
    '{"time":"2024-01-02T00:00:00Z","n":1,"b":true,"i":-2,"d":1234567890123456789012.34,"x":"NaN","s":"é",'
    '"span":1.5,"raw":"AP8=","legs":[{"side":"buy","sizes":[1,null]},null]}\n'
)


class Cable:
    """A TCP proxy to a port. `plug` accepts and forwards one connection, and `pull` cuts it."""

    def __init__(self, case, port):
        self.server, self.port = case.reserve_port()
        self.server.listen()
        self.target, self.ends = port, []
        case.addCleanup(self.pull)

    def plug(self):
        near = self.server.accept()[0]
        far = socket.create_connection(("127.0.0.1", self.target))
        self.ends = [near, far]
        for ends in [(near, far), (far, near)]:
            threading.Thread(target=self.copy, args=ends, daemon=True).start()

    @staticmethod
    def copy(source, target):
        try:
            while data := source.recv(65536):
                target.sendall(data)
        except OSError:
            pass

    def pull(self):
        for end in self.ends:
            end.shutdown(socket.SHUT_RDWR)
            end.close()
        self.ends = []


class Bindings(Case):
    def pair(self, is_input, publisher_sql, subscriber_sql, subscriber_keys=""):
        """Returns a publisher and a subscriber. The one that declares the binding (the subscriber if `is_input`) starts first."""
        _, port = self.reserve_port()
        uri = f"weir://127.0.0.1:{port}/p"
        if is_input:
            subscriber = self.serve(subscriber_sql, f"bindings.In1 = '{uri}/Out1'\n{subscriber_keys}")
            return self.serve(publisher_sql, port=port), subscriber
        publisher = self.serve(publisher_sql, f"bindings.Out1 = '{uri}/In1'")
        return publisher, self.serve(subscriber_sql, subscriber_keys, port=port)

    def test_every_type_and_the_clock_cross_input_and_output_bindings(self):
        for is_input in (True, False):
            publisher, subscriber = self.pair(is_input, EVERY_TYPE, EVERY_TYPE)
            (subscriber if is_input else publisher).wait_for_log("connected")
            rows, days = subscriber.subscribe("p/Out1"), subscriber.subscribe("p/Days")
            publisher.post("p/In1", ROW.encode() + b'{"time": "2024-01-03", "n": 0}', "application/x-ndjson")
            self.assertEqual(rows.readline().decode(), ROW)
            self.assertEqual(take_numbers(days, 1), [1])

    def test_a_refused_binding_logs_the_reason_in_the_daemon_that_declared_it(self):
        for is_input in (True, False):
            for columns, keys, text in [
                ("n long, size long NOT NULL", "", "nothing fills the column 'size'"),
                ("n int, note string", "strict_bindings = true", "column 'n' is long"),
            ]:
                publisher, subscriber = self.pair(
                    is_input,
                    "CREATE INPUT STREAM In1 (n long, note string); CREATE OUTPUT STREAM Out1 AS SELECT * FROM In1;",
                    f"CREATE INPUT STREAM In1 ({columns});",
                    keys,
                )
                (subscriber if is_input else publisher).wait_for_log(f"the binding is refused: {text}")

    def test_a_restarted_publisher_has_its_columns_mapped_again_and_the_gap_is_logged(self):
        sql = "CREATE INPUT STREAM In1 ({}); CREATE OUTPUT STREAM Out1 AS SELECT * FROM In1;"
        publisher, subscriber = self.pair(True, sql.format("n long, extra int"), sql.format("n long NOT NULL, note string"))
        rows, rejects = subscriber.subscribe("p/Out1"), subscriber.subscribe("p/In1.REJECT")
        subscriber.wait_for_log("connected")
        self.assertIn("dropped extra; nulled note", subscriber.log())
        publisher.post("p/In1", "n,extra\n,1\n1,1\n")
        publisher.stop()
        again = self.serve(sql.format("note string, n long"), port=publisher.port)
        subscriber.wait_for_log("there is a gap: the publisher has started again")
        again.post("p/In1", "n,note\n2,x\n")
        self.assertEqual(take(rows, 2), [{"n": 1, "note": None}, {"n": 2, "note": "x"}])
        self.assertEqual(take(rejects, 1)[0]["errorSource"], f"{publisher.uri}/p/Out1")

    def test_a_deploy_that_changes_the_columns_of_a_busy_input_loses_and_repeats_no_row(self):
        sql = "CREATE INPUT STREAM In1 (n long{}); CREATE OUTPUT STREAM Out1 AS SELECT n FROM In1;"
        publisher = self.serve(storage="")
        binding = f"bindings.In1 = '{publisher.uri}/p/Out1'"
        subscriber = self.serve(sql.format(""), binding, storage="", rest=sink("p/Out1", "out.csv"))
        subscriber.wait_for_log("connected")
        body = numbers(range(300_000))
        poster = threading.Thread(target=publisher.post, args=("p/In1", body))
        poster.start()
        wait_for(lambda: len(self.read("out.csv")) > 2)
        for more in [", a int", ", b int", ""]:
            self.assertEqual(subscriber.ask("PUT", "/v1/projects/p", sql.format(more))[0], 200)
        poster.join()
        wait_for(lambda: self.read("out.csv").endswith("299999\n"))
        self.assertTrue(self.read("out.csv") == body)
        self.assertNotIn("gap", subscriber.log())

    def test_a_deploy_retires_a_failed_binding_and_tells_new_statements_of_the_links(self):
        publisher = self.serve()
        subscriber = self.serve(project=f"bindings.In1 = '{publisher.uri}/p/Misspelt'")
        wait_for(lambda: subscriber.open("GET", "/healthz").status == 503)
        states = "CREATE TABLE {0} (peer string KEY, state string); INSERT INTO {0} SELECT peer, state FROM CONNECTIONS"
        states += " ON CONFLICT DO UPDATE SET state = excluded.state;"
        sql, uri = RELAY, f"{publisher.uri}/p/Out1"
        for table in ["First", "Second"]:
            sql += states.format(table)
            deployment = json.dumps({"module": "m.sql", "files": {"m.sql": sql}, "bindings": {"In1": uri}})
            self.assertEqual(
                subscriber.ask("PUT", "/v1/projects/p?no_rebuild=true", deployment, Content_Type="application/json")[0], 200
            )
            wait_for(lambda table=table: {"peer": uri, "state": "running"} in subscriber.rows("GET", f"/v1/tables/p/{table}"))
            self.assertEqual(subscriber.open("GET", "/healthz").status, 200)
            self.assertEqual(len(subscriber.ask("GET", "/v1/projects/p")[1]["connections"]), 1)

    def test_rows_missed_during_a_broken_connection_are_counted(self):
        publisher = self.serve()
        cable = Cable(self, publisher.port)
        subscriber = self.serve(project=f"bindings.In1 = 'weir://127.0.0.1:{cable.port}/p/Out1'")
        rows = subscriber.subscribe("p/Out1")
        for connection, missed in enumerate([0, 7, 0], 1):
            cable.plug()
            subscriber.wait_for_log(": connected", connection)
            publisher.post("p/In1", numbers([connection]))
            self.assertEqual(take_numbers(rows, 1), [connection])
            cable.pull()
            publisher.post("p/In1", numbers(range(missed)))
        self.assertEqual((subscriber.metric("weir_peer_gaps_total"), subscriber.metric("weir_peer_missed_rows_total")), (1, 7))
        self.assertIn("there is a gap: it missed 7 rows", subscriber.log())

    def test_an_output_binding_waits_for_its_subscriber_and_loses_nothing(self):
        _, port = self.reserve_port()
        publisher = self.serve(project=f"bindings.Out1 = 'weir://127.0.0.1:{port}/p/In1'")
        publisher.post("p/In1", numbers(range(1000)))
        subscriber = self.serve(port=port)
        publisher.wait_for_log("connected")
        publisher.post("p/In1", numbers(range(300_000)))
        publisher.stop()
        wait_for(lambda: subscriber.metric('weir_rows_total{project="p",stream="Out1"') == 301_000)
        self.assertNotIn("gap", publisher.log())

    def test_an_output_binding_reconnects_when_its_subscriber_is_redeployed(self):
        publisher, subscriber = self.pair(False, RELAY, RELAY)
        publisher.wait_for_log(": connected")
        self.weir("undeploy", f"{subscriber.uri}/p")
        publisher.wait_for_log("the connection has ended")
        publisher.post("p/In1", numbers(range(100)))
        subscriber.ask("PUT", "/v1/projects/p", RELAY)
        wait_for(lambda: subscriber.metric('weir_rows_total{project="p",stream="Out1"') == 100)

    def test_a_binding_uses_the_token_and_certificate_configured_for_its_peer(self):
        publisher = self.serve(server=self.certificate("own") + "token = 'full'\nread_token = 'look'")
        binding = f"bindings.In1 = 'weirs://{publisher.address}/p/Out1'"
        for keys, text in [
            ("token = 'look'", "not trusted"),
            ("tls_ca = 'own.pem'", "it answered 401: this daemon needs a token"),
            ("tls_ca = 'own.pem'\ntoken = 'look'", ": connected"),
        ]:
            self.serve(project=binding, rest=f"[peers.'{publisher.address}']\n{keys}").wait_for_log(text)

    def test_the_publish_protocol_works_as_documented_and_malformed_messages_are_refused(self):
        daemon = self.serve()
        rows = daemon.subscribe("p/Out1")
        hello = b"\x04test\x00\x00" + b"\x01\x04note\x06"

        async def publish(message, protocol="weir.publish.1"):
            async with websockets.connect(f"ws://{daemon.address}/v1/streams/p/In1", subprotocols=[protocol]) as client:
                await client.send(hello)
                self.assertEqual(await client.recv(), b"\x00")
                await client.send(message)
                return await client.recv()

        self.assertEqual(asyncio.run(publish(b"\x00" + b"\x00\x00\x01\x02hi")), b"\x01")
        self.assertEqual(take(rows, 1), [{"n": None, "note": "hi"}])
        for message, text in [(b"\x00\x00\x00\x01\x09hi", "cut short"), (b"\x00\x00\x00\x01\x01\xff", "not UTF-8")]:
            with self.assertRaisesRegex(websockets.ConnectionClosedError, text):
                asyncio.run(publish(message))
        with self.assertRaisesRegex(websockets.InvalidStatusCode, "400"):
            asyncio.run(publish(b"", "weir.publish.2"))
