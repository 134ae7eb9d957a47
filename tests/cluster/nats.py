"""Starts real NATS servers on loopback, and speaks their protocol without Weir's client."""

import base64
import json
import socket
import ssl
import subprocess

from harness import TIMEOUT, wait_for


class Client:
    def __init__(self, case, port, tls=False, **credentials):
        self.socket = socket.create_connection(("127.0.0.1", port), TIMEOUT)
        with self.socket.makefile("rb") as greeting:
            greeting.readline()
        if tls:
            context = ssl.create_default_context(cafile=case.folder / "nats.pem")
            self.socket = context.wrap_socket(self.socket, server_hostname="localhost")
        case.addCleanup(self.socket.close)
        self.requests = 0
        self.unread = b""
        options = {"verbose": False, "headers": True, "no_responders": True, **credentials}
        self.inbox = f"_INBOX.test{self.socket.getsockname()[1]}"
        self.socket.sendall(f"CONNECT {json.dumps(options)}\r\nSUB {self.inbox}.* 1\r\n".encode())

    def take(self, size=None):
        """Reads `size` bytes, or one line if `size` is None, and discards the CRLF that follows."""
        while len(self.unread) < size + 2 if size is not None else b"\r\n" not in self.unread:
            piece = self.socket.recv(1 << 20)
            assert piece, self.unread
            self.unread += piece
        size = self.unread.index(b"\r\n") if size is None else size
        taken, self.unread = self.unread[:size], self.unread[size + 2 :]
        return taken

    def request(self, subject, body=b"", headers="", timeout=2):
        """Sends a request, and returns the reply's parsed JSON, or None if no reply comes within `timeout` seconds."""
        self.requests += 1
        reply = f"{self.inbox}.{self.requests}"
        head = f"NATS/1.0\r\n{headers}\r\n".encode()
        line = f"HPUB {subject} {reply} {len(head)} {len(head) + len(body)}\r\n"
        self.socket.settimeout(timeout)
        self.socket.sendall(line.encode() + head + body + b"\r\n")
        try:
            while True:
                words = self.take().decode().split()
                if words[0] == "PING":
                    self.socket.sendall(b"PONG\r\n")
                if words[0] in ("MSG", "HMSG") and (answer := self.take(int(words[-1]))) and words[1] == reply:
                    return json.loads(answer) if words[0] == "MSG" else None
        except TimeoutError:
            return None

    def api(self, action, **arguments):
        """Calls the JetStream API, retrying until JetStream is available."""

        def answer():
            given = self.request(f"$JS.API.{action}", json.dumps(arguments).encode() if arguments else b"")
            return given if given and given.get("error", {}).get("code") != 503 else None

        return wait_for(answer)

    def add_stream(self, name, subject, replicas=1, **settings):
        config = {"name": name, "subjects": [subject], "num_replicas": replicas, **settings}
        wait_for(lambda: "error" not in self.api(f"STREAM.CREATE.{name}", **config))

    def publish(self, subject, body, headers=""):
        answer = self.request(subject, body.encode() if isinstance(body, str) else body, headers, TIMEOUT)
        assert answer and "error" not in answer, answer

    def state(self, stream):
        return self.api(f"STREAM.INFO.{stream}")["state"]

    def messages(self, stream):
        """Returns the stream's messages as (subject, bytes) pairs."""
        state = self.state(stream)
        numbers = range(state["first_seq"], state["last_seq"] + 1) if state["messages"] else []
        stored = [self.api(f"STREAM.MSG.GET.{stream}", seq=number)["message"] for number in numbers]
        return [(message["subject"], base64.b64decode(message.get("data", ""))) for message in stored]


class Server:
    def __init__(self, case, name, port, settings, jetstream=""):
        self.case, self.name, self.port = case, name, port
        self.config = case.write(
            f"{name}.conf",
            f"server_name: {name}\nlisten: '127.0.0.1:{port}'\njetstream {{ store_dir: {name}\n{jetstream} }}\n{settings}",
        )
        self.url = f"nats://127.0.0.1:{port}"
        self.start()

    def start(self):
        log = self.case.write(f"{self.name}.log", "")
        self.process = self.case.start(["/usr/sbin/nats-server", "-c", self.config, "-l", log], stderr=subprocess.STDOUT)
        wait_for(lambda: "Server is ready" in log.read_text())

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        """Stops the server in good order, so that its files have all that it has stored."""
        self.process.terminate()
        self.process.wait()

    def client(self, **options):
        return Client(self.case, self.port, **options)


def lone_server(case, settings="", jetstream=""):
    return Server(case, "nats", case.reserve_port()[1], settings, jetstream)


def three_servers(case, settings=""):
    ports = [case.reserve_port()[1] for _ in range(6)]
    routes = ", ".join(f"'nats://127.0.0.1:{port}'" for port in ports[3:])
    return [
        Server(
            case,
            f"nats{i}",
            ports[i],
            f"{settings}\ncluster {{ name: test, listen: '127.0.0.1:{ports[3 + i]}', routes: [{routes}] }}",
        )
        for i in range(3)
    ]
