"""Peers for Weir's connectors, on loopback: a proxy that can be cut or paused, and TCP, WebSocket and HTTP servers."""

import asyncio
import collections
import contextlib
import http
import json
import socket
import threading
import time

import websockets
from harness import TIMEOUT


class Network:
    """An event loop on a thread of its own, on which all the peers of a test run."""

    def __init__(self, case):
        self.case, self.loop = case, asyncio.new_event_loop()
        thread = threading.Thread(target=self.loop.run_forever)
        thread.start()
        case.addCleanup(self.loop.close)
        case.addCleanup(thread.join)
        case.addCleanup(self.loop.call_soon_threadsafe, self.loop.stop)
        case.addCleanup(self.run, self.cancel_tasks)

    def run(self, function, *arguments):
        return asyncio.run_coroutine_threadsafe(function(*arguments), self.loop).result(TIMEOUT)

    @staticmethod
    async def cancel_tasks():
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


class Listener:
    """Runs `self.serve` for each connection to a port of its own."""

    def __init__(self, network, tls=None):
        self.network, self.port, self.writers, self.tls = network, network.case.reserve_port()[1], set(), tls
        network.run(self.listen)
        network.case.addCleanup(network.run, self.close)

    async def listen(self):
        self.server = await asyncio.start_server(self.accept, "127.0.0.1", self.port, limit=1 << 20, ssl=self.tls)
        # A small buffer lets a sink notice soon that nothing is being read.
        self.server.sockets[0].setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 16)

    async def accept(self, reader, writer):
        self.writers.add(writer)
        with contextlib.suppress(OSError, EOFError, asyncio.CancelledError):
            await self.serve(reader, writer)
        self.writers.discard(writer)
        writer.close()

    async def close(self):
        self.server.close()
        for writer in self.writers:
            writer.transport.abort()

    def go_down(self):
        self.network.run(self.close)

    def come_up(self):
        self.network.run(self.listen)


class Proxy(Listener):
    """Makes any server seem down or slow."""

    def __init__(self, network, target):
        self.target, self.is_moving = target, asyncio.Event()
        self.is_moving.set()
        super().__init__(network)

    async def serve(self, reader, writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self.target)
        await asyncio.gather(self.copy(reader, far_writer), self.copy(far_reader, writer))

    async def copy(self, reader, writer):
        with contextlib.closing(writer):
            while data := await reader.read(1 << 16):
                await self.is_moving.wait()
                writer.write(data)
                await writer.drain()

    def pause(self):
        self.network.loop.call_soon_threadsafe(self.is_moving.clear)

    def resume(self):
        self.network.loop.call_soon_threadsafe(self.is_moving.set)


class TcpServer(Listener):
    """Sends JSON Lines to whoever is connected, and keeps the numbers in the whole lines that it receives."""

    def __init__(self, network):
        self.numbers = []
        super().__init__(network)

    async def serve(self, reader, _writer):
        while (line := await reader.readline()).endswith(b"\n"):
            self.numbers.append(json.loads(line)["n"])

    async def broadcast(self, text):
        for writer in self.writers:
            if not writer.is_closing():
                writer.write(text.encode())


Request = collections.namedtuple("Request", "line headers body time")


def response(status, body="{}", headers=""):
    body = body if isinstance(body, bytes) else body.encode()
    return f"HTTP/1.1 {status} X\r\n{headers}Content-Length: {len(body)}\r\n\r\n".encode() + body


class HttpServer(Listener):
    """Keeps each request, and gives it the next of `answers`, or else a 200. The answer None is silence, and b"" hangs up."""

    def __init__(self, network, tls=None):
        self.requests, self.answers = [], []
        super().__init__(network, tls)

    @property
    def numbers(self):
        """The rows that a server has which honours idempotency keys."""
        return list({each.headers["idempotency-key"]: json.loads(each.body)["n"] for each in self.requests[:]}.values())

    async def serve(self, reader, writer):
        while True:
            line, *fields = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
            headers = {name.lower(): value for name, value in (field.split(": ", 1) for field in fields)}
            body = await reader.readexactly(int(headers["content-length"]))
            answer = self.answers.pop(0) if self.answers else response(200)
            self.requests.append(Request(line, headers, body.decode(), time.monotonic()))
            if answer == b"":
                return
            writer.write(answer or b"")


class WebSocketServer:
    """Like TcpServer. It refuses a client unless the path is /right."""

    def __init__(self, network):
        self.network, self.numbers = network, []
        holder, self.port = network.case.reserve_port()
        network.run(self.listen, holder.dup())
        network.case.addCleanup(network.run, self.close)

    async def listen(self, holder):
        self.server = await websockets.serve(
            self.serve, sock=holder, process_request=self.check_path, ping_interval=None, close_timeout=0.1
        )

    async def close(self):
        self.server.close()
        await self.server.wait_closed()

    @staticmethod
    async def check_path(path, _headers):
        return None if path == "/right" else (http.HTTPStatus.FORBIDDEN, [], b"")

    async def serve(self, client):
        with contextlib.suppress(websockets.ConnectionClosed):
            async for message in client:
                self.numbers.append(json.loads(message)["n"])

    async def broadcast(self, text):
        websockets.broadcast(self.server.websockets, text)
