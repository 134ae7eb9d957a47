"""What the nats sources and sinks do when a stream loses messages, or a server has limits or refuses."""

import json
import os
import pathlib
import shutil
import signal
import unittest.mock

from harness import Daemon, numbers, sink, take, wait_for
from members import ClusterCase, health, links

ONE_COLUMN = "CREATE INPUT STREAM In1 (n long);\nCREATE OUTPUT STREAM Out1 AS SELECT * FROM In1;"


class NatsCase(ClusterCase):
    def start_server(self, settings="", jetstream=""):
        self.start_nats(1, settings, jetstream)
        self.server, self.client = self.servers[0], self.live_client()

    def publish(self, subject, *values):
        for n in values:
            self.client.publish(subject, json.dumps({"n": n}))

    def with_stopped_server(self, change):
        self.server.stop()
        change()
        self.server.start()
        self.client = self.live_client()

    def back_up(self):
        self.with_stopped_server(lambda: shutil.copytree(self.folder / "nats", self.folder / "backup"))

    def restore(self):
        def replace_files():
            shutil.rmtree(self.folder / "nats")
            shutil.copytree(self.folder / "backup", self.folder / "nats")

        self.with_stopped_server(replace_files)


class Sources(NatsCase):
    def reader(self, subject="in", keys="", file="out.csv", storage=""):
        rest = self.nats_end("source", "p/In1", subject, keys) + sink("p/Out1", file)
        return self.serve(ONE_COLUMN, rest=rest, storage=storage)

    def await_rows(self, *values, file="out.csv"):
        wait_for(lambda: len(self.read(file)) >= len(numbers(values)) or f"\n{values[-1]}\n" in self.read(file))
        self.assertEqual(self.read(file), numbers(values))

    def await_connection(self, daemon):
        wait_for(lambda: links(daemon, "source")[0]["state"] == "running")

    def test_a_stream_that_is_made_anew_during_a_stop_is_read_from_its_start(self):
        self.start_server()
        self.client.add_stream("in", "in")
        self.publish("in", 1, 2)
        daemon = self.reader()
        self.await_rows(1, 2)
        daemon.stop()
        self.client.api("STREAM.DELETE.in")
        self.client.add_stream("in", "in")
        self.publish("in", 3, 4, 5)
        daemon = daemon.again()
        self.await_rows(1, 2, 3, 4, 5)
        self.assertEqual(daemon.metric("weir_peer_gaps_total"), 1)

    def test_a_stream_that_loses_its_tail_repeats_and_skips_nothing(self):
        self.start_server()
        self.client.add_stream("in", "in")
        self.publish("in", 1, 2, 3)
        self.back_up()
        self.publish("in", 4, 5)
        daemon, rows = self.reader(), [1, 2, 3, 4, 5]
        for later in ([6, 7, 8], [9]):
            self.await_rows(*rows)
            daemon.stop()
            self.restore()
            self.publish("in", *later)
            rows += later
            daemon = daemon.again()
            self.await_rows(*rows)
            self.assertEqual(daemon.metric("weir_peer_gaps_total"), 1)

    def test_messages_are_acknowledged_only_once_the_journal_has_them(self):
        self.start_server()
        for name in ("interest", "workqueue"):
            self.client.add_stream(name, name, retention=name)
            daemon = self.reader(name, file=name)
            self.await_connection(daemon)
            self.publish(name, 1)
            self.await_rows(1, file=name)
            daemon.process.send_signal(signal.SIGSTOP)
            self.publish(name, 2, 3)
            self.client.publish(name, "", "Status: 503\r\n")
            daemon.kill()
            self.publish(name, 4)
            daemon = daemon.again()
            self.await_rows(1, 2, 3, 4, file=name)
            wait_for(lambda name=name: self.client.state(name)["messages"] == 0)
            self.assertEqual(daemon.metric("weir_peer_gaps_total"), 0)

    def test_a_work_queue_passes_each_row_once_through_kills(self):
        self.start_server()
        self.client.add_stream("in", "in", retention="workqueue")
        daemon, count = self.reader(keys="format = 'csv'"), 0
        for _ in range(4):
            self.await_connection(daemon)
            for _ in range(10):
                self.client.publish("in", numbers(range(count, count + 3000)))
                count += 3000
            daemon.kill()
            daemon = daemon.again()
        wait_for(lambda: self.client.state("in")["messages"] == 0)
        daemon.stop()
        self.assertTrue(self.read("out.csv") == numbers(range(count)))

    def test_two_daemons_do_not_share_a_consumer(self):
        self.start_server()
        self.client.add_stream("in", "in", retention="interest")
        self.await_connection(self.reader(storage=None))
        rival = self.reader(file="rival.csv")
        rival.wait_for_log("each source needs a `consumer` of its own")
        rival.stop()
        self.await_connection(self.reader(keys="consumer = 'second'", file="second.csv"))
        self.publish("in", 1, 2)
        self.await_rows(1, 2)
        self.await_rows(1, 2, file="second.csv")

    def test_a_work_queue_is_not_skipped(self):
        self.start_server()
        self.client.add_stream("in", "in", retention="workqueue")
        daemon = self.reader(keys="start = 'new'")
        daemon.wait_for_log("would discard what waits in the work queue")
        self.assertEqual(health(daemon), 503)

    def test_a_deleted_message_is_a_gap_and_another_subject_is_not(self):
        self.start_server()
        self.client.add_stream("in", "in.*")
        self.publish("in.own", 1)
        self.publish("in.other", 0)
        self.publish("in.own", 2)
        daemon = self.reader("in.own")
        self.await_rows(1, 2)
        self.assertEqual(daemon.metric("weir_peer_gaps_total"), 0)
        daemon.stop()
        self.publish("in.own", 3, 4, 5)
        self.client.api("STREAM.MSG.DELETE.in", seq=5)
        daemon = daemon.again()
        self.await_rows(1, 2, 3, 5)
        self.assertEqual(daemon.metric("weir_peer_gaps_total"), 1)

    def test_a_small_pull_limit_and_a_stored_status_do_not_stall(self):
        self.start_server(jetstream="limits { max_request_batch: 2 }")
        self.client.add_stream("in", "in")
        self.publish("in", 1, 2)
        self.client.publish("in", "", "Status: 503\r\n")
        self.publish("in", 3, 4, 5)
        daemon = self.reader()
        self.await_rows(1, 2, 3, 4, 5)
        self.assertEqual((self.client.state("in")["consumer_count"], daemon.metric("weir_peer_gaps_total")), (1, 0))


