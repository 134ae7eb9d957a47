"""Tokens, TLS, cross-site requests, and limits on requests and connections."""

import os

from harness import Case, numbers, wait_for

TOKENS = "token = 'full'\nread_token = 'look'\n"
POST = b"POST /v1/streams/p/In1 HTTP/1.1\r\nHost: localhost\r\nContent-Type: text/csv\r\n"
UPGRADE = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec_WebSocket_Key": "a" * 22 + "==", "Sec_WebSocket_Version": "13"}


def answer_to(connection, request):
    connection.sendall(request)
    with connection.makefile("rb") as answer:
        return answer.read().decode()


class Guards(Case):
    def test_each_route_needs_its_token(self):
        daemon = self.serve("CREATE INPUT STREAM In1 (n long); CREATE TABLE T (n long KEY);", server=TOKENS)
        publisher = {**UPGRADE, "Sec_WebSocket_Protocol": "weir.publish.1"}
        for method, path, body, headers, statuses in [
            ("GET", "/healthz", None, {}, [200, 200, 200, 200]),
            ("GET", "/metrics", None, {}, [401, 401, 200, 200]),
            ("GET", "/v1/projects", None, {}, [401, 401, 200, 200]),
            ("GET", "/v1/streams/p/In1", None, {}, [401, 401, 200, 200]),
            ("GET", "/v1/streams/p/In1", None, publisher, [401, 401, 403, 101]),
            ("GET", "/v1/tables/p/T", None, {}, [401, 401, 200, 200]),
            ("POST", "/v1/query/p", "SELECT * FROM T", {}, [401, 401, 200, 200]),
            ("POST", "/v1/streams/p/In1", "n\n", {"Content_Type": "text/csv"}, [401, 401, 403, 200]),
            ("PUT", "/v1/projects/q", "CREATE STREAM S (n int);", {}, [401, 401, 403, 201]),
            ("DELETE", "/v1/projects/q", None, {}, [401, 401, 403, 200]),
        ]:
            given = ["", "Bearer ful", "Bearer look", "bearer full"]
            found = [daemon.open(method, path, body, Authorization=token, **headers).status for token in given]
            self.assertEqual(found, statuses, path)
        self.assertIn("WEIR_TOKEN", self.weir("status", daemon.uri, status=2))
        self.weir("status", daemon.uri, env={**os.environ, "WEIR_TOKEN": "look"})

    def test_cross_site_requests_and_unknown_hosts_are_refused(self):
        daemon = self.serve(server="hosts = ['Desk.example']")
        own = f"localhost:{daemon.port}"
        for headers, status in [
            ({"Host": own, "Origin": f"http://{own}", "Sec_Fetch_Site": "same-origin"}, 200),
            ({"Host": "[::1]"}, 200),
            ({"Host": "desk.example", "Origin": "https://desk.example"}, 200),
            ({"Host": "other.example"}, 403),
            ({"Host": "127.0.0.1.other.example"}, 403),
            ({"Host": own, "Origin": "http://other.example"}, 403),
            ({"Host": own, "Origin": "http://localhost:1"}, 403),
            ({"Host": own, "Origin": "null"}, 403),
            ({"Host": own, "Sec_Fetch_Site": "cross-site"}, 403),
            ({"Host": own, "Origin": "http://other.example", **UPGRADE}, 403),
        ]:
            self.assertEqual(daemon.open("GET", "/v1/streams/p/Out1", **headers).status, status, headers)

    def test_clients_check_the_certificate_and_its_name(self):
        daemon = self.serve(server=self.certificate("own"))
        secure = f"weirs://{daemon.address}"
        self.write("rows.csv", numbers(range(100_000)))
        self.assertIn("100,000 rows accepted", self.weir("send", f"{secure}/p/In1", "rows.csv", "--ca", "own.pem"))
        self.assertIn("not trusted", self.weir("status", secure, status=2))
        self.weir("status", daemon.uri, status=2)
        misnamed = self.serve(server=self.certificate("other", "DNS:other.example"))
        self.assertIn("mismatch", self.weir("status", f"weirs://{misnamed.address}", "--ca", "other.pem", status=2))

    def test_a_wrong_server_section_is_refused_by_check(self):
        self.certificate("a")
        self.certificate("b")
        for server, text in [
            ("read_token = 'x'", "needs a token beside it"),
            ("token = ''", "visible characters"),
            ("tls_cert = 'a.pem'", "both tls_cert and tls_key"),
            ("tls_cert = 'a.pem'\ntls_key = 'b.key'", "b.key"),
            ("max_body = 'much'", "must be a size"),
            ("tokn = 'x'", "did you mean 'token'?"),
        ]:
            self.assertIn(text, self.weir("check", self.config(server=server), status=2))

    def test_oversized_and_non_http_requests_are_refused_at_once(self):
        daemon = self.serve(server="max_body = '20MiB'")
        chunks = b"Transfer-Encoding: chunked\r\n\r\n"
        for request, status, text in [
            (POST + b"Content-Length: 99999999\r\n\r\n", 413, "20 MiB"),
            (POST + chunks + b"2\r\nn\n\r\n" + (b"100000\r\n" + b" " * 0xFFFFF + b"\n\r\n") * 21, 413, "20 MiB"),
            (POST + b"Content-Length: 20000000\r\n\r\nn\n" + b"1" * 18_000_000, 400, "16 MiB"),
            (POST + b"X: " + b"x" * 20_000, 431, "16 KiB"),
            (POST + chunks + b"1" * 40_000, 400, ""),
            (b"hello\r\n\r\n", 400, "not HTTP"),
            (b"GET /healthz HTTP/1.0\r\n\r\n", 400, "no Host"),
        ]:
            answer = answer_to(daemon.connect(), request)
            self.assertRegex(answer, rf"(?s)^HTTP/1.1 {status if text else 4}.*\"error\".*{text}")

    def test_a_slow_request_is_refused(self):
        daemon = self.serve(server="request_timeout = '200ms'")
        for request in [POST, POST + b"Content-Length: 9\r\n\r\nn\n"]:
            self.assertTrue(answer_to(daemon.connect(), request).startswith("HTTP/1.1 408"))
        self.assertEqual(answer_to(daemon.connect(), b""), "")

    def test_connections_have_a_limit(self):
        daemon = self.serve(server="max_connections = 2")
        subscribers = [daemon.subscribe("p/Out1") for _ in range(2)]
        self.assertIn("max_connections is 2", daemon.ask("GET", "/healthz")[1]["error"])
        subscribers[0].close()
        wait_for(lambda: daemon.ask("GET", "/healthz")[0] == 200)
