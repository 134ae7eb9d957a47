"""The limit on clients' file descriptors, malformed request targets, and HEAD requests."""

import re

from harness import Case, numbers, sink, wait_for

TABLE = "CREATE INPUT STREAM In1 (n long); CREATE TABLE T (n long KEY);"


class FileDescriptors(Case):
    def start(self, command, **options):
        return super().start(["prlimit", "--nofile=200", *command], **options)

    def ceiling_of(self, daemon):
        return int(re.search(r"max_connections is lowered from 4,096 to (\d+)", daemon.log())[1])

    def test_a_flood_of_connections_leaves_file_descriptors_for_the_journal(self):
        daemon = self.serve(storage="checkpoint_size = 1", rest=sink("p/Out1", "out.csv"))
        publisher = daemon.connect()
        flood = [daemon.connect() for _ in range(300)]
        # Connections are accepted in order, so the last one closes only after all the others have been handled.
        while flood[-1].recv(4096):
            pass
        for n in range(5):
            body = numbers([n])
            head = f"POST /v1/streams/p/In1 HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n"
            publisher.sendall(f"{head}Content-Type: text/csv\r\n\r\n{body}".encode())
            self.assertIn(b'"accepted":1', publisher.recv(4096))
        self.assertIn(b"under the limit of open files", flood[self.ceiling_of(daemon)].recv(4096))
        for connection in flood:
            connection.close()
        wait_for(lambda: self.is_healthy(daemon))
        self.assertGreater(daemon.metric("weir_checkpoints_total"), 0)

    def is_healthy(self, daemon):
        try:
            return daemon.open("GET", "/healthz").status == 200
        except ConnectionError:
            return False

    def test_more_connectors_lower_the_connection_limit(self):
        sinks = "".join(sink("p/Out1", f"{n}.csv") for n in range(10))
        self.assertLess(self.ceiling_of(self.serve(rest=sinks)), self.ceiling_of(self.serve()))
        self.assertNotIn("lowered", self.serve(server="max_connections = 10").log())

    def test_a_deploy_past_the_open_file_limit_is_refused(self):
        daemon = self.serve(storage="")
        for n in range(100):
            response = daemon.open("PUT", f"/v1/projects/q{n}", TABLE, Connection="close")
            answer = response.read()
            if response.status != 201:
                break
        self.assertEqual(response.status, 503)
        self.assertIn(b"the limit of open files is 200", answer)
        self.assertEqual(daemon.post("q0/In1", numbers([1]))["accepted"], 1)


class Requests(Case):
    def answer_to(self, daemon, method, target, headers=""):
        """Returns the response's header block and its body, read until the daemon closes the connection."""
        connection = daemon.connect()
        request = f"{method} {target} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n{headers}\r\n"
        connection.sendall(request.encode())
        with connection.makefile("rb") as answer:
            return answer.read().split(b"\r\n\r\n", 1)

    def test_a_malformed_target_gets_400(self):
        daemon = self.serve()
        escapes = [start + bad for start in ["/v1/tables/p/", "/healthz?", "/healthz?a="] for bad in ["%zz", "%", "%4"]]
        for target in [*escapes, "*", "healthz", "http://localhost/", "/a#b", "/a b", "/<", "/é", ""]:
            head, body = self.answer_to(daemon, "GET", target)
            self.assertTrue(head.startswith(b"HTTP/1.1 400"), target)
            self.assertIn(b'"error"', body)
        self.assertEqual(self.answer_to(daemon, "HEAD", "/%zz")[1], b"")

    def test_head_has_the_status_and_headers_of_get_and_no_body(self):
        daemon = self.serve(TABLE, storage="", server="token = 't'")
        token = {"Authorization": "Bearer t"}
        daemon.post("p/T", numbers([1, 2]), **token)
        daemon.post("p/In1", numbers([1, 2]), **token)
        for path in [
            "/",
            "/healthz",
            "/v1/projects/p/dataflow",
            "/v1/projects/q",
            "/v1/tables/p/T",
            "/v1/tables/p/T?follow=true",
            "/v1/streams/p/In1",
            "/v1/streams/p/In1?after=0",
            "/v1/streams/p/In1?after=9",
        ]:
            for headers in [{}, token, {**token, "Accept": "text/csv"}]:
                got = daemon.open("GET", path, Connection="close", **headers)
                head, body = self.answer_to(daemon, "HEAD", path, "".join(f"{k}: {v}\r\n" for k, v in headers.items()))
                wanted = [f"HTTP/1.1 {got.status} {got.reason}", *(f"{k}: {v}" for k, v in got.getheaders())]
                self.assertEqual((head.decode().split("\r\n"), body), (wanted, b""), path)
                got.close()
        self.assertEqual(daemon.open("DELETE", "/metrics").getheader("Allow"), "GET, HEAD")

    def test_head_does_not_upgrade_or_stay_subscribed(self):
        daemon = self.serve()
        upgrade = "Upgrade: websocket\r\nSec-WebSocket-Protocol: weir.publish.1\r\n"
        head, body = self.answer_to(daemon, "HEAD", "/v1/streams/p/In1", upgrade)
        self.assertEqual((head[:12], body), (b"HTTP/1.1 200", b""))
        self.assertEqual(daemon.metric("weir_subscribers"), 0)
