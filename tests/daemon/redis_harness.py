"""Starts real Redis servers, and daemons that share a table in them."""

import subprocess

from harness import Case, take, wait_for

SQL = """
CREATE INPUT STREAM Fills (symbol string, qty long);
CREATE INPUT STREAM Closes (symbol string);
CREATE TABLE Positions (symbol string KEY, position long) STORE shared;
INSERT INTO Positions SELECT * FROM Fills ON CONFLICT DO UPDATE SET position = position + excluded.position;
DELETE FROM Positions USING Closes c WHERE Positions.symbol = c.symbol;
CREATE OUTPUT STREAM Moves AS SELECT key, old.position AS was, new.position AS has FROM CHANGES(Positions);
"""


def moves(rows, count):
    return [tuple(row.values()) for row in take(rows, count)]


def fills(*symbols):
    return "symbol,qty\n" + "".join(f"{symbol},1\n" for symbol in symbols)


def positions(daemon):
    return {row["symbol"]: row["position"] for row in daemon.rows("GET", "/v1/tables/p/Positions")}


def link(daemon):
    """Returns the status of the daemon's link to its store."""
    (status,) = daemon.ask("GET", "/v1/projects/p")[1]["connections"]
    return status


def health(daemon):
    return daemon.ask("GET", "/healthz")[0]


class Redis:
    """A server with an append-only file, on the socket NAME.sock."""

    def __init__(self, case, *options, name="redis"):
        self.case, self.name = case, name
        self.store = f"[stores.shared]\nredis = 'unix://{case.folder}/{name}.sock'\n"
        self.start(*options)

    def start(self, *options):
        files = ["--unixsocket", f"{self.name}.sock", "--save", "", "--appendonly", "yes", "--appenddirname", self.name]
        self.process = self.case.start(["redis-server", "--port", "0", *files, *options], stdout=subprocess.DEVNULL)
        wait_for(lambda: self.command("PING").startswith(("PONG", "NOAUTH")))

    def kill(self):
        self.process.kill()
        self.process.wait()

    def command(self, *words):
        command = ["redis-cli", "-s", f"{self.name}.sock", *words]
        return subprocess.run(command, cwd=self.case.folder, capture_output=True, text=True, check=False).stdout.strip()


class RedisCase(Case):
    def follow(self, redis, keys=""):
        daemon = self.serve(SQL, rest=redis.store + keys)
        return daemon, daemon.subscribe("p/Moves")

    def refusal(self, store, sql=SQL):
        """Returns what a daemon says when it refuses to start."""
        return self.weir("serve", self.config(sql, rest=store), status=2)
