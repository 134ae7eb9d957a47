"""`weir send` retries, and no row runs twice."""

import re
import subprocess

from harness import TIMEOUT, WEIR, Case, numbers, wait_for

SUMS = """
CREATE INPUT STREAM In1 (n long);
CREATE TABLE Seen (n long KEY);
INSERT INTO Seen SELECT n FROM In1;
"""
# A few rows that exceed the 64 MiB of piped input that `weir send` buffers for a retry.
LARGE = "n,padding\n" + "".join(f"{n},{'x' * 2**20}\n" for n in range(70))


def rows_run(daemon):
    return daemon.metric('weir_rows_total{project="p",stream="In1"')


def read_request(connection):
    """Reads one chunked request, and returns its raw bytes."""
    request = bytearray()
    while not request.endswith(b"\r\n0\r\n\r\n"):
        piece = connection.recv(2**20)
        assert piece, "the request is cut short"
        request += piece
    return bytes(request)


def answer(connection, status, body):
    connection.sendall(f"HTTP/1.1 {status} X\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())


class Send(Case):
    def start_send(self, port, *arguments, **options):
        command = [WEIR, "send", f"weir://127.0.0.1:{port}/p/In1", *arguments]
        return self.start(command, stderr=subprocess.PIPE, **options)

    def finish(self, sender, status):
        said = sender.communicate(timeout=TIMEOUT)[1]
        self.assertEqual(sender.returncode, status, said)
        return said

    def listen(self):
        listener, port = self.reserve_port()
        listener.listen()
        return listener, port

    def test_failed_rows_are_named_and_give_status_1_also_when_repeated(self):
        daemon = self.serve(SUMS, storage="")
        self.write("rows.csv", numbers([1, 1, 2]))
        command = ["send", f"{daemon.uri}/p/In1", "rows.csv", "--idempotency-key", "k"]
        said = self.weir(*command, status=1)
        self.assertRegex(said, r"rows.csv, row 2: \S*\.sql:4: .*duplicate")
        self.assertIn("2 rows accepted; 1 failed\n", said)
        self.assertIn("2 rows accepted; 1 failed; 3 had come before", self.weir(*command, status=1))
        self.assertIn("0 rows accepted; 3 failed\n", self.weir(*command[:3], status=1))

    def test_sending_from_a_pipe_survives_a_crash_of_the_daemon(self):
        _, port = self.reserve_port()
        daemon = self.serve(SUMS, storage="", port=port)
        sender = self.start_send(port, "-", stdin=subprocess.PIPE)
        sender.stdin.write(numbers(range(100)))
        sender.stdin.flush()
        wait_for(lambda: rows_run(daemon) == 100)
        daemon.kill()
        daemon = daemon.again()
        sender.stdin.write("100\n")
        self.assertIn("101 rows accepted", self.finish(sender, 0))
        self.assertEqual(rows_run(daemon), 101)

    def test_each_file_of_a_glob_keeps_its_own_key(self):
        daemon = self.serve(SUMS, storage="")
        for day in (2, 3):
            self.write(f"days/{day}/rows.csv", numbers([day]))
        self.weir("send", f"{daemon.uri}/p/In1", "days/*/rows.csv", "--idempotency-key", "k")
        self.write("days/1/rows.csv", numbers([1]))
        said = self.weir("send", f"{daemon.uri}/p/In1", f"{self.folder}/days/?/*.csv", "--idempotency-key", "k")
        self.assertEqual((said.count("had come before"), rows_run(daemon)), (2, 3))

    def test_send_retries_the_same_request_until_a_permanent_error(self):
        listener, port = self.listen()
        self.write("rows.csv", numbers([1]))
        sender = self.start_send(port, "rows.csv")
        requests = []
        for status in (None, 503, 404):
            with listener.accept()[0] as connection:
                requests.append(read_request(connection))
                if status:
                    answer(connection, status, f'{{"error":"status {status}"}}')
        key = re.search(r"status 404\n.*--idempotency-key (\w+)", self.finish(sender, 2))[1]
        self.assertEqual(requests, requests[:1] * 3)
        self.assertIn(f"Idempotency-Key: {key}\r\n".encode(), requests[0])

    def test_send_gives_up_and_prints_the_idempotency_key(self):
        self.write("rows.csv", numbers([1]))
        sender = self.start_send(self.reserve_port()[1], "rows.csv", "--idempotency-key", "day-1")
        self.assertRegex(self.finish(sender, 2), r"error: cannot connect.*\n.*--idempotency-key day-1\n")

    def test_a_pipe_too_long_to_buffer_is_not_partly_resent(self):
        listener, port = self.listen()
        sender = self.start_send(port, "-", stdin=self.enterContext(self.write("large.csv", LARGE).open()))
        with listener.accept()[0] as connection:
            read_request(connection)
        self.assertRegex(self.finish(sender, 2), r"(?s)cannot be read twice.*--idempotency-key \w+")
        self.assert_no_more_connections(listener)

    def test_a_daemon_with_no_journal_accepts_files_and_pipes_but_no_explicit_key(self):
        daemon = self.serve(SUMS)
        self.write("rows.csv", numbers([-1]))
        command = ["send", f"{daemon.uri}/p/In1"]
        self.assertIn("needs data_dir", self.weir(*command, "rows.csv", "--idempotency-key", "k", status=2))
        self.assertEqual(self.weir(*command, "rows.csv"), "info: 1 row accepted\n")
        self.assertEqual(self.weir(*command, "-", input=LARGE), "info: 70 rows accepted\n")
        self.assertEqual(rows_run(daemon), 71)

    def test_a_request_with_no_key_is_not_sent_twice(self):
        listener, port = self.listen()
        self.write("rows.csv", numbers([1]))
        sender = self.start_send(port, "rows.csv")
        with listener.accept()[0] as connection:
            read_request(connection)
            answer(connection, 400, '{"error":"Idempotency-Key needs data_dir in the daemon\'s config"}')
        with listener.accept()[0] as connection:
            self.assertNotIn(b"Idempotency-Key", read_request(connection))
        self.assertIn("some rows may have run", self.finish(sender, 2))
        self.assert_no_more_connections(listener)

    def assert_no_more_connections(self, listener):
        listener.setblocking(False)
        self.assertRaises(BlockingIOError, listener.accept)
