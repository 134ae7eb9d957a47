"""A WebSocket server on loopback that a test drives step by step."""

import asyncio
import queue
import threading

import websockets
from harness import TIMEOUT


class Peer:
    """The server's end of one connection."""

    def __init__(self, feed, client):
        self.feed, self.client = feed, client

    def send(self, *messages):
        for message in messages:
            self.feed.run(self.client.send(message))

    def receive(self):
        return self.feed.run(self.client.recv())

    def close(self, *code_and_reason):
        self.feed.run(self.client.close(*code_and_reason))


class Feed:
    def __init__(self, case, **options):
        self.peers, self.loop = queue.Queue(), asyncio.new_event_loop()
        self.thread = threading.Thread(target=self.loop.run_forever)
        self.thread.start()

        async def hold(client):
            self.peers.put(Peer(self, client))
            await client.wait_closed()

        async def listen():
            return await websockets.serve(hold, "127.0.0.1", 0, close_timeout=1, **options)

        self.server = self.run(listen())
        self.url = f"ws://127.0.0.1:{self.server.sockets[0].getsockname()[1]}"
        case.addCleanup(self.stop)

    def run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop).result(TIMEOUT)

    def accept(self):
        return self.peers.get(timeout=TIMEOUT)

    def stop(self):
        async def close():
            self.server.close()
            await self.server.wait_closed()

        self.run(close())
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join()
        self.loop.close()
