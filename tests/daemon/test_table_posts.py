"""What a POST to a table may overwrite, and how the response reports rows that fail."""

import json

from harness import Case

LIMITS = "CREATE TABLE T (k long KEY, most long, note string, band (low long, high long));"
STORED = {"k": 1, "most": 100, "note": "a", "band": {"low": 1, "high": 2}}
JSON = "application/x-ndjson"


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


class MisspeltColumns(Case):
    def setUp(self):
        super().setUp()
        self.daemon = self.serve(LIMITS)
        self.daemon.post("p/T", lines(STORED), JSON)

    def table(self):
        return self.daemon.rows("GET", "/v1/tables/p/T")

    def test_a_body_that_lacks_a_column_and_has_an_unknown_one_changes_nothing(self):
        good = [{**STORED, "k": k, "most": 5} for k in range(5000)]
        misspelt = {"k": 1, "mots": 5, "note": "a", "band": None}
        for body, content_type, line, names in [
            ("k,mots,note,band.low,band.high\n1,5,a,1,2\n", "text/csv", 1, "'most'.*'mots'"),
            ("k,,note,band.low,band.high\n1,5,a,1,2\n", "text/csv", 1, "'most'.*''"),
            (lines(misspelt), JSON, 1, "'most'.*'mots'"),
            (lines(*good, misspelt, *good), JSON, 5001, "'most'.*'mots'"),
            (lines(good[1], {**STORED, "band": {"low": 1, "hihg": 3}}), JSON, 2, "'band.high'.*'hihg'"),
        ]:
            status, answer = self.daemon.ask("POST", "/v1/streams/p/T", body, Content_Type=content_type)
            self.assertEqual((status, answer["accepted"]), (400, 0))
            self.assertRegex(answer["error"], f"^body:{line}: .*{names}")
            self.assertEqual(self.table(), [STORED])

    def test_json_with_no_content_length_runs_as_it_arrives(self):
        changes, client = self.daemon.subscribe("p/T.CHANGES"), self.daemon.connect()
        head = f"POST /v1/streams/p/T HTTP/1.1\r\nHost: localhost\r\nContent-Type: {JSON}\r\nTransfer-Encoding: chunked\r\n"
        line = lines({**STORED, "most": 5})
        client.sendall(f"{head}\r\n{len(line):x}\r\n{line}\r\n".encode())
        self.assertEqual(json.loads(changes.readline())["new"]["most"], 5)

    def test_a_body_may_either_lack_a_column_or_have_an_unknown_one(self):
        self.daemon.post("p/T", "K,Most\n2,5\n")
        self.daemon.post("p/T", "k,most,note,band.low,band.high,desk\n3,6,,,,x\n")
        body = lines({"k": 4, "MOST": 7}, {"k": "x"}, *({**STORED, "k": k, "desk": "x"} for k in range(5, 5000)))
        answer = self.daemon.post("p/T", body, JSON)
        self.assertEqual((answer["accepted"], [error["row"] for error in answer["errors"]]), (4996, [2]))
        self.assertEqual([row["most"] for row in self.table()], [100, 5, 6, 7] + [100] * 4995)


INSERTS = """CREATE INPUT STREAM In1 (time timestamp, k long) TIME time;
CREATE TABLE T (k long KEY);
INSERT INTO T SELECT k FROM In1;
"""


def timed(*keys, start=0):
    return "time,k\n" + "".join(f"2024-01-02T10:00:{start + i:02},{k}\n" for i, k in enumerate(keys))


def counts(answer):
    return answer["accepted"], answer["rejected"], answer.get("failed", 0)


class FailedRows(Case):
    def test_a_row_that_fails_is_not_accepted(self):
        daemon = self.serve(INSERTS)
        answer = daemon.post("p/In1", timed(1, 1, "x", 2, 1))
        self.assertEqual(counts(answer), (2, 1, 2))
        self.assertEqual([(e["row"], e.get("code")) for e in answer["errors"]], [(2, None), (3, 2), (5, None)])
        self.assertRegex(answer["errors"][0]["source"], r"\.sql:3$")
        self.assertIn("duplicate", answer["errors"][0]["message"])

    def test_an_error_in_a_timer_is_not_blamed_on_the_row_that_advances_the_clock(self):
        daemon = self.serve(INSERTS.replace("FROM In1", "FROM DELAY(In1, 5 SECONDS)"))
        daemon.post("p/In1", timed(1, 1))
        self.assertEqual(counts(daemon.post("p/In1", timed(2, start=30))), (1, 0, 0))
        self.assertEqual(daemon.rows("GET", "/v1/tables/p/T"), [{"k": 1}])
        self.assertIn("duplicate", daemon.log())

    def test_under_max_delay_a_response_reports_failures_only_of_its_own_rows_that_have_run(self):
        daemon = self.serve(INSERTS, "max_delay = '2s'")
        answer = daemon.post("p/In1", timed(1, 1, 2, 3, 1))
        self.assertEqual((counts(answer), [error["row"] for error in answer["errors"]]), ((4, 0, 1), [2]))
        self.assertEqual(counts(daemon.post("p/In1", timed(4, start=30))), (1, 0, 0))
        self.assertEqual(daemon.log().count("duplicate"), 2)

    def test_a_repeated_request_has_the_same_counts_also_after_a_crash(self):
        daemon = self.serve(INSERTS, storage="")
        body = timed(1, 1, "x", 2, 1)
        self.assertEqual(counts(daemon.post("p/In1", body, Idempotency_Key="k")), (2, 1, 2))
        daemon.kill()
        answer = daemon.again().post("p/In1", body, Idempotency_Key="k")
        self.assertEqual((counts(answer), answer["repeated"]), ((2, 1, 2), 5))
