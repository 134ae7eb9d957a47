"""Limits on the time and memory that a query, a table read or a subscriber's backfill can cost the daemon."""

import http.client
import random
import re

from harness import Case, numbers, take_numbers, wait_for

SQL = """
CREATE INPUT STREAM In1 (time timestamp, n long) TIME time;
CREATE INPUT STREAM Drops (n long);
CREATE TABLE T (n long KEY, s string DEFAULT 'a');
DELETE FROM T USING Drops d WHERE T.n = d.n;
"""
NESTED = "UNNEST(range(200000)) AS u, UNNEST(range(200000 + u)) AS v WHERE v < 0"
ROW = "time,n\n2024-01-01T00:00:00,1\n"
NEXT_DAY = "time,n\n2024-01-02T00:00:00,1\n"

# Each of these queries would take hours over the rows that the tests provide.
ENDLESS_ONCE = [
    "SELECT count(*) FROM T WHERE repeat(s, 2000000) LIKE '%' || repeat(s, 1000000) || 'b'",
    "SELECT translate(repeat(s, 4000000), repeat('b', 4000000), '') FROM T",
    f"SELECT v FROM (SELECT n FROM T), {NESTED}",
    "SELECT a.n FROM (SELECT n FROM T) a, UNNEST(range(200000)) AS u JOIN T b ON b.n + u < 0",
]
ENDLESS_LIVE = [
    f"SELECT count(*) FROM In1, {NESTED}",
    # This query also reads In1: one that only follows the clock may miss the clock's first value, and so have no ticks.
    "SELECT time FROM TICKS(2 MILLISECONDS), UNNEST(range(1000)) AS u WHERE u < 0 UNION ALL SELECT time FROM In1 WHERE n < 0",
    """SELECT * FROM (SELECT u FROM In1, UNNEST(range(900000)) AS u) MATCH_RECOGNIZE (
         MEASURES count(*) AS n AFTER MATCH SKIP TO NEXT ROW PATTERN (A+ B) DEFINE B AS u < FIRST(A.u))""",
]


def peak_mib(daemon):
    with open(f"/proc/{daemon.process.pid}/status") as status:
        return int(re.search(r"VmHWM:\s*(\d+)", status.read())[1]) // 1024


def cpu_ticks(daemon):
    with open(f"/proc/{daemon.process.pid}/stat") as stat:
        return int(stat.read().rsplit(")")[-1].split()[11])


class Readers(Case):
    def start_daemon(self, server="", sql=SQL, rows=0, **parts):
        self.daemon = self.serve(sql, server=server, **parts)
        if rows:
            self.daemon.post("p/T", numbers(range(rows)))

    def once(self, sql):
        return self.daemon.rows("POST", "/v1/query/p", sql)

    def live(self, sql):
        rows = self.daemon.open("POST", "/v1/query/p", sql)
        self.assertEqual(rows.status, 200)
        return rows

    def send(self, sql):
        connection = self.daemon.connect()
        head = f"POST /v1/query/p HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(sql)}\r\n\r\n"
        connection.sendall((head + sql).encode())
        return connection

    def wait_for_queries(self, count):
        wait_for(lambda: self.daemon.metric("weir_queries") == count)

    def last_words(self, rows):
        with self.assertRaises(http.client.IncompleteRead) as cut:
            rows.read()
        return cut.exception.partial.decode()


