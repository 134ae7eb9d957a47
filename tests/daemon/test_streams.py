"""Publishing and subscribing."""

import asyncio
import concurrent.futures
import http.client
import json
import subprocess

import websockets
from harness import WEIR, Case, numbers, take, take_numbers, wait_for

TIMED = "CREATE INPUT STREAM In1 (time timestamp, n long NOT NULL) TIME time;"
TOTALS = """
CREATE INPUT STREAM In1 (n long);
CREATE TABLE T (k long KEY, total long);
INSERT INTO T SELECT n % 3, n FROM In1 ON CONFLICT DO UPDATE SET total = total + excluded.total;
"""


class Publishing(Case):
    def test_the_response_counts_every_kind_of_reject_and_gives_its_location(self):
        daemon = self.serve(TIMED, "late = 'reject'")
        rejects = daemon.subscribe("p/In1.REJECT")
        answer = daemon.post("p/In1", "time,n\n2024-01-02,1\n2024-01-02,x\n2024-01-01,3\n2200-01-01,4\n2024-01-03,5")
        self.assertEqual((answer["accepted"], answer["rejected"]), (2, 3))
        self.assertEqual([(e["row"], e["code"]) for e in answer["errors"]], [(2, 2), (3, 32), (4, 32)])
        self.assertEqual(answer["errors"][0]["source"], "body:3")
        self.assertIn("max_ahead", answer["errors"][2]["message"])
        self.assertEqual(take_numbers(rejects, 3), [None, 3, 4])
        self.assertEqual(daemon.metric("weir_rejects_total"), 3)

    def test_a_body_is_parsed_like_a_file_with_options_from_the_query_string(self):
        daemon = self.serve(TIMED)
        rows = daemon.subscribe("p/In1")
        export = "Trades für heute\r\n\r\nTime;N\r\n" + "".join(f"0{day}/01/2024;{day},000\r\n" for day in range(6, 0, -1))
        answer = daemon.post("p/In1", export.encode())
        self.assertEqual((answer["accepted"], answer["rejected"]), (0, 6))
        self.assertIn("time_format", answer["errors"][0]["message"])
        options = "p/In1?time_format=%25d/%25m/%25Y&decimal=.&timezone=Europe/Berlin"
        answer = daemon.post(options + "&sort=true", export.encode("utf-16"), "text/csv; charset=UTF-16")
        self.assertEqual(answer, {"accepted": 6, "rejected": 0, "errors": []})
        self.assertEqual(take(rows, 1), [{"time": "2023-12-31T23:00:00Z", "n": 1000}])
        self.assertEqual(take_numbers(rows, 5), [2000, 3000, 4000, 5000, 6000])
        self.assertIn("sort = true", daemon.post(options, export.encode())["warnings"][0])
        status, answer = daemon.ask("POST", "/v1/streams/p/In1?timezone=Mars", "", Content_Type="text/csv")
        self.assertEqual(status, 400)
        self.assertIn("no time zone", answer["error"])

    def test_send_takes_a_glob_and_options(self):
        daemon = self.serve()
        rows = daemon.subscribe("p/Out1")
        for n in (2, 1):
            self.write(f"{n}.jsonl", f'{{"data": {{"e": "a&b", "n": {n}}}}}\n{{"data": {{"e": "other"}}}}\n')
        said = self.weir("send", f"{daemon.uri}/p/In1", "?.jsonl", "--option", "root=data", "--option", "match.e=a&b")
        self.assertEqual(said.count("1 row accepted; 1 skipped"), 2)
        self.assertEqual(take_numbers(rows, 2), [1, 2])

    def test_a_late_row_is_accepted_and_counted(self):
        daemon = self.serve(TIMED)
        self.assertEqual(daemon.post("p/In1", "time,n\n2024-01-02,1\n2024-01-01,2\n")["accepted"], 2)
        self.assertEqual(daemon.metric("weir_late_rows_total"), 1)
        self.assertEqual(daemon.metric("weir_latency_seconds_count"), 2)

    def test_a_body_may_come_a_byte_at_a_time_and_with_a_bom_and_crlf(self):
        daemon = self.serve()
        rows = daemon.subscribe("p/Out1")
        for content_type, text in [
            ("text/csv; charset=utf-8", '\ufeffnote,n\r\n"é\r\nb",1\r\n'),
            ("application/x-ndjson", '\ufeff{"note": "é\\r\\nb", "n": 1}\r\n'),
        ]:
            daemon.post("p/In1", (bytes([byte]) for byte in text.encode()), content_type)
            self.assertEqual(take(rows, 1), [{"n": 1, "note": "é\r\nb"}])

    def test_rows_before_a_parse_error_are_accepted_and_a_truncated_row_is_not(self):
        daemon = self.serve()
        rows, rejects = daemon.subscribe("p/Out1"), daemon.subscribe("p/In1.REJECT")
        status, answer = daemon.ask("POST", "/v1/streams/p/In1", 'n\n1\n"2\n', Content_Type="text/csv")
        self.assertEqual((status, answer["accepted"]), (400, 1))
        self.assertIn("body:3: a quote opens here", answer["error"])
        with daemon.connect() as cut:
            cut.sendall(b"POST /v1/streams/p/In1 HTTP/1.1\r\nHost: localhost\r\nContent-Type: text/csv\r\n")
            cut.sendall(b"Content-Length: 99\r\n\r\nn\n3\n45")
        self.assertEqual(take(rejects, 1)[0]["errorRaw"], "45")
        daemon.post("p/In1", numbers([6]))
        self.assertEqual(take_numbers(rows, 3), [1, 3, 6])

    def test_fast_publishers_lose_and_reorder_nothing(self):
        daemon = self.serve()
        rows = daemon.subscribe("p/Out1", Accept="text/csv")
        count = 50_000
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            bodies = ["n,note\n" + "".join(f"{n},{name}\n" for n in range(count)) for name in "abcd"]
            answers = [pool.submit(daemon.post, "p/In1", body) for body in bodies]
            self.assertEqual(rows.readline(), b"n,note\n")
            seen = [rows.readline().decode().strip().split(",") for _ in range(4 * count)]
        self.assertEqual([answer.result()["accepted"] for answer in answers], [count] * 4)
        for name in "abcd":
            self.assertEqual([int(n) for n, note in seen if note == name], list(range(count)))

    def test_any_format_can_be_read_and_posted_back(self):
        binary = "application/vnd.weir.rows"
        daemon = self.serve("CREATE TABLE A (n long KEY, note string); CREATE TABLE B (note string, n long KEY);")
        daemon.post("p/A", "n,note\n1,x\n2,\n")
        answer = daemon.open("GET", "/v1/tables/p/A", Accept=binary)
        self.assertEqual(answer.getheader("Content-Type"), binary)
        self.assertEqual(daemon.post("p/B", answer.read(), binary)["accepted"], 2)
        self.assertEqual(daemon.rows("GET", "/v1/tables/p/B"), [{"note": "x", "n": 1}, {"note": None, "n": 2}])

    def test_one_connection_serves_many_requests(self):
        connection = http.client.HTTPConnection(self.serve().address)
        self.addCleanup(connection.close)
        sockets = set()
        for path, status in [("/v1/streams/p/In1", 200), ("/v1/streams/p/In1", 200)]:
            connection.request("POST", path, numbers([1]), {"Content-Type": "text/csv"})
            response = connection.getresponse()
            self.assertEqual((response.status, json.load(response)["accepted"]), (status, 1))
            sockets.add(connection.sock)
        self.assertEqual(len(sockets - {None}), 1)

    def test_bad_requests_get_a_json_error_and_the_right_status(self):
        daemon = self.serve(TOTALS + "CREATE OUTPUT STREAM Out1 AS SELECT * FROM In1;")
        for method, path, content_type, status, text in [
            ("GET", "/v1/streams/q/In1", "", 404, "no project 'q'"),
            ("GET", "/v1/streams/p/in1", "", 404, "did you mean 'In1'?"),
            ("GET", "/v1/streams/p/T", "", 400, "/v1/tables"),
            ("GET", "/v1/streams/p/In1?after=3", "", 400, "data_dir"),
            ("GET", "/v1/tables/p/In1", "", 404, "no table"),
            ("GET", "/v1/tables/p/T?folow=true", "", 400, "no parameter 'folow'"),
            ("GET", "/v2", "", 404, "no route"),
            ("GET", "/v1/streams/p/%ff", "", 404, "no stream"),
            ("DELETE", "/v1/streams/p/In1", "", 405, "POST, GET"),
            ("POST", "/v1/streams/p/Out1", "text/csv", 400, "not an input"),
            ("POST", "/v1/streams/p/In1", "text/plain", 415, "text/csv"),
            ("POST", "/v1/streams/p/In1", "text/csv", 400, "no column matches"),
        ]:
            with self.subTest(path):
                found, answer = daemon.ask(method, path, "x\n1\n" if method == "POST" else None, Content_Type=content_type)
                self.assertEqual(found, status)
                self.assertIn(text, answer["error"])

    def test_weir_send_reports_rejects_by_the_files_name(self):
        daemon = self.serve()
        self.write("rows.csv", "n,note\n1,a\nx,b\n")
        said = self.weir("send", f"{daemon.uri}/p/In1", "rows.csv", status=1)
        self.assertIn("rows.csv:3: ", said)
        self.assertIn("1 row accepted; 1 rejected", said)
        said = self.weir("send", f"{daemon.uri}/p/In1", "-", "--format", "jsonl", input='{"n": 1, "note": ""}')
        self.assertEqual(said, "info: 1 row accepted\n")
        self.write("large.csv", numbers(range(2_000_000)))
        self.assertIn("no stream 'Absent'", self.weir("send", f"{daemon.uri}/p/Absent", "large.csv", status=2))


