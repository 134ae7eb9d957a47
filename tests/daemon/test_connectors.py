"""Sources and sinks over TCP, WebSockets and followed files."""

import asyncio
import json
import os
import signal
import ssl
import subprocess

import websockets
from harness import TIMEOUT, WEIR, Case, numbers, take, take_numbers, wait_for


def source(keys):
    return f"[[sources]]\nstream = 'p/In1'\n{keys}\n"


def sink(keys):
    return f"[[sinks]]\nstream = 'p/Out1'\n{keys}\n"


class Connectors(Case):
    def test_a_tcp_source_waits_for_its_server_and_connects_again(self):
        server, port = self.reserve_port()
        daemon = self.serve(rest=source(f"tcp = '127.0.0.1:{port}'"))
        rows, rejects = daemon.subscribe("p/Out1"), daemon.subscribe("p/In1.REJECT")
        daemon.wait_for_log("cannot connect: Connection refused; trying again")
        server.listen()
        for text in [b"n\n1\n2", b"note,n\nx,3\n"]:
            with server.accept()[0] as feed:
                feed.sendall(text)
        self.assertEqual(take_numbers(rows, 2), [1, 3])
        self.assertIn("breaks off", take(rejects, 1)[0]["errorMessage"])
        self.assertIn("connected again", daemon.log())

    def test_a_tcp_sink_keeps_rows_while_it_has_no_connection_and_drains_at_the_end(self):
        server, port = self.reserve_port()
        daemon = self.serve(rest=sink(f"tcp = '127.0.0.1:{port}'\nmax_age = false"))
        daemon.post("p/In1", numbers([1]))
        server.listen()
        with server.accept()[0] as first, first.makefile() as lines:
            self.assertEqual([lines.readline(), lines.readline()], ["n,note\n", "1,\n"])
        daemon.wait_for_log("the connection has ended")
        daemon.post("p/In1", numbers(range(100_000)))
        with server.accept()[0] as second, second.makefile() as lines:
            daemon.process.send_signal(signal.SIGTERM)
            daemon.wait_for_log("stopping")
            self.assertEqual(lines.readline(), "n,note\n")
            second.sendall(b"ok\n")
            self.assertEqual(lines.read(), "".join(f"{n},\n" for n in range(100_000)))
        self.assertEqual(daemon.process.wait(), 0)
        self.assertNotIn("gap", daemon.log())

    def test_web_sockets_with_tls_send_their_opening_message_on_each_connection(self):
        self.certificate("feed")
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(self.folder / "feed.pem", self.folder / "feed.key")
        holder, port = self.reserve_port()
        url = f"wss://127.0.0.1:{port}"
        keys = "tls_ca = 'feed.pem'\nsend = 'hello'"
        daemon = self.serve(rest=source(f"websocket = '{url}/in?key=private'\n{keys}") + sink(f"websocket = '{url}/out'\n{keys}"))

        async def exchange():
            heard, feeds = asyncio.Queue(), []

            async def serve(client):
                self.assertEqual(await client.recv(), "hello")
                if client.path == "/in?key=private":
                    feeds.append(client)
                    await client.send(json.dumps({"n": len(feeds), "note": "x"}))
                else:
                    async for message in client:
                        heard.put_nowait(json.loads(message)["n"])

            async with websockets.serve(serve, sock=holder, ssl=tls):
                rows = [await asyncio.wait_for(heard.get(), TIMEOUT) for _ in range(2)]
                await asyncio.to_thread(daemon.stop)
                return rows

        self.assertEqual(asyncio.run(exchange()), [1, 2])
        self.assertNotIn("private", daemon.log())

    def test_a_followed_file_survives_both_kinds_of_rotation(self):
        daemon = self.serve(rest=source("file = 'feed.csv'\nfollow = true"))
        rows = daemon.subscribe("p/Out1")
        path = self.folder / "feed.csv"
        with path.open("w", buffering=1) as first:
            first.write("n\n1\n2")
            self.assertEqual(take_numbers(rows, 1), [1])
            path.rename(self.folder / "feed.csv.1")
            path.touch()
            first.write("0\n3\n")
        path.write_text("note,n\nx,4\n")
        self.assertEqual(take_numbers(rows, 3), [20, 3, 4])
        path.write_text(numbers(range(5, 50)))
        self.assertEqual(take_numbers(rows, 45), list(range(5, 50)))
        path.write_text("no header\n")
        daemon.wait_for_log("is skipped")
        path.write_text(numbers([50]))
        self.assertEqual(take_numbers(rows, 1), [50])

    def test_a_sink_that_fails_shows_in_the_health_and_the_status(self):
        daemon = self.serve(rest=sink("file = '/dev/full'\nformat = 'jsonl'"))
        daemon.post("p/In1", numbers([1]))
        wait_for(lambda: daemon.open("HEAD", "/healthz").status == 503)
        self.assertIn("cannot write /dev/full", self.weir("status", daemon.uri))
        daemon.stop(status=2)

    def test_a_project_under_backpressure_from_its_sink_can_be_read_and_undeployed(self):
        os.mkfifo(self.folder / "out.csv")
        with os.fdopen(os.open(self.folder / "out.csv", os.O_RDONLY | os.O_NONBLOCK)):
            daemon = self.serve(rest=sink("file = 'out.csv'"))
            self.write("rows.csv", numbers(range(500_000)))
            sender = self.start([WEIR, "send", f"{daemon.uri}/p/In1", "rows.csv"], stderr=subprocess.DEVNULL)
            wait_for(lambda: daemon.metric('weir_rows_total{project="p",stream="Out1"') > 15_000)
            daemon.subscribe("p/Out1")
            self.weir("undeploy", f"{daemon.uri}/p")
            self.assertEqual(sender.wait(), 2)
        daemon.stop(status=2)

    def test_run_refuses_live_sources_and_check_reports_bad_source_settings(self):
        _, port = self.reserve_port()
        for command, keys, text in [
            ("run", f"tcp = '127.0.0.1:{port}'", "use weir serve"),
            ("run", "file = 'a.csv'\nfollow = true", "use weir serve"),
            ("check", "file = 'a.csv.gz'\nfollow = true", "only a plain file"),
            ("check", "tcp = 'localhost'", "write HOST:PORT"),
            ("check", "tcp = 'localhost:99999'", "write HOST:PORT"),
            ("check", "websocket = 'http://localhost/'", "ws://HOST/PATH"),
            ("check", "websocket = 'ws://localhost/'\ntls_ca = 'a.pem'", "has no TLS"),
        ]:
            self.assertIn(text, self.weir(command, self.config(rest=source(keys)), status=2))
