"""Starts real daemons and servers on loopback, and talks to them with Python's own clients."""

import http.client
import json
import os
import pathlib
import re
import signal
import socket
import subprocess
import tempfile
import time
import unittest

WEIR = os.environ["WEIR"]
# The timeout of every wait, in seconds. It is generous, as it only turns a hang into a failure.
TIMEOUT = 120

RELAY = """
CREATE INPUT STREAM In1 (n long, note string);
CREATE OUTPUT STREAM Out1 AS SELECT * FROM In1;
"""


def wait_for(condition):
    deadline = time.monotonic() + TIMEOUT
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return value


def numbers(values):
    return "n\n" + "".join(f"{n}\n" for n in values)


def sink(stream, file):
    return f"[[sinks]]\nstream = '{stream}'\nfile = '{file}'\n"


def source(stream, file, keys=""):
    return f"[[sources]]\nstream = '{stream}'\nfile = '{file}'\n{keys}\n"


def take(rows, count):
    return [json.loads(rows.readline()) for _ in range(count)]


def take_numbers(rows, count):
    return [row["n"] for row in take(rows, count)]


class Daemon:
    def __init__(self, case, config, flags):
        self.case, self.config = case, config
        self.log_path = config.with_suffix(".log")
        with self.log_path.open("w") as log:
            self.process = case.start([WEIR, "serve", config, *flags], stdout=subprocess.PIPE, stderr=log)
        ready = self.process.stdout.readline()
        assert ready.startswith("listening on "), self.log()
        self.address = ready.split()[-1]
        self.port = int(self.address.split(":")[-1])
        self.uri = f"weir://{self.address}"
        case.addCleanup(lambda: self.process.poll() is None and self.stop())

    def log(self):
        return self.log_path.read_text()

    def wait_for_log(self, text, times=1):
        wait_for(lambda: self.log().count(text) >= times)

    def stop(self, status=0):
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(TIMEOUT) == status, self.log()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def again(self, *flags):
        """Starts a new daemon with the same config, as after a restart."""
        return Daemon(self.case, self.config, flags)

    def open(self, method, path, body=None, **headers):
        connection = http.client.HTTPConnection(self.address, timeout=TIMEOUT)
        self.case.addCleanup(connection.close)
        connection.request(method, path, body, {name.replace("_", "-"): value for name, value in headers.items()})
        try:
            response = connection.getresponse()
        except ConnectionError as error:
            error.add_note(f"The daemon's log ends:\n{self.log()[-8000:]}")
            raise
        self.case.addCleanup(response.close)
        return response

    def ask(self, method, path, body=None, **headers):
        """Sends a request, and returns the response's status and its parsed JSON body."""
        response = self.open(method, path, body, **headers)
        return response.status, json.loads(response.read())

    def post(self, stream, body, content_type="text/csv", **headers):
        status, answer = self.ask("POST", f"/v1/streams/{stream}", body, Content_Type=content_type, **headers)
        assert status == 200, answer
        return answer

    def subscribe(self, stream, **headers):
        response = self.open("GET", f"/v1/streams/{stream}", **headers)
        assert response.status == 200, response.read()
        return response

    def rows(self, method, path, body=None):
        response = self.open(method, path, body)
        assert response.status == 200, response.read()
        return [json.loads(line) for line in response]

    def metric(self, name):
        """Returns the sum of the /metrics samples that start with `name`, which may include the first labels."""
        page = self.open("GET", "/metrics").read().decode()
        samples = re.findall(rf"^{re.escape(name)}(?:[{{,}}].*)? (\S+)$", page, re.MULTILINE)
        assert samples, page
        return sum(map(float, samples))

    def connect(self):
        connection = socket.create_connection(("127.0.0.1", self.port), TIMEOUT)
        self.case.addCleanup(connection.close)
        return connection


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.daemons = 0

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def read(self, name):
        return (self.folder / name).read_text()

    def start(self, command, **options):
        process = self.enterContext(subprocess.Popen(command, cwd=self.folder, text=True, **options))
        self.addCleanup(process.kill)
        return process

    def config(self, sql=RELAY, project="", server="", rest="", port=0, storage=None):
        """Writes a config with one project, `p`, and returns its path.

        `project`, `server`, `rest` and `storage` are lines of TOML. The daemon has a journal only if `storage` is given.
        """
        self.daemons += 1
        name = f"daemon{self.daemons}"
        self.write(f"{name}.sql", sql)
        top = "data_dir = false\n" if storage is None else f"data_dir = '{name}'\n{storage}\n"
        return self.write(
            f"{name}.toml",
            f"{top}module_path = ['lib']\n[server]\nlisten = '127.0.0.1:{port}'\n{server}\n"
            f"[projects.p]\nmodule = '{name}.sql'\n{project}\n{rest}\n",
        )

    def serve(self, *parts, flags=(), **named_parts):
        return Daemon(self, self.config(*parts, **named_parts), flags)

    def weir(self, *arguments, status=0, **options):
        """Runs `weir`, checks its exit status, and returns its standard output followed by its standard error."""
        done = subprocess.run(
            [WEIR, *arguments], cwd=self.folder, text=True, capture_output=True, timeout=TIMEOUT, check=False, **options
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout + done.stderr

    def reserve_port(self):
        """Returns a socket and its port. The socket is bound but not listening, so a server can take the port later."""
        holder = self.enterContext(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        holder.settimeout(TIMEOUT)
        return holder, holder.getsockname()[1]

    def certificate(self, name, subject="IP:127.0.0.1"):
        """Writes NAME.pem and NAME.key, and returns the [server] settings that use them."""
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test"
        files = f"-addext subjectAltName={subject} -out {name}.pem -keyout {name}.key"
        subprocess.run(f"{command} {files}".split(), cwd=self.folder, check=True, capture_output=True)
        return f"tls_cert = '{name}.pem'\ntls_key = '{name}.key'\n"
