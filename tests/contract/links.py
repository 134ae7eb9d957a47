"""Each kind of source, sink and store, with its peer, behind one interface. A new connector adds a class here."""

import functools
import json
import subprocess

from harness import RELAY, wait_for
from nats import lone_server
from peers import HttpServer, Proxy, TcpServer, WebSocketServer


def json_lines(numbers, note=""):
    return "".join(json.dumps({"n": n, "note": note}) + "\n" for n in numbers)


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def numbers_in(path):
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [json.loads(line)["n"] for line in lines]


class Link:
    """One project, which reads the file NAME.in.jsonl and writes NAME.out.jsonl. A subclass replaces one of the two.

    `password` is "right" unless the peer is to refuse Weir.
    """

    sql = RELAY
    project_keys = ""
    # Whether each row arrives exactly once through kills and outages. Otherwise rows may be lost, but never repeated.
    is_exact = True
    # Part of the reason that the status gives for a wrong password, if the peer has passwords.
    refusal = None
    proxy = None

    def __init__(self, case, password):
        self.case, self.password, self.name = case, password, type(self).__name__
        self.input, self.output = case.write(f"{self.name}.in.jsonl", ""), case.folder / f"{self.name}.out.jsonl"
        self.source = self.section("source", f"file = '{self.input}'\nfollow = true")
        self.sink = self.section("sink", f"file = '{self.output}'")
        self.start_peer()

    def start_peer(self):
        pass

    def section(self, kind, keys):
        return f"[[{kind}s]]\nstream = '{self.name}/{'In1' if kind == 'source' else 'Out1'}'\n{keys}\n"

    def address_of(self, port):
        self.proxy = Proxy(self.case.network, port)
        return f"127.0.0.1:{self.proxy.port}"

    def config(self):
        self.case.write(f"{self.name}.sql", self.sql)
        return f"[projects.{self.name}]\nmodule = '{self.name}.sql'\n{self.project_keys}\n{self.source}{self.sink}"

    def is_connected(self):
        """Whether a connection that Weir has made has reached the peer."""
        return True

    def send(self, numbers, note=""):
        append(self.input, json_lines(numbers, note))

    def received(self):
        return numbers_in(self.output)


class FollowedFileToFile(Link):
    pass


class Tcp(Link):
    is_exact = False

    def start_peer(self):
        self.server = TcpServer(self.case.network)
        setattr(self, self.kind, self.section(self.kind, f"tcp = '{self.address_of(self.server.port)}'\nformat = 'jsonl'"))

    def is_connected(self):
        return len(self.server.writers) == len(self.proxy.writers) > 0


class WebSocket(Link):
    is_exact = False
    refusal = "403"

    def start_peer(self):
        self.server = WebSocketServer(self.case.network)
        url = f"ws://{self.address_of(self.server.port)}/{self.password}"
        setattr(self, self.kind, self.section(self.kind, f"websocket = '{url}'"))


class SocketSource:
    kind = "source"

    def send(self, numbers, note=""):
        self.case.network.run(self.server.broadcast, json_lines(numbers, note))


class SocketSink:
    kind = "sink"

    def start_peer(self):
        super().start_peer()
        self.sink += "max_age = false\n"

    def received(self):
        return list(self.server.numbers)


class TcpSource(SocketSource, Tcp):
    pass


class TcpSink(SocketSink, Tcp):
    pass


class WebSocketSource(SocketSource, WebSocket):
    pass


class WebSocketSink(SocketSink, WebSocket):
    pass


class Http(Link):
    def start_peer(self):
        self.server = HttpServer(self.case.network)
        self.sink = self.section("sink", f"http = 'http://{self.address_of(self.server.port)}/'\ntimeout = '1 hour'")


class HttpSink(SocketSink, Http):
    pass


class Nats(Link):
    refusal = "Authorization Violation"

    def start_peer(self):
        if not hasattr(self.case, "nats"):
            self.case.nats = lone_server(self.case, "authorization { token: right }")
        self.client = self.case.nats.client(auth_token="right")
        self.client.add_stream(self.name, self.name)
        keys = f"nats = 'nats://{self.address_of(self.case.nats.port)}'\nsubject = '{self.name}'\ntoken = '{self.password}'"
        setattr(self, self.kind, self.section(self.kind, keys))


class NatsSource(Nats):
    kind = "source"

    def send(self, numbers, note=""):
        for start in range(0, len(numbers), 5):
            self.client.publish(self.name, json_lines(numbers[start : start + 5], note))


class NatsSink(Nats):
    kind = "sink"

    @functools.cache  # noqa: B019
    def stored(self, count):
        return [json.loads(line)["n"] for _, body in self.client.messages(self.name) for line in body.splitlines()][:count]

    def received(self):
        return self.stored(self.client.state(self.name)["messages"])


class Binding(Link):
    """The other daemon has the file that the binding replaces."""

    refusal = "token"

    def start_peer(self):
        far_end = getattr(self, self.kind).replace(f"'{self.name}/", "'p/")
        far = self.case.serve(server="token = 'right'", rest=far_end, storage="")
        address = self.address_of(far.port)
        near, remote = ("In1", "Out1") if self.kind == "source" else ("Out1", "In1")
        self.project_keys = f"bindings.{near} = 'weir://{address}/p/{remote}'"
        setattr(self, self.kind, f"[peers.'{address}']\ntoken = '{self.password}'\n")


class InputBinding(Binding):
    kind = "source"


class OutputBinding(Binding):
    kind = "sink"


class RedisStore(Link):
    kind = "store"
    refusal = "WRONGPASS"
    sql = """
    CREATE INPUT STREAM In1 (n long, note string);
    CREATE TABLE Seen (n long KEY, times long) STORE shared;
    INSERT INTO Seen SELECT n, 1 FROM In1 ON CONFLICT DO UPDATE SET times = times + 1;
    CREATE OUTPUT STREAM Out1 AS SELECT new.n FROM CHANGES(Seen);
    """

    def start_peer(self):
        port, log = self.case.reserve_port()[1], self.case.write("redis.log", "")
        options = f"--bind 127.0.0.1 --port {port} --requirepass right --appendonly yes --logfile {log}"
        self.case.start(["redis-server", *options.split()], stdout=subprocess.DEVNULL)
        wait_for(lambda: "Ready to accept" in log.read_text())
        self.sink += f"[stores.shared]\nredis = 'redis://{self.address_of(port)}'\npassword = '{self.password}'\n"


REMOTE_SOURCES = [TcpSource, WebSocketSource, NatsSource, InputBinding]
REMOTE_SINKS = [TcpSink, WebSocketSink, HttpSink, NatsSink, OutputBinding, RedisStore]
REMOTE = REMOTE_SOURCES + REMOTE_SINKS
ALL = [FollowedFileToFile, *REMOTE]