class Subscribing(Case):
    def test_a_web_socket_gets_a_message_for_each_row(self):
        daemon = self.serve()

        async def listen():
            async with websockets.connect(f"ws://{daemon.address}/v1/streams/p/Out1") as client:
                daemon.post("p/In1", 'n,note\n1,"a\nb"\n2,\n')
                await (await client.ping())
                return [json.loads(await client.recv()) for _ in range(2)]

        self.assertEqual(asyncio.run(listen()), [{"n": 1, "note": "a\nb"}, {"n": 2, "note": None}])
        wait_for(lambda: daemon.metric("weir_subscribers") == 0)

    def test_a_subscriber_gets_no_earlier_row_and_every_later_one(self):
        daemon = self.serve()
        subscribers = []
        for n in range(20):
            subscribers.append(daemon.subscribe("p/Out1"))
            daemon.post("p/In1", numbers([n]))
        for first, rows in enumerate(subscribers):
            self.assertEqual(take_numbers(rows, 20 - first), list(range(first, 20)))

    def test_a_slow_subscriber_is_dropped_with_a_reason_and_blocks_no_other(self):
        daemon = self.serve(server="max_backlog = '1MiB'")
        slow, quick = daemon.subscribe("p/Out1"), daemon.subscribe("p/Out1")
        note = "x" * 10_000
        while daemon.metric("weir_dropped_subscribers_total") == 0:
            daemon.post("p/In1", "n,note\n" + f"1,{note}\n" * 50)
            self.assertEqual(take_numbers(quick, 50), [1] * 50)
        with self.assertRaises(http.client.IncompleteRead) as cut:
            slow.read()
        self.assertIn("more than 1 MiB behind", json.loads(cut.exception.partial.splitlines()[-1])["error"])

    def test_a_followed_table_has_no_gap_and_no_repeat(self):
        daemon = self.serve(TOTALS)
        daemon.post("p/In1", numbers([1, 2, 3]))
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            pool.submit(daemon.post, "p/In1", numbers([1] * 100_000))
            rows = daemon.open("GET", "/v1/tables/p/T?follow=true")
            table = {row["k"]: row["total"] for row in take(rows, int(rows.headers["Weir-Rows"]))}
            self.assertEqual(list(table), [0, 1, 2])
            for change in take(rows, 100_001 - table[1]):
                self.assertEqual(change["old"]["total"], table[1])
                table[1] = change["new"]["total"]
        self.assertEqual({row["k"]: row["total"] for row in daemon.rows("GET", "/v1/tables/p/T")}, table)

    def test_weir_subscribe_stops_at_its_limit_or_says_why_it_ended(self):
        daemon = self.serve()
        command = [WEIR, "subscribe", f"{daemon.uri}/p/Out1", "--format", "csv", "--limit"]
        one, three = [self.start([*command, n], stdout=subprocess.PIPE, stderr=subprocess.STDOUT) for n in "13"]
        wait_for(lambda: daemon.metric("weir_subscribers") == 2)
        daemon.post("p/In1", 'n,note\n1,"a\nb"\n2,c\n')
        self.assertEqual((one.stdout.read(), one.wait()), ('n,note\n1,"a\nb"\n', 0))
        self.weir("undeploy", f"{daemon.uri}/p")
        self.assertTrue(three.stdout.read().endswith("2,c\nerror: the project has ended\n"))
        self.assertEqual(three.wait(), 2)