class Sinks(NatsCase):
    def writer(self, keys="format = 'csv'", **parts):
        return self.serve(rest=self.nats_end("sink", "p/Out1", "out", keys), **parts)

    def sunk(self):
        return [int(line.split(b",")[0]) for _, message in self.client.messages("out") for line in message.splitlines()[1:]]

    def test_a_longer_batch_after_a_restart_loses_and_repeats_nothing_in_a_work_queue(self):
        self.start_server()
        self.client.add_stream("out", "out", retention="workqueue")
        daemon = self.writer(storage="")
        daemon.post("p/In1", numbers([1]))
        wait_for(self.sunk)
        (position,) = (daemon.config.with_suffix("") / "p.project").glob("*.sink")
        before = position.read_bytes()
        self.server.process.send_signal(signal.SIGSTOP)
        daemon.post("p/In1", numbers([2, 3]))
        wait_for(lambda: position.read_bytes() != before)
        daemon.post("p/In1", numbers([4, 5]))
        daemon.kill()
        self.server.process.send_signal(signal.SIGCONT)
        taken = self.sunk()
        self.client.api("STREAM.PURGE.out", seq=3 if 3 in taken else 2)
        daemon.again()
        wait_for(lambda: 5 in self.sunk())
        self.assertEqual(taken + self.sunk(), [1, 2, 3, 4, 5])

    def test_acknowledged_rows_that_the_stream_loses_are_a_gap(self):
        self.start_server()
        self.client.add_stream("out", "out")
        daemon = self.writer(storage="")
        daemon.post("p/In1", numbers([1, 2]))
        wait_for(self.sunk)
        self.back_up()
        daemon.post("p/In1", numbers([3, 4]))
        wait_for(lambda: self.sunk() == [1, 2, 3, 4])
        daemon.stop()
        self.restore()
        daemon = daemon.again()
        wait_for(lambda: daemon.metric("weir_peer_missed_rows_total") == 2)

    def test_messages_fit_the_limits_and_a_row_that_cannot_goes_to_errors(self):
        self.start_server("max_payload: 4096")
        for limit in (-1, 400):
            self.client.add_stream("out", "out", max_msg_size=limit)
            daemon = self.writer()
            errors = daemon.subscribe("p/ERRORS")
            daemon.post("p/In1", "n,note\n" + "".join(f"{n},{'x' * (5000 if n == 70 else 50)}\n" for n in range(200)))
            self.assertIn(f"NATS takes at most {4096 if limit < 0 else limit}", str(take(errors, 1)))
            wait_for(lambda: 199 in self.sunk())
            self.assertEqual(self.sunk(), [n for n in range(200) if n != 70])
            daemon.stop()
            self.client.api("STREAM.DELETE.out")

    def test_a_permission_violation_is_a_failure_until_it_is_mended(self):
        denial = "permissions: { publish: { deny: [out, '$JS.API.CONSUMER.MSG.NEXT.>'] } }"
        users = f"[{{ user: desk, password: x, {denial} }}, {{ user: test, password: x }}]"
        self.start_server(f"authorization {{ users: {users} }}\nno_auth_user: test")
        for name in ("in", "out"):
            self.client.add_stream(name, name)
        keys = "format = 'csv'\nuser = 'desk'\npassword = 'x'"
        daemon = self.serve(rest=self.nats_end("source", "p/In1", "in", keys) + self.nats_end("sink", "p/Out1", "out", keys))
        daemon.post("p/In1", numbers([1]))
        daemon.wait_for_log('Permissions Violation for Publish to "out"')
        daemon.wait_for_log('Permissions Violation for Publish to "$JS.API.CONSUMER.MSG.NEXT')
        self.assertEqual([link["state"] for kind in ("source", "sink") for link in links(daemon, kind)], ["failed"] * 2)
        self.assertEqual(health(daemon), 503)
        self.client.publish("in", numbers([2]))
        self.server.config.write_text(self.server.config.read_text().replace(", " + denial, ""))
        self.with_stopped_server(lambda: None)
        wait_for(lambda: self.sunk() == [1, 2] and health(daemon) == 200)

    def test_a_sink_that_cannot_store_its_position_is_unhealthy(self):
        self.start_server()
        daemon = self.writer(storage="")
        (position,) = (daemon.config.with_suffix("") / "p.project").glob("*.sink")
        position.unlink()
        (position / "in-the-way").mkdir(parents=True)
        self.client.add_stream("out", "out")
        wait_for(lambda: health(daemon) == 503)
        daemon.kill()


class Upgrade(NatsCase):
    def test_the_offsets_of_format_1_still_hold(self):
        shutil.copytree(pathlib.Path(__file__).with_name("format1-nats"), self.folder, dirs_exist_ok=True)
        self.start_server()
        for name in ("in", "out"):
            self.client.add_stream(name, name)
        self.publish("in", 1, 2, 3, 5)
        with unittest.mock.patch.dict(os.environ, NATS_URL=self.server.url):
            Daemon(self, self.folder / "weir.toml", [])
        wait_for(lambda: self.client.state("out")["messages"] >= 2)
        self.assertEqual([json.loads(message)["n"] for _, message in self.client.messages("out")], [4, 5])
