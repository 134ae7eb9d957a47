"""What a request to a table may overwrite, and how the answer tells of rows that fail."""

import json

from harness import Case

LIMITS = "CREATE TABLE T (k long KEY, most long, note string, band (low long, high long));"
STORED = {"k": 1, "most": 100, "note": "a", "band": {"low": 1, "high": 2}}
JSON = "application/x-ndjson"


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


class Misspellings(Case):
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
            (lines(misspelt), JSON, 1, "'most'.*'mots'"),
            (lines(*good, misspelt, *good), JSON, 5001, "'most'.*'mots'"),
            (lines(good[1], {**STORED, "band": {"low": 1, "hihg": 3}}), JSON, 2, "'band.high'.*'hihg'"),
        ]:
            status, answer = self.daemon.ask("POST", "/v1/streams/p/T", body, Content_Type=content_type)
            self.assertEqual((status, answer["accepted"]), (400, 0))
            self.assertRegex(answer["error"], f"^body:{line}: .*{names}")
            self.assertEqual(self.table(), [STORED])

    def test_a_body_may_lack_a_column_or_have_another(self):
        self.daemon.post("p/T", "K,Most\n2,5\n")
        self.daemon.post("p/T", "k,most,note,band.low,band.high,desk\n3,6,,,,x\n")
        body = lines({"k": 4, "MOST": 7}, {"k": "x"}, *({**STORED, "k": k, "desk": "x"} for k in range(5, 5000)))
        answer = self.daemon.post("p/T", body, JSON)
        self.assertEqual((answer["accepted"], [error["row"] for error in answer["errors"]]), (4996, [2]))
        self.assertEqual([row["most"] for row in self.table()], [100, 5, 6, 7] + [100] * 4995)