class Cancellation(Readers):
    def start_endless_queries(self):
        self.start_daemon(rows=1000)
        live = [self.live(sql) for sql in ENDLESS_LIVE]
        once = [self.send(sql) for sql in ENDLESS_ONCE]
        self.daemon.post("p/In1", ROW)
        self.daemon.post("p/In1", NEXT_DAY)
        self.wait_for_queries(len(live + once))
        return live, once

    def test_endless_queries_block_nothing_and_end_with_their_clients(self):
        live, once = self.start_endless_queries()
        self.assertEqual(self.once("SELECT n FROM T WHERE n = 1"), [{"n": 1}])
        self.assertEqual(self.daemon.ask("PUT", "/v1/projects/other", SQL)[0], 201)
        self.wait_for_queries(len(live + once))
        for client in live + once:
            client.close()
        self.wait_for_queries(0)

    def test_endless_queries_end_when_the_daemon_stops(self):
        live, once = self.start_endless_queries()
        self.daemon.stop()
        for connection in once:
            self.assertRegex(connection.makefile().read(), r"(?s)^HTTP/1.1 503.*the daemon is stopping")
        for rows in live:
            self.assertIn("the daemon is stopping", self.last_words(rows))

    def test_a_query_can_be_cancelled_while_it_evaluates_a_constant(self):
        self.start_daemon()
        endless = "repeat('a', 2000000) LIKE '%' || repeat('a', 1000000) || 'b'"
        client = self.send(f"SELECT n FROM T LIMIT if({endless}, 1, 2)")
        self.wait_for_queries(1)
        client.close()
        self.wait_for_queries(0)

    def test_a_backfill_can_be_cancelled_in_the_middle_of_a_row(self):
        sql = """CREATE INPUT STREAM In1 (n long);
                 CREATE OUTPUT STREAM Out1 AS SELECT n FROM In1, UNNEST(range(n)) AS u, UNNEST(range(n + u)) AS v
                   WHERE u + v = 0;"""
        self.start_daemon(sql=sql, storage="")
        # Journal enough work that the stop interrupts the backfill. The inputs are so few that they replay in one batch.
        while cpu_ticks(self.daemon) < 200:
            self.daemon.post("p/In1", numbers([2000]))
        rows = self.daemon.subscribe("p/Out1?after=0")
        self.daemon.stop()
        self.assertEqual(self.last_words(rows), '{"error":"the daemon is stopping"}\n')

    def test_an_uninterruptible_text_search_is_refused_or_takes_linear_time(self):
        self.start_daemon(rows=1)
        found = self.once("SELECT strpos(repeat(s, 8000000) || 'b', repeat(s, 4000000) || 'b') AS at FROM T")
        self.assertEqual(found, [{"at": 4000001}])
        status, answer = self.daemon.ask("POST", "/v1/query/p", "SELECT repeat(s, 2000000) ~ '.*a.{999}b' FROM T")
        self.assertEqual(status, 400)
        self.assertIn("a query's limit", answer["error"])


class MemoryLimit(Readers):
    REFUSAL = "the query needs more than max_query_memory, which is 16 MiB"

    def test_the_limit_applies_to_one_shot_queries(self):
        self.start_daemon("max_query_memory = '16MiB'", rows=400)
        before = peak_mib(self.daemon)
        wide = ", ".join(f"big AS c{i}" for i in range(1000))
        slices = " + ".join(f"len(l[{i}:])" for i in range(1, 500))
        for sql in [
            "SELECT repeat(s, 1000000) FROM T",
            "SELECT length(repeat(s, 250000000)) FROM T",
            "SELECT len(range(15000000 + n)) FROM T",
            "SELECT count(DISTINCT repeat(s, 1000000 + n)) FROM T",
            "SELECT n FROM T ORDER BY repeat(s, 1000000) LIMIT 1",
            "SELECT u FROM (SELECT n FROM T), UNNEST(range(100000)) AS u",
            f"SELECT repeat(s, 1000000) AS big, {wide} FROM T",
            f"SELECT {slices} FROM (SELECT range(100000 + n) AS l FROM T)",
        ]:
            with self.subTest(sql[:60]):
                self.assertEqual(self.daemon.ask("POST", "/v1/query/p", sql), (400, {"error": self.REFUSAL}))
        self.check_growth_since(before)

    def check_growth_since(self, before):
        # Skip the check under a sanitizer, which keeps freed memory and adds its own.
        with open(f"/proc/{self.daemon.process.pid}/maps") as maps:
            if not re.search("lib[at]san", maps.read()):
                self.assertLess(peak_mib(self.daemon) - before, 150)

    def test_scratch_memory_is_not_kept_from_row_to_row(self):
        self.start_daemon("max_query_memory = '16MiB'", rows=60)
        big = "repeat(repeat(s, 1000), 1000 + n)"
        for sql, count in [
            (f"SELECT count(*) FROM T WHERE length({big}) > 0", 1),
            (f"SELECT left({big}, 300) AS start FROM T ORDER BY start", 60),
            (f"SELECT length({big}) FROM T GROUP BY n, s", 60),
            (f"SELECT length({big}) FROM (SELECT 1 AS one FROM T LIMIT 1) CROSS JOIN T", 60),
            (f"WITH A AS (SELECT * FROM T) SELECT length({big}) FROM A UNION ALL SELECT n FROM A", 120),
        ]:
            with self.subTest(sql):
                self.assertEqual(len(self.once(sql)), count)

    def test_the_limit_applies_to_a_live_query_in_the_middle_of_a_row(self):
        self.start_daemon("max_query_memory = '16MiB'")
        before = peak_mib(self.daemon)
        many = "SELECT u * 200000 + v AS k FROM In1, UNNEST(range(200000)) AS u, UNNEST(range(200000)) AS v"
        queries = [
            self.live(f"SELECT k FROM ({many}) GROUP BY k HAVING count(*) > 1"),
            self.live(f"WITH A AS ({many}) SELECT k FROM A WHERE k < 0 UNION ALL SELECT k FROM A WHERE k < -1"),
        ]
        self.daemon.post("p/In1", ROW)
        for rows in queries:
            self.assertIn(self.REFUSAL, self.last_words(rows))
        self.check_growth_since(before)

    def test_a_live_query_is_not_charged_for_the_rows_that_it_has_sent(self):
        self.start_daemon("max_query_memory = '64KiB'")
        rows = self.live("SELECT n + 1 AS n FROM Drops")
        for n in range(1500):
            self.daemon.post("p/Drops", numbers([n]))
            self.assertEqual(take_numbers(rows, 1), [n + 1])


