"""Measures a cluster of three NATS servers and two daemons on loopback. Run it through `./dev bench cluster`."""

import contextlib
import http.client
import pathlib
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator

from harness import Daemon, take
from members import SYMBOLS, ClusterCase, post_until_stored, trades

ROUNDS = 3
HEADER = "time,symbol,price,size\n"
BARS = """
CREATE INPUT STREAM Trades (time timestamp, symbol string, price double, size long) TIME time;
CREATE OUTPUT STREAM Bars AS SELECT symbol, max(price) AS high, sum(size) AS volume FROM Trades GROUP BY symbol, TUMBLE(1 MINUTE);
CREATE OUTPUT STREAM Probes AS SELECT symbol FROM Trades WHERE size = 0;
"""


class Cluster(ClusterCase):
    """The cluster under measurement: three NATS servers and two daemons, with the default cluster settings."""

    def begin(self) -> None:
        self.start_nats(3)
        self.a, self.b = (self.member(name, BARS, cluster="") for name in "ab")
        self.await_shares(self.a, a=2, b=2)
        self.probes = self.a.subscribe("p/Probes")

    def probe(self) -> None:
        """Waits until a new row has passed through every partition."""
        body = HEADER + "".join(f"2023-11-15,{symbol},1,0\n" for symbol in SYMBOLS)
        post_until_stored(lambda: [self.a], "p/Trades", body, str(time.time()))
        take(self.probes, len(SYMBOLS))

    def cpu_seconds(self) -> tuple[float, float]:
        """Returns the CPU time used so far by the daemons, and by the NATS servers."""

        def of(process: subprocess.Popen[str]) -> float:
            return sum(map(int, pathlib.Path(f"/proc/{process.pid}/stat").read_text().split()[13:15])) / 100

        return of(self.a.process) + of(self.b.process), sum(of(server.process) for server in self.servers)


@contextlib.contextmanager
def new_cluster() -> Iterator[Cluster]:
    cluster = Cluster()
    cluster.setUp()
    try:
        cluster.begin()
        yield cluster
    finally:
        cluster.doCleanups()


def post_all(daemon: Daemon, bodies: list[bytes]) -> None:
    with contextlib.closing(http.client.HTTPConnection(daemon.address)) as connection:
        for body in bodies:
            connection.request("POST", "/v1/streams/p/Trades", body, {"Content-Type": "text/csv"})
            response = connection.getresponse()
            assert response.status == 200, response.read()
            response.read()


def measure_rate(cluster: Cluster, lines: list[str], batch: int) -> list[float]:
    client = cluster.live_client()
    bodies = [(HEADER + "".join(lines[at : at + batch])).encode() for at in range(0, len(lines), batch)]
    before, cpu_before = client.state("weir~p~in"), cluster.cpu_seconds()
    began = time.monotonic()
    post_all(cluster.a, bodies)
    cluster.probe()
    seconds = time.monotonic() - began
    after, cpu_after = client.state("weir~p~in"), cluster.cpu_seconds()
    messages, size = after["messages"] - before["messages"], after["bytes"] - before["bytes"]

    shape = [len(bodies), round(messages / len(bodies)), size // messages]
    stored = client.state("bare")["messages"]
    bare = float(subprocess.check_output([sys.argv[1], cluster.servers[0].url, "bare", *map(str, shape)]))
    assert client.state("bare")["messages"] == stored + shape[0] * shape[1]
    cpu = [1e9 * (end - start) / len(lines) for start, end in zip(cpu_before, cpu_after, strict=True)]
    return [len(lines) / seconds / 1e6, len(lines) / bare / 1e6, bare / seconds, size / len(lines), *cpu]


def measure_rates() -> None:
    lines = trades(1_000_000)
    print("rows in a POST   M rows/s  bare libnats   ratio  bytes a row  CPU ns a row: daemons  NATS")
    with new_cluster() as cluster:
        cluster.live_client().add_stream("bare", "bare", 3)
        for batch in (100, 1_000, 10_000, 100_000):
            rounds = [measure_rate(cluster, lines[: 500 * batch], batch) for _ in range(ROUNDS)]
            figures = map(statistics.median, zip(*rounds, strict=True))
            print("{:14,}{:11.2f}{:14.2f}{:8.2f}{:13.1f}{:23.0f}{:6.0f}".format(batch, *figures))


def kill_leader_of_input(cluster: Cluster) -> None:
    leader = cluster.live_client().api("STREAM.INFO.weir~p~in")["cluster"]["leader"]
    next(server for server in cluster.servers if server.name == leader).kill()


def measure_failover() -> None:
    failures: dict[str, Callable[[Cluster], object]] = {
        "a daemon is stopped": lambda cluster: cluster.b.stop(),
        "a daemon is killed": lambda cluster: cluster.b.kill(),
        "the input's NATS leader is killed": kill_leader_of_input,
    }
    body = (HEADER + "".join(trades(200_000))).encode()
    print(f"\n{'seconds until every partition gives rows':44}median   worst")
    for name, failure in failures.items():
        times = []
        for _ in range(ROUNDS):
            with new_cluster() as cluster:
                post_all(cluster.a, [body])
                cluster.probe()
                start = time.monotonic()
                failure(cluster)
                cluster.probe()
                times.append(time.monotonic() - start)
        print(f"{name:44}{statistics.median(times):6.1f}{max(times):8.1f}")


measure_rates()
measure_failover()
