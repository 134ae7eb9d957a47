"""The nats sources and sinks of a project that is not partitioned."""

import json
import os
import unittest.mock

from harness import numbers, take, take_numbers, wait_for
from members import ClusterCase

EVERY_KIND = """
CREATE SCHEMA Kinds (n long NOT NULL, note string, at timestamp, price decimal(8,2), legs (side int, size double)[]);
CREATE INPUT STREAM In1 Kinds;
CREATE INPUT STREAM Back Kinds;
CREATE OUTPUT STREAM Out1 AS SELECT * FROM In1;
"""


class Connectors(ClusterCase):
    def start_with_streams(self, *names):
        self.start_nats()
        self.client = self.live_client()
        for name in names:
            self.client.add_stream(name, name)

    def sunk_numbers(self):
        return [json.loads(line)["n"] for _, message in self.client.messages("out") for line in message.splitlines()]

    def relay(self, source_keys="", sink_keys="", **parts):
        return self.serve(
            rest=self.nats_end("source", "p/In1", "in", source_keys) + self.nats_end("sink", "p/Out1", "out", sink_keys), **parts
        )

    def test_each_format_reads_back_what_it_wrote(self):
        self.start_with_streams("jsonl", "csv", "binary")
        rows = [
            {
                "n": 1,
                "note": 'a,"b"\n',
                "at": "2024-01-02T03:04:05.000000006Z",
                "price": 1.25,
                "legs": [{"side": 1, "size": None}],
            },
            {"n": 2, "note": "", "at": None, "price": None, "legs": None},
        ]
        for kind in ("jsonl", "csv", "binary"):
            keys = f"format = '{kind}'"
            daemon = self.serve(
                EVERY_KIND, rest=self.nats_end("sink", "p/Out1", kind, keys) + self.nats_end("source", "p/Back", kind, keys)
            )
            back = daemon.subscribe("p/Back")
            daemon.post("p/In1", "".join(json.dumps(row) + "\n" for row in rows), "application/x-ndjson")
            self.assertEqual(take(back, 2), rows)
            self.assertEqual(self.client.state(kind)["messages"], 2 if kind == "jsonl" else 1)

    def test_a_bad_message_is_rejected_and_affects_no_other(self):
        self.start_with_streams("in", "out")
        for keys, messages, bad in [
            ("", ['{"n": {"a": 1}', b"\xff\xfe\x00", '{\n  "n": 1\n}', '{"n": "x"}', "", '{"n": 2}\n{"n": 3}'], 3),
            ("format = 'csv'", ['n\n"1', "n\n1", "other\n7", "\ufeffnote;n\r\n;2\r\n;3"], 2),
            ("format = 'binary'", ["n\n1", b"WEIR\x01\x09"], 2),
        ]:
            daemon = self.relay(f"{keys}\nstart = 'new'")
            rows, rejects = daemon.subscribe("p/In1"), daemon.subscribe("p/In1.REJECT")
            wait_for(lambda daemon=daemon: daemon.metric("weir_peer_connected") == 2)
            for message in messages:
                self.client.publish("in", message)
            self.assertEqual([row["errorCode"] for row in take(rejects, bad)], ["2"] * bad)
            if "binary" not in keys:
                self.assertEqual(take_numbers(rows, 3), [1, 2, 3])
            daemon.stop()
            self.assertEqual(rejects.read(), b"")

    def test_with_a_journal_each_row_passes_once_through_kills(self):
        self.start_with_streams("in", "out")
        daemon = self.relay("format = 'csv'", "batch = 700", storage="checkpoint_size = '100KiB'")
        count = 0
        for _ in range(6):
            for _ in range(5):
                self.client.publish("in", numbers(range(count, count + 3000)))
                count += 3000
            daemon.kill()
            daemon = daemon.again()
        wait_for(lambda: len(self.sunk_numbers()) >= count)
        self.assertTrue(self.sunk_numbers() == list(range(count)))

        # With a journal, the sink keeps its offset even if the JetStream stream is purged.
        daemon.stop()
        self.client.api("STREAM.PURGE.out")
        self.client.publish("in", numbers([count]))
        daemon.again()
        self.assertEqual(wait_for(self.sunk_numbers), [count])

    def test_a_source_and_a_sink_survive_a_server_restart(self):
        self.start_with_streams("in", "out")
        daemon = self.relay()
        self.client.publish("in", '{"n": 1}')
        wait_for(self.sunk_numbers)
        self.servers[0].kill()
        daemon.post("p/In1", numbers([2]))
        wait_for(lambda: daemon.metric("weir_peer_connected") == 0)
        self.servers[0].start()
        self.client = self.live_client()
        self.client.publish("in", '{"n": 3}')
        wait_for(lambda: len(self.sunk_numbers()) >= 3)
        self.assertEqual(self.sunk_numbers(), [1, 2, 3])

    def test_messages_that_are_trimmed_unread_are_a_gap(self):
        self.start_with_streams("in", "out")
        daemon = self.relay(storage="")
        self.client.publish("in", '{"n": 1}')
        wait_for(self.sunk_numbers)
        daemon.stop()
        self.client.publish("in", '{"n": 2}')
        self.client.api("STREAM.PURGE.in")
        self.client.publish("in", '{"n": 3}')
        daemon.again().wait_for_log("there is a gap: the stream in no longer has all its messages")
        wait_for(lambda: self.sunk_numbers() == [1, 3])

    def test_a_recreated_stream_is_read_from_its_start(self):
        self.start_with_streams("in", "out")
        daemon, sent = self.relay(), []
        for count in (3, 5, 1):
            for n in range(len(sent), len(sent) + count):
                self.client.publish("in", json.dumps({"n": n}))
                sent.append(n)
            wait_for(lambda: len(self.sunk_numbers()) >= len(sent))
            self.client.api("STREAM.DELETE.in")
            self.client.add_stream("in", "in")
        self.assertEqual(self.sunk_numbers(), sent)
        daemon.wait_for_log("the stream has been made anew", 3)

    def test_with_a_journal_a_stop_says_that_rows_are_left_for_the_next_start(self):
        self.start_with_streams("in")
        daemon = self.relay(storage="")
        daemon.post("p/In1", numbers([1, 2]))
        daemon.stop(status=2)
        self.client.add_stream("out", "out")
        daemon.again()
        wait_for(lambda: self.sunk_numbers() == [1, 2])

    def test_rows_after_a_truncated_journal_are_not_dropped_as_duplicates(self):
        self.start_with_streams("in", "out")
        daemon = self.relay(storage="")
        segment = daemon.config.with_suffix("") / "p.project/0000000001.journal"
        daemon.post("p/In1", numbers([1]))
        kept = segment.read_bytes()
        daemon.post("p/In1", numbers([2, 3]))
        wait_for(lambda: self.sunk_numbers() == [1, 2, 3])
        daemon.kill()
        segment.write_bytes(kept)
        daemon = daemon.again("--accept-loss")
        daemon.post("p/In1", numbers([4]))
        wait_for(lambda: self.sunk_numbers() == [1, 2, 3, 4])
        daemon.kill()
        daemon.again().post("p/In1", numbers([5]))
        wait_for(lambda: self.sunk_numbers() == [1, 2, 3, 4, 5])

    def test_a_sink_waits_for_a_missing_stream_and_counts_its_unsent_rows(self):
        self.start_with_streams("in")
        daemon = self.relay()
        daemon.wait_for_log("no stream of JetStream stores the subject out")
        daemon.post("p/In1", numbers([1, 2]))
        daemon.stop(status=2)
        self.assertIn("2 rows could not be sent", daemon.log())

    def test_tls_and_credentials(self):
        self.certificate("nats", "DNS:localhost")
        self.certificate("other", "DNS:localhost")
        self.start_nats(1, "tls { cert_file: nats.pem, key_file: nats.key }\nauthorization { user: desk, password: secret }")
        self.client = self.servers[0].client(tls=True, user="desk", **{"pass": "secret"})
        self.client.add_stream("out", "out")

        def sink_with(keys, host="localhost"):
            self.urls = f"'tls://{host}:{self.servers[0].port}'"
            return self.serve(rest=self.nats_end("sink", "p/Out1", "out", f"user = 'desk'\n{keys}"))

        sink_with("password = 'wrong'\ntls_ca = 'nats.pem'").wait_for_log("Authorization Violation")
        with unittest.mock.patch.dict(os.environ, SSL_CERT_FILE=str(self.folder / "nats.pem")):
            sink_with("password = 'secret'").wait_for_log("(Out1): connected")
            sink_with("password = 'secret'\ntls_ca = 'other.pem'").wait_for_log("cannot connect to tls://localhost")
        sink_with("password = 'secret'\ntls_ca = 'nats.pem'", "127.0.0.1").wait_for_log("cannot connect to tls://127.0.0.1")
        daemon = sink_with("password = 'secret'\ntls_ca = 'nats.pem'")
        daemon.post("p/In1", numbers([1]))
        self.assertEqual(wait_for(self.sunk_numbers), [1])
        self.assertNotIn("secret", daemon.log() + self.weir("status", daemon.uri))
