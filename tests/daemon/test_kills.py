"""Kills two daemons under load at random moments. WEIR_KILLS sets the number of kills, and WEIR_SEED the random seed."""

import concurrent.futures
import contextlib
import http.client
import itertools
import os
import random
import threading
import time

from harness import TIMEOUT, Case, numbers, sink, source, wait_for
from redis_harness import Redis

KILLS = int(os.environ.get("WEIR_KILLS", "8"))
SEED = int(os.environ.get("WEIR_SEED", "1"))
CLIENTS = 3
ROWS_IN_POST = 200
TALLY = "CREATE TABLE Tally (k int KEY, n long) STORE shared;"
FIRST = f"""
CREATE INPUT STREAM In1 (n long);
CREATE OUTPUT STREAM Out1 AS SELECT n, count(*) OVER () AS number FROM In1;
CREATE OUTPUT STREAM Pushed AS SELECT * FROM Out1;
{TALLY}
INSERT INTO Tally SELECT 0, 1 FROM In1 WHERE n % 100 = 0 ON CONFLICT DO UPDATE SET n = n + 1;
"""
SECOND = f"""
CREATE INPUT STREAM Pulled (n long, number long);
CREATE INPUT STREAM Pushed (n long, number long);
{TALLY}
INSERT INTO Tally SELECT 0, 1 FROM Pulled WHERE n % 100 = 0 ON CONFLICT DO UPDATE SET n = n + 1;
"""


class Kills(Case):
    def send(self, port, client, is_over):
        """Posts batches until `is_over` is set, retrying each until it is acknowledged. Returns all the rows sent."""
        sent = []
        for first in itertools.count(client * 10**9, ROWS_IN_POST):
            rows = range(first, first + ROWS_IN_POST)
            headers = {"Content-Type": "text/csv", "Idempotency-Key": str(first)}
            while True:
                with (
                    contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, TIMEOUT)) as connection,
                    contextlib.suppress(OSError, http.client.HTTPException),
                ):
                    connection.request("POST", "/v1/streams/p/In1", numbers(rows), headers)
                    with connection.getresponse() as response:
                        self.assertEqual(response.status, 200, response.read())
                    break
                time.sleep(0.01)
            sent += rows
            if is_over.wait(0.01):
                return sent

    def append(self, is_over):
        with (self.folder / "followed.csv").open("a") as file:
            for n in itertools.count(1):
                print(-n, file=file, flush=True)
                if is_over.wait(0.002):
                    return list(range(-n, 0))

    def test_no_acknowledged_row_is_lost_or_duplicated(self):
        Redis(self)
        store = f"[stores.shared]\nredis = 'unix://{self.folder}/redis.sock'\n"
        ports = [self.reserve_port()[1] for _ in range(2)]
        self.write("followed.csv", "n\n")
        self.write("q.sql", "CREATE INPUT STREAM In1 (n long, number long);")
        storage = "checkpoint_size = '50KiB'"
        first = store + source("p/In1", "followed.csv", "follow = true") + sink("p/Out1", "first.csv")
        first += "[projects.q]\nmodule = 'q.sql'\nbindings.In1 = 'weir:/p/Out1'\n" + sink("q/In1", "bound.csv")
        first += sink("p/Tally.CHANGES", "changes.csv")
        second = store + sink("p/Pulled", "pulled.csv") + sink("p/Pushed", "pushed.csv")
        pushes, pulls = f"Pushed = 'weir://127.0.0.1:{ports[1]}/p/Pushed'", f"Pulled = 'weir://127.0.0.1:{ports[0]}/p/Out1'"
        daemons = [
            self.serve(FIRST, f"bindings.{pushes}", rest=first, port=ports[0], storage=storage),
            self.serve(SECOND, f"bindings.{pulls}", rest=second, port=ports[1], storage=storage),
        ]
        daemons[1].wait_for_log("connected")
        rng, is_over = random.Random(SEED), threading.Event()
        with concurrent.futures.ThreadPoolExecutor(CLIENTS + 1) as pool:
            loads = [pool.submit(self.send, ports[0], client, is_over) for client in range(CLIENTS)]
            loads.append(pool.submit(self.append, is_over))
            try:
                for _ in range(KILLS):
                    time.sleep(rng.random() * 0.3)
                    victim = int(rng.random() < 0.3)
                    daemons[victim].kill()
                    daemons[victim] = daemons[victim].again()
            finally:
                is_over.set()
        sent = sorted(n for load in loads for n in load.result())

        copies = ["first.csv", "bound.csv", "pulled.csv", "pushed.csv"]
        wait_for(lambda: all(self.read(name).count("\n") > len(sent) for name in copies))
        tally = [{"k": 0, "n": 2 * sum(n % 100 == 0 for n in sent)}]
        self.assertEqual(daemons[1].rows("GET", "/v1/tables/p/Tally"), tally)
        for daemon in daemons:
            daemon.stop()
        rows = [tuple(map(int, line.split(","))) for line in self.read("first.csv").splitlines()[1:]]
        self.assertTrue(sorted(n for n, _ in rows) == sent)
        self.assertTrue([number for _, number in rows] == list(range(1, len(sent) + 1)))
        for name in copies:
            self.assertTrue(self.read(name) == self.read("first.csv"), name)
        # Also replay the same code through --module, which plays back the store's recorded events by a different code path.
        for flags in ([], ["--module", "p=daemon1.sql"]):
            self.weir("replay", "daemon1.toml", "--out", "p/Tally.CHANGES=again.csv", *flags)
            self.assertTrue(self.read("again.csv") == self.read("changes.csv"), flags)
        print(f"{KILLS} kills, {len(sent)} rows")
