"""The routes that the web console uses: its static files, dataflow graphs, recent rejects and errors, and sampled rows."""

import json

from harness import RELAY, Case, numbers


class ConsoleRoutes(Case):
    def test_the_page_needs_no_token_and_may_load_nothing_from_elsewhere(self):
        daemon = self.serve(server="token = 'full'")
        page = daemon.open("GET", "/")
        self.assertEqual((page.status, page.getheader("Content-Type").split(";")[0]), (200, "text/html"))
        self.assertIn("default-src 'none'", page.getheader("Content-Security-Policy"))
        self.assertEqual(daemon.ask("GET", "/console/missing.js")[0], 404)
        for route in ("dataflow", "faults"):
            self.assertEqual(daemon.ask("GET", f"/v1/projects/p/{route}")[0], 401)

    def test_the_dataflow_lists_the_streams_a_statement_names_even_if_the_plan_bypasses_them(self):
        self.write("count.sql", "CREATE INPUT STREAM A (n long); CREATE OUTPUT STREAM B AS SELECT count(*) AS n FROM A;")
        daemon = self.serve("""
            CREATE INPUT STREAM In1 (n long, note string);
            CREATE STREAM Same AS SELECT * FROM In1;
            LOAD MODULE 'count' AS c INPUT A = Same;
            CREATE TABLE T (n long KEY);
            INSERT INTO T SELECT n FROM c.B;
            CREATE OUTPUT STREAM Known AS SELECT n FROM (SELECT n FROM Same) JOIN T USING (n);
            CREATE OUTPUT STREAM Size AS SELECT count(*) AS n FROM T;""")
        streams = {stream["name"]: stream for stream in daemon.ask("GET", "/v1/projects/p/dataflow")[1]["streams"]}
        reads = {"In1": [], "Same": ["In1"], "c/A": ["Same"], "c/B": ["c/A"], "T": ["c/B"], "Known": ["Same", "T"], "Size": ["T"]}
        self.assertEqual({name: sorted(streams[name]["reads"]) for name in reads}, reads)
        self.assertRegex(streams["c/B"]["steps"][0]["statement"], r"count\.sql:1$")

    def test_a_sample_counts_the_rows_that_it_leaves_out(self):
        daemon = self.serve(RELAY)
        for wrong in ("0", "x", "-1"):
            self.assertEqual(daemon.ask("GET", f"/v1/streams/p/Out1?sample={wrong}")[0], 400)
        sample = daemon.open("GET", "/v1/streams/p/Out1?sample=50")
        daemon.post("p/In1", numbers(range(20_000)))
        rows, skipped = [], 0
        while 19_999 not in rows:
            line = json.loads(sample.readline())
            if isinstance(line, list):
                skipped += line[1]
            else:
                rows.append(line["n"])
        self.assertEqual(rows, sorted(set(rows)))
        self.assertLess(len(rows), 10_000)
        self.assertEqual(len(rows) + skipped, 20_000)

    def test_a_table_read_with_a_limit_returns_the_first_rows_by_key(self):
        daemon = self.serve("CREATE TABLE T (a long, b long, PRIMARY KEY (b, a));")
        daemon.post("p/T", "a,b\n1,3\n2,1\n3,2")
        self.assertEqual([row["a"] for row in daemon.rows("GET", "/v1/tables/p/T?limit=2")], [2, 3])
        self.assertEqual(daemon.ask("GET", "/v1/tables/p/T?limit=2&follow=true")[0], 400)
        streams = daemon.ask("GET", "/v1/projects/p/dataflow")[1]["streams"]
        self.assertEqual([stream["key"] for stream in streams if "key" in stream], [["b", "a"]])
