"""CSV that a daemon writes is escaped against spreadsheet formula injection, unless `spreadsheet` is false."""

from harness import Case, sink, take

NOTES = "CREATE INPUT STREAM In1 (note string); CREATE TABLE T (note string KEY);"
PLAIN = "note\n'=1\n-1.5\n=1+1\n@SUM(A1)\n"
GUARDED = "note\n''=1\n-1.5\n'=1+1\n'@SUM(A1)\n"


def first_lines(reader):
    return b"".join(reader.readline() for _ in range(5)).decode()


class FormulaEscaping(Case):
    def test_tables_and_queries(self):
        daemon = self.serve(NOTES)
        daemon.post("p/T", GUARDED)
        self.assertEqual([row["note"] for row in daemon.rows("GET", "/v1/tables/p/T")], PLAIN.split()[1:])
        for query, expected in [("", GUARDED), ("?spreadsheet=false", PLAIN)]:
            table = daemon.open("GET", f"/v1/tables/p/T{query}", Accept="text/csv")
            self.assertEqual(table.read().decode(), expected)
        command = ["query", f"{daemon.uri}/p", "SELECT * FROM T", "--format", "csv"]
        self.assertEqual(self.weir(*command), GUARDED)
        self.assertEqual(self.weir(*command, "--option", "spreadsheet=false"), PLAIN)

    def test_subscribers_and_sinks(self):
        listener, port = self.reserve_port()
        listener.listen()
        sinks = sink("p/In1", "guarded.csv") + sink("p/In1", "plain.csv") + "spreadsheet = false\n"
        daemon = self.serve(NOTES, rest=f"{sinks}[[sinks]]\nstream = 'p/In1'\ntcp = '127.0.0.1:{port}'\n")
        peer = self.enterContext(self.enterContext(listener.accept()[0]).makefile("rb"))
        guarded = daemon.subscribe("p/In1", Accept="text/csv")
        plain = daemon.subscribe("p/In1?spreadsheet=false", Accept="text/csv")
        values = daemon.subscribe("p/In1")
        daemon.post("p/In1?spreadsheet=false", PLAIN)
        self.assertEqual(take(values, 1), [{"note": "'=1"}])
        self.assertEqual([first_lines(reader) for reader in (guarded, peer, plain)], [GUARDED, GUARDED, PLAIN])
        peer.close()
        daemon.stop()
        self.assertEqual((self.read("guarded.csv"), self.read("plain.csv")), (GUARDED, PLAIN))
