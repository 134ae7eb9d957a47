"""Ad-hoc queries."""

import http.client
import json

from harness import Case, numbers, take, wait_for

SQL = """
CREATE INPUT STREAM Trades (time timestamp, symbol string, size long) TIME time;
CREATE INPUT STREAM Closes (symbol string);
CREATE INPUT STREAM Keys (n long);
CREATE TABLE Limits (symbol string KEY, most long);
DELETE FROM Limits USING Closes c WHERE Limits.symbol = c.symbol;
CREATE STREAM Priced AS SELECT *, 2.0 AS price FROM Trades;
LOAD MODULE 'vwap' AS fair INPUT Trades = Priced;
"""


class Queries(Case):
    def start_daemon(self, server=""):
        self.daemon = self.serve(SQL, server=server)

    def once(self, sql):
        return self.daemon.rows("POST", "/v1/query/p", sql)

    def live(self, sql):
        rows = self.daemon.open("POST", "/v1/query/p", sql)
        self.assertEqual(rows.status, 200)
        return rows

    def test_a_query_over_a_table_runs_once(self):
        self.start_daemon()
        total = "SELECT count(*) AS n, sum(most) AS most FROM Limits"
        self.assertEqual(self.once(total), [{"n": 0, "most": None}])
        self.daemon.post("p/Limits", "symbol,most\nC,3\nA,1\nB,2\n")
        self.assertEqual(self.once(total + ";"), [{"n": 3, "most": 6}])
        self.assertEqual(self.once(total + " WHERE most > 9"), [{"n": 0, "most": None}])
        self.assertEqual(self.once("SELECT symbol FROM Limits WHERE most > 1"), [{"symbol": "B"}, {"symbol": "C"}])
        grouped = "SELECT most % 2 AS odd, count(*) AS n FROM Limits GROUP BY odd"
        self.assertEqual(self.weir("query", f"{self.daemon.uri}/p", grouped, "--format", "csv"), "odd,n\n1,2\n0,1\n")

    def test_a_query_over_a_table_sorts_and_limits(self):
        self.start_daemon()
        self.daemon.post("p/Limits", "symbol,most\nC,3\nA,1\nB,2\nD,3\n")
        top = "SELECT symbol FROM Limits ORDER BY most DESC LIMIT 2 OFFSET 1"
        self.assertEqual(self.once(top), [{"symbol": "D"}, {"symbol": "B"}])
        commonest = "SELECT most FROM Limits GROUP BY most ORDER BY count(*) DESC, most"
        self.assertEqual(self.once(commonest), [{"most": 3}, {"most": 1}, {"most": 2}])
        self.assertEqual(self.once("SELECT median(most) AS m FROM Limits"), [{"m": 2.5}])

    def test_a_query_names_the_tables_inside_modules(self):
        module = """
            CREATE INPUT STREAM Fills (time timestamp, account string, symbol string, side string, quantity long, price double) TIME time;
            LOAD MODULE 'positions' AS book INPUT Fills = Fills, Prices = Fills;
        """
        self.daemon = self.serve(module)
        self.daemon.post("p/Fills", "time,account,symbol,side,quantity,price\n2025-03-03T09:00:00Z,a,ACME,buy,5,10\n")
        self.assertEqual(self.once("SELECT symbol, position FROM book.Positions"), [{"symbol": "ACME", "position": 5}])

    def test_a_live_query_groups_by_buckets_and_ends_at_its_limit(self):
        self.start_daemon()
        rows = self.live("SELECT date_trunc('minute', time) AS m, sum(size) AS n FROM Priced GROUP BY ALL LIMIT 2")
        times = ["00:10", "00:20", "01:00", "02:00", "03:00"]
        self.daemon.post("p/Trades", "time,symbol,size\n" + "".join(f"2025-03-03T09:{time}Z,A,1\n" for time in times))
        self.assertEqual([json.loads(line)["n"] for line in rows.read().splitlines()], [2, 1])
        self.assertEqual(self.live("SELECT * FROM Trades LIMIT 0").read(), b"")

    def test_a_live_query_cannot_wait_for_the_end_of_input(self):
        self.start_daemon()
        refusal = self.daemon.open("POST", "/v1/query/p", "SELECT symbol, sum(size) FROM Trades GROUP BY ALL ORDER BY 2")
        self.assertEqual(refusal.status, 400)
        self.assertIn(b"which a live query never reaches", refusal.read())

    def test_a_daemon_warns_of_results_that_wait_for_the_end_of_input(self):
        daemon = self.serve(SQL + "CREATE OUTPUT STREAM Total AS SELECT sum(size) AS n FROM Trades GROUP BY TUMBLE(ALL);")
        self.assertIn("which a daemon never reaches", daemon.log())

    def test_the_projects_clock_runs_a_live_querys_timers(self):
        self.start_daemon()
        self.daemon.post("p/Trades", "time,symbol,size\n2024-01-01T00:00:00,A,1\n")
        delayed = self.live("SELECT size, now() AS clock FROM DELAY(Trades, 1 HOUR)")
        ticks = self.live("SELECT hour(time) AS hour FROM TICKS(1 HOUR) WHERE hour(time) > 1")
        self.daemon.post("p/Trades", "time,symbol,size\n2024-01-01T00:30:00,A,2\n2024-01-01T03:30:00,A,3\n")
        self.assertEqual(take(delayed, 1), [{"size": 2, "clock": "2024-01-01T01:30:00Z"}])
        self.assertEqual(take(ticks, 2), [{"hour": 2}, {"hour": 3}])

    def test_a_live_query_follows_the_projects_clock_and_table_changes(self):
        self.start_daemon()
        self.daemon.post("p/Limits", "symbol,most\nA,1\nB,1\n")
        checked = self.live("SELECT size, most FROM Trades LEFT JOIN Limits USING (symbol)")
        bars = self.live("SELECT count(*) AS n FROM fair.Vwap WHERE symbol = 'A' GROUP BY TUMBLE(1 DAY)")
        changes = self.live("SELECT changeType, key FROM CHANGES(Limits)")
        by_name = self.live("SELECT changeType, key FROM Limits.CHANGES")
        self.daemon.post("p/Trades", "time,symbol,size\n2024-01-01,A,5\n")
        self.daemon.post("p/Limits", "symbol,most\nA,9\n")
        self.daemon.post("p/Closes", "symbol\nB\n")
        self.daemon.post("p/Trades", "time,symbol,size\n2024-01-01,A,6\n2024-01-02,B,7\n")
        self.assertEqual([list(row.values()) for row in take(checked, 3)], [[5, 1], [6, 9], [7, None]])
        self.assertEqual(take(bars, 1), [{"n": 2}])
        for rows in (changes, by_name):
            self.assertEqual(take(rows, 2), [{"changeType": 3, "key": "A"}, {"changeType": 2, "key": "B"}])

    def test_errors_point_into_the_query(self):
        self.start_daemon()
        self.daemon.post("p/Limits", "symbol,most\nA,0\n")
        for sql, text in [
            ("SELECT siz FROM Trades", "<query>:1:8: error"),
            ("SELECT * FROM Trade", "did you mean 'Trades'?"),
            ("SELECT 1 FROM Trades; LOAD MODULE 'x' AS x", "the end of the query"),
            ("DELETE FROM Limits", "SELECT"),
            ("", "SELECT"),
            ("SELECT 1 // most AS x FROM Limits", 'division by zero in `1 // most`, in the row {"symbol":"A"'),
        ]:
            status, answer = self.daemon.ask("POST", "/v1/query/p", sql)
            self.assertEqual(status, 400)
            self.assertIn(text, answer["error"])

    def test_queries_have_a_limit_and_end_with_their_clients(self):
        self.start_daemon("max_queries = 1")
        first = self.live("SELECT * FROM Trades")
        self.assertEqual(self.daemon.ask("POST", "/v1/query/p", "SELECT * FROM Trades")[0], 429)
        first.close()
        wait_for(lambda: self.daemon.metric("weir_queries") == 0)
        self.assertEqual(self.once("SELECT * FROM Limits"), [])

    def test_a_stalled_client_is_dropped_and_its_query_ends(self):
        self.start_daemon("max_backlog = '1MiB'\nrequest_timeout = '2s'")
        self.live(f"SELECT '{'x' * 10_000}' AS note FROM Keys")
        while self.daemon.metric("weir_dropped_subscribers_total") == 0:
            self.daemon.post("p/Keys", numbers(range(100)))
        wait_for(lambda: self.daemon.metric("weir_queries") == 0)

    def test_a_query_past_its_memory_limit_ends_and_the_project_keeps_running(self):
        self.start_daemon("max_query_memory = '1MiB'")
        rows = self.live("SELECT n FROM Keys GROUP BY n HAVING count(*) > 1")
        self.assertEqual(self.daemon.post("p/Keys", numbers(range(200_000)))["accepted"], 200_000)
        with self.assertRaises(http.client.IncompleteRead) as cut:
            rows.read()
        self.assertIn(b"1 MiB", cut.exception.partial)
        self.assertEqual(self.daemon.ask("GET", "/healthz"), (200, {"status": "ok"}))
