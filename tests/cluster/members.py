"""Starts daemons that share partitioned projects."""

import collections
import csv
import http.client
import io
import json
import random

from harness import Case, Daemon, wait_for
from nats import lone_server, three_servers

MARKET = """
CREATE INPUT STREAM Trades (time timestamp, symbol string, price double, size long) TIME time;
CREATE OUTPUT STREAM Running AS
  SELECT symbol, row_number() OVER (PARTITION BY symbol) AS n, avg(price) OVER (PARTITION BY symbol ROWS 9 PRECEDING) AS mean
  FROM Trades;
CREATE OUTPUT STREAM Bars AS
  SELECT symbol, window_start, first(price) AS open, max(price) AS high, sum(size) AS volume
  FROM Trades GROUP BY symbol, TUMBLE(1 SECOND);
"""
TOTALS = """
CREATE INPUT STREAM Fills (symbol string, size long);
CREATE OUTPUT STREAM Totals AS SELECT symbol, sum(size) AS total FROM Fills GROUP BY symbol;
"""
BY_SYMBOL = "partition_by = 'symbol'\npartitions = 4"
SYMBOLS = [f"S{i}" for i in range(16)]


def trades(count):
    """Returns random trades as lines of CSV, ten milliseconds apart."""
    chance = random.Random(1)
    return [
        f"{1_700_000_000_000 + 10 * i},{chance.choice(SYMBOLS)},{chance.randrange(9000, 9999) / 100},{chance.randrange(1, 500)}\n"
        for i in range(count)
    ]


def fills(size=1):
    return "symbol,size\n" + "".join(f"{symbol},{size}\n" for symbol in SYMBOLS)


def by_key(rows):
    keyed = collections.defaultdict(list)
    for row in rows:
        keyed[row["symbol"]].append(row)
    return dict(keyed)


def rows_of_csv(text):
    return list(csv.DictReader(io.StringIO(text)))


def post_until_stored(daemons, stream, body, key):
    """Posts exactly once: retries with the same Idempotency-Key, at any daemon, until one acknowledges all rows."""

    def attempt():
        for daemon in daemons():
            connection = http.client.HTTPConnection(daemon.address, timeout=20)
            try:
                connection.request("POST", f"/v1/streams/{stream}", body, {"Content-Type": "text/csv", "Idempotency-Key": key})
                if connection.getresponse().status == 200:
                    return True
            except (OSError, http.client.HTTPException):
                continue
            finally:
                connection.close()
        return False

    wait_for(attempt)


def health(daemon):
    return daemon.ask("GET", "/healthz")[0]


def links(daemon, kind):
    return [link for link in daemon.ask("GET", "/v1/projects/p")[1]["connections"] if link["kind"] == kind]


class ClusterCase(Case):
    def start_nats(self, count=1, settings="", jetstream=""):
        self.servers = three_servers(self, settings) if count == 3 else [lone_server(self, settings, jetstream)]
        self.urls = json.dumps([server.url for server in self.servers])

    def nats_end(self, kind, stream, subject, keys=""):
        """Returns the TOML of a NATS source or sink."""
        return f"[[{kind}s]]\nstream = '{stream}'\nnats = {self.urls}\nsubject = '{subject}'\n{keys}\n"

    def member_config(self, name, sql=TOTALS, project=BY_SYMBOL, cluster="lease = '1s'", rest=""):
        table = f"[cluster]\nservers = {self.urls}\nreplicas = {len(self.servers)}\ndaemon = '{name}'\n{cluster}\n"
        return self.config(sql, project, rest=table + rest)

    def member(self, *parts, **named_parts):
        return Daemon(self, self.member_config(*parts, **named_parts), ())

    def partitions(self, daemon, project="p"):
        return daemon.ask("GET", f"/v1/projects/{project}")[1]["partitions"]

    def await_shares(self, daemon, **shares):
        """Waits until `daemon` reports that each owner named in `shares` has the given number of partitions."""
        wait_for(lambda: collections.Counter(partition["owner"] for partition in self.partitions(daemon)) == shares)

    def live_client(self):
        return next(server for server in self.servers if server.process.poll() is None).client()