class SelectiveReads(Readers):
    """Reads that need few rows. Where max_query_memory is set, the table exceeds it, so copying it all would fail."""

    def test_a_query_by_key_or_with_a_limit_copies_only_its_rows(self):
        self.start_daemon("max_query_memory = '256KiB'", rows=20_000)
        self.assertEqual(self.daemon.ask("POST", "/v1/query/p", "SELECT count(*) FROM T")[0], 400)
        for rest, expected in [
            ("WHERE n = 7", [7]),
            ("t WHERE 3 + 4 = t.n AND s = 'a'", [7]),
            ("WHERE s = 'b' AND n = 7", []),
            ("WHERE n = 7.0", [7]),
            ("WHERE n = 7.5", []),
            ("WHERE n = -1", []),
            ("WHERE n = NULL", []),
            ("WHERE n IN (9, 2, 9) OR n = 5", [2, 5, 9]),
            ("WHERE n = 7 GROUP BY n", [7]),
            ("WHERE n = 7 UNION ALL SELECT n FROM T WHERE n = 3", [7, 3]),
            ("LIMIT 1", [0]),
            ("LIMIT 0", []),
            ("ORDER BY n LIMIT 2 OFFSET 3", [3, 4]),
        ]:
            with self.subTest(rest):
                self.assertEqual([row["n"] for row in self.once("SELECT n FROM T " + rest)], expected)

    def test_keys_of_each_type_and_of_several_columns_are_found(self):
        sql = """CREATE TABLE T (i int, s string(30), d decimal(9, 2), x double, t timestamp, n long,
                                 PRIMARY KEY (t, s, i, d, x));"""
        self.start_daemon("max_query_memory = '256KiB'", sql)
        name = "a name of more than 15 bytes"
        lines = "".join(f"{n % 100},{name},{n // 100}.5,0,2024-01-01,{n}\n" for n in range(10_000))
        self.daemon.post("p/T", "i,s,d,x,t,n\n" + lines)
        rest = f"s = '{name}' AND x = -0.0 AND t = TIMESTAMP '2024-01-01 00:00:00'"
        for condition, expected in [
            ("i = 7 AND d = 3.5", [307]),
            ("3.500 = d AND 7::long = i", [307]),
            ("i = 7::decimal(5, 2) AND d IN (4.5, 3.5)", [307, 407]),
            ("i = 4294967303 AND d = 3.5", []),
            ("i = 7 AND d = 3.501", []),
        ]:
            with self.subTest(condition):
                rows = self.once(f"SELECT n FROM T WHERE {condition} AND {rest}")
                self.assertEqual([row["n"] for row in rows], expected)

    def test_a_query_that_only_looks_selective_sees_all_rows(self):
        self.start_daemon(rows=10)
        self.daemon.post("p/T", numbers([2**53, 2**53 + 1]))
        for rest, expected in [
            ("WHERE n = 1 OR n % 10 = 4", [1, 4]),
            ("WHERE n = length(s)", [1]),
            ("WHERE n = 9007199254740992::double", [2**53, 2**53 + 1]),
            ("WHERE n > 4 LIMIT 1", [5]),
            ("ORDER BY n DESC LIMIT 1", [2**53 + 1]),
            ("ORDER BY -n LIMIT 1", [2**53 + 1]),
        ]:
            with self.subTest(rest):
                self.assertEqual([row["n"] for row in self.once("SELECT n FROM T " + rest)], expected)
        joined = "SELECT b.n FROM (SELECT n FROM T WHERE n = 1) a JOIN T b ON b.n = a.n + 1"
        self.assertEqual(self.once(joined), [{"n": 2}])
        self.assertEqual(self.once("SELECT count(*) AS n FROM T LIMIT 1"), [{"n": 12}])

    def test_a_limit_returns_the_first_rows_while_the_table_changes(self):
        self.start_daemon()
        chance, keys = random.Random(1), set()
        for _ in range(60):
            added = chance.sample(range(300), 8)
            self.daemon.post("p/T", numbers(added))
            keys.update(added)
            dropped = sorted(keys)[:2] + chance.sample(range(300), 4)
            self.daemon.post("p/Drops", numbers(dropped))
            keys.difference_update(dropped)
            count = chance.choice([1, 2, 5, 50, 1000])
            for rows in (
                self.daemon.rows("GET", f"/v1/tables/p/T?limit={count}"),
                self.once(f"SELECT n FROM T LIMIT {count}"),
            ):
                self.assertEqual([row["n"] for row in rows], sorted(keys)[:count])
