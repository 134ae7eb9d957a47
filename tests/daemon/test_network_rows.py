"""A row from the network is parsed on its own: its format is never inferred from the rows around it."""

import json

from harness import Case, take

PRICES = "CREATE INPUT STREAM In1 (name string, price double);"


def json_prices(*prices):
    return "".join(json.dumps({"name": "A", "price": price}) + "\n" for price in prices)


def messages(answer):
    return [error["message"] for error in answer["errors"]]


class NetworkRows(Case):
    def prices(self, rows, count):
        return [row["price"] for row in take(rows, count)]

    def test_separators_and_currencies_are_rejected_and_change_no_other_row(self):
        daemon = self.serve(PRICES)
        rows = daemon.subscribe("p/In1")
        prices = ["1.085", "12,5", "1.085", "1,234.5", "1,234", "1 234", "5 BTC", "2"]
        csv = "name;price\n" + "".join(f"A;{price}\n" for price in prices)
        for body, content_type in [(csv, "text/csv"), (json_prices(*prices), "application/x-ndjson")]:
            answer = daemon.post("p/In1", body, content_type)
            self.assertEqual([error["row"] for error in answer["errors"]], [2, 4, 5, 6, 7])
            for message in messages(answer)[:-1]:
                self.assertIn("give the option decimal", message)
            self.assertIn('give the option currency = "BTC"', messages(answer)[-1])
            self.assertEqual(self.prices(rows, 3), [1.085, 1.085, 2])

    def test_options_allow_separators_and_currencies(self):
        daemon = self.serve(PRICES)
        rows = daemon.subscribe("p/In1")
        answer = daemon.post("p/In1?decimal=,&currency=BTC,$", "name;price\nA;12,5\nA;1.085\nA;5 BTC\nA;5 ETH\nA;$3\n")
        self.assertEqual([error["row"] for error in answer["errors"]], [4])
        self.assertEqual(self.prices(rows, 4), [12.5, 1085, 5, 3])
        for query, text in [("currency=shells", "'currency' cannot be"), ("repeated_hour=in_order", "earlier rows")]:
            status, answer = daemon.ask("POST", f"/v1/streams/p/In1?{query}", "", Content_Type="text/csv")
            self.assertEqual(status, 400)
            self.assertIn(text, answer["error"])

    def test_no_row_sets_the_delimiter_or_takes_the_place_of_the_header(self):
        daemon = self.serve(PRICES)
        rows = daemon.subscribe("p/In1")
        answer = daemon.post("p/In1?header=false", "A;1\nA,2\nA;12,5\n")
        self.assertEqual(messages(answer), ["the row may have ';' between its cells: give the option delimiter"] * 2)
        daemon.post("p/In1?header=false", "A\t3\n", "text/tab-separated-values")
        self.assertEqual(daemon.post("p/In1", "price\n4\nname,price\n5\n")["rejected"], 1)
        self.assertEqual(self.prices(rows, 4), [2, 3, 4, 5])

    def test_a_tcp_source_infers_no_format_from_earlier_rows(self):
        listener, port = self.reserve_port()
        listener.listen()
        daemon = self.serve(PRICES, rest=f"[[sources]]\nstream = 'p/In1'\ntcp = '127.0.0.1:{port}'\n")
        rows, rejects = daemon.subscribe("p/In1"), daemon.subscribe("p/In1.REJECT")
        self.enterContext(listener.accept()[0]).sendall(b'name,price\nA,"12,5"\nA,5 BTC\nA,1.085\n')
        self.assertEqual(self.prices(rows, 1), [1.085])
        self.assertEqual([row["errorRaw"] for row in take(rejects, 2)], ['A,"12,5"', "A,5 BTC"])
