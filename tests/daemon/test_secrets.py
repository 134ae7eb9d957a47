"""Tokens never cross a network unencrypted, and secrets never appear in messages."""

import json
import os

from harness import Case, wait_for

SECRET = "hunter2x"
CLEAR = "would cross the network in the clear"
PROJECT = "projects.p.module = 'm.sql'\n"
BOUND = PROJECT + "projects.p.bindings.In1 = '{scheme}://{host}/q/S'\npeers.'{host}' = {{ {keys} }}\n"
NATS = PROJECT + "[[sinks]]\nstream = 'p/In1'\nsubject = 's'\n"
DELAYED = """
CREATE PARAMETER wait interval;
CREATE INPUT STREAM I (n long);
CREATE OUTPUT STREAM O AS SELECT * FROM DELAY(I, $wait);
"""
WINDOWS = """
CREATE PARAMETER key string;
CREATE PARAMETER width interval;
CREATE PARAMETER rows long;
CREATE PARAMETER twice interval = $width * 2;
CREATE SCHEMA Base (n long, note string DEFAULT $key);
CREATE INPUT STREAM In1 Base;
CREATE STREAM Given AS SELECT count(*) AS n FROM In1 GROUP BY TUMBLE($width);
CREATE STREAM Written AS SELECT count(*) AS n FROM In1 WHERE n < $rows GROUP BY TUMBLE(7 MINUTES);
CREATE STREAM Framed AS SELECT sum(n) OVER (ROWS $rows PRECEDING) AS n FROM In1;
CREATE STREAM Failing AS SELECT regexp_matches(note, note || $key) AS is_found FROM In1;
LOAD MODULE 'late' AS late INPUT I = In1 PARAMETERS wait = $twice;
"""


class Checking(Case):
    def check(self, toml, status, sql="CREATE INPUT STREAM In1 (n long);"):
        """Runs `weir check` on a config. That command opens no socket, so the config may name any host."""
        self.write("m.sql", sql)
        return self.weir("check", self.write("c.toml", toml), status=status)


class TokensInTheClear(Checking):
    def test_a_daemon_beyond_loopback_needs_tls(self):
        tls = self.certificate("own")
        for host in ["0.0.0.0", "[::]", "desk.example", "127.0.0.1.example", "localhost.example"]:
            server = f"[server]\nlisten = '{host}:0'\ntoken = 't'\n"
            self.assertIn(CLEAR, self.check(server, 2))
            self.assertIn(CLEAR, self.check(server + "tls_elsewhere = false", 2))
            self.check(server + "tls_elsewhere = true", 0)
            self.check(server + tls, 0)
        self.assertIn("needs a token", self.check("[server]\nlisten = '0.0.0.0:0'\ntls_elsewhere = true", 2))
        for host in ["127.0.0.2", "[::1]", "LocalHost"]:
            self.check(f"[server]\nlisten = '{host}:0'\ntoken = 't'\n", 0)

    def test_a_binding_with_a_token_needs_tls(self):
        for scheme, host, keys, status in [
            ("weir", "desk.example:1", "token = 't'", 2),
            ("weir", "desk.example:1", "token = 't', tls_elsewhere = true", 0),
            ("weir", "desk.example:1", "", 0),
            ("weirs", "desk.example:1", "token = 't'", 0),
            ("weir", "localhost:1", "token = 't'", 0),
        ]:
            said = self.check(BOUND.format(scheme=scheme, host=host, keys=keys), status)
            self.assertEqual(CLEAR in said, status == 2, said)

    def test_a_deploy_cannot_send_a_peers_token_in_the_clear(self):
        daemon = self.serve(rest="[peers.'desk.example:1']\ntoken = 't'")
        module = self.write("m.sql", "CREATE INPUT STREAM In1 (n long);")
        deploy = ["deploy", f"{daemon.uri}/q", module, "--dry-run", "--bind"]
        self.assertIn(CLEAR, self.weir(*deploy, "In1=weir://desk.example:1/q/S", status=2))
        self.weir(*deploy, "In1=weirs://desk.example:1/q/S")

    def test_a_nats_token_or_password_needs_tls(self):
        for keys, status in [
            ("nats = 'nats://bus.example'\ntoken = 't'", 2),
            ("nats = ['nats://localhost', 'nats://bus.example:1']\nuser = 'u'\npassword = 'p'", 2),
            ("nats = 'nats://u:p@bus.example:1'", 2),
            ("nats = 'nats://u:p@bus.example:1'\ntls_elsewhere = true", 0),
            ("nats = 'tls://u:p@bus.example:1'", 0),
            ("nats = 'nats://u:p@[::1]:1'", 0),
            ("nats = 'nats://bus.example:1'", 0),
        ]:
            self.assertEqual(CLEAR in self.check(NATS + keys, status), status == 2, keys)
        self.assertIn(CLEAR, self.check(PROJECT + "cluster = { servers = ['nats://bus.example'], token = 't' }", 2))

    def test_each_client_refuses_before_it_connects(self):
        daemon = self.serve(server="token = 't'")
        # Weir treats this short form of 127.0.0.1 as a host name, so it stands in for a host beyond loopback.
        uri = f"weir://127.1:{daemon.port}"
        rows, module = self.write("rows.csv", "n\n1\n"), self.write("m.sql", "CREATE INPUT STREAM I (n long);")
        for command in [
            ["send", f"{uri}/p/In1", rows],
            ["subscribe", f"{uri}/p/Out1"],
            ["query", f"{uri}/p", "SELECT 1"],
            ["status", uri],
            ["deploy", f"{uri}/q", module],
            ["undeploy", f"{uri}/p"],
        ]:
            self.assertIn(CLEAR, self.weir(*command, status=2, env={**os.environ, "WEIR_TOKEN": "t"}))
        named = self.serve(server="token = 't'\nhosts = ['127.1']")
        self.assertIn("p: running", self.weir("status", f"weir://127.1:{named.port}", "--token=t", "--tls-elsewhere"))


class Masking(Checking):
    def assert_masked(self, said, *shown):
        self.assertNotIn(SECRET[:5], said)
        for text in shown:
            self.assertIn(text, said)

    def test_a_quoted_config_line_has_no_secret(self):
        for toml, shown in [
            ("server = { token = '@', max_body = 'much' }", "{ token = '***', max_body = 'much' }"),
            ("server.tokn = '@'", "did you mean 'token'?"),
            ("server.token = '@ '", "server.token = '***'\n         ^~~~~\n"),
            ("server.max_body = 'much' # token = '@'", "'much' # ***"),
            ("server.token = @", "server.token = ***"),
            ("server.token = '@", "server.token = ***"),
            ('server.token = """\n@\\q"""', "unknown escape"),
            ("server.token = 'a'\nserver.token = '@'", "cannot redefine"),
            ("[peers]\ntoken = '@'", "expected a table"),
            ("server.token = 'a${@!}'", "has no variable"),
            ("server.token = ['@']", "expected a single value"),
            ("server = { tls_cert = 'a', tls_key = '-----BEGIN @' }", "must name a file"),
            (PROJECT + "stores.s.redis = 'redis://u:@'", "redis://u:***"),
            (NATS + "nats = 'nats://u:@'", "must be a number"),
            (PROJECT + "sources = [{ stream = 'p/In2', websocket = 'wss://h/@', send = '@' }]", "wss://h/***"),
            (PROJECT + "projects.p.parameters = { kee = '@' }", "has no parameter 'kee'"),
        ]:
            self.assert_masked(self.check(toml.replace("@", SECRET), 2), shown)
        self.assertNotIn("12345", self.check("server.token = 123456789012345678901234567890", 2))

    def test_a_url_has_no_credentials(self):
        for toml in [
            f"stores.s.redis = 'redis://:{SECRET}@h:1'",
            f"projects.p.bindings.In1 = 'weir://u:{SECRET}@h/q/S'",
            f"sinks = [{{ stream = 'p/In1', tcp = 'u:{SECRET}@h:1' }}]",
        ]:
            self.assert_masked(self.check(PROJECT + toml, 2), "***@h")
        self.assert_masked(self.weir("run", "m.sql", f"--in=In1=ftp://u:{SECRET}@h/a", "--out=In1=-", status=2), "@h/a")
        for uri in [f"weir://u:{SECRET}@localhost", f"http://u:{SECRET}@localhost"]:
            self.assert_masked(self.weir("status", uri, status=2), "***@localhost")

    def test_a_stray_argument_is_masked(self):
        for flags in [["--tokn", SECRET], [f"--tokn={SECRET}"]]:
            self.assert_masked(self.weir("status", "weir://localhost", *flags, status=2), "--tokn")
        self.assert_masked(self.weir("check", "m.sql", "--param", "key", SECRET, status=2), "not expected")
        self.assert_masked(self.weir("check", "m.sql", f"--param=key:{SECRET}", status=2), "NAME=VALUE")

    def test_a_failed_row_that_holds_a_parameter_is_logged_without_it(self):
        sql = "CREATE PARAMETER key string; CREATE INPUT STREAM In1 (n long);"
        sql += "CREATE STREAM Signed AS SELECT n, $key AS key FROM In1; CREATE TABLE T (key string KEY, n long);"
        daemon = self.serve(sql + "INSERT INTO T BY NAME SELECT * FROM Signed;", f"parameters.key = '{SECRET}'")
        self.assertEqual(daemon.post("p/In1", "n\n1\n2\n")["failed"], 1)
        self.assertIn('"key":"***"', daemon.log())
        self.assertNotIn(SECRET, daemon.log() + daemon.open("GET", "/v1/projects/p/faults").read().decode())

    def test_an_error_about_a_parameter_hides_its_value(self):
        toml = PROJECT + f"projects.p.parameters.key = '{SECRET}'"
        for sql, shown in [
            ("CREATE PARAMETER key long;", "parameter 'key' must be long, but is '***'"),
            ("CREATE PARAMETER key string; CREATE PARAMETER n long = $key::long;", "error: "),
            ("CREATE PARAMETER key string; CREATE STREAM T AS SELECT * FROM TICKS(1 DAY, $key);", "'***'"),
        ]:
            self.assert_masked(self.check(toml, 2, sql), shown)

    def test_the_daemon_shows_no_parameter(self):
        self.write("lib/late.sql", DELAYED)
        daemon = self.serve(
            WINDOWS,
            f"clock = 'arrival'\nparameters = {{ key = '({SECRET}', width = '4321s', rows = 8764 }}",
            flags=["--log-level", "debug"],
        )
        daemon.post("p/In1", "n,note\n1,a\n")
        wait_for(lambda: "regular expression" in daemon.log())
        paths = ["/v1/projects", "/v1/projects/p/dataflow", "/v1/projects/p/faults", f"/metrics?token={SECRET}"]
        said = "".join(daemon.open("GET", path).read().decode() for path in paths) + daemon.log()
        self.assert_masked(said, "tumbling window of ***", "delay of ***", "of 7 minutes", "/metrics?token=***")
        self.assertNotRegex(said, r"4,?321 s|8,?642 s|8,765")
        self.assertRegex(self.weir("explain", daemon.config), r"4,?321 s")

    def test_the_answer_to_a_deploy_quotes_no_secret(self):
        self.write("q.sql", "CREATE PARAMETER key string; CREATE INPUT STREAM I (n long);")
        other = f"q = {{ module = 'q.sql', parameters.key = '{SECRET}', bindings.I = 'weir:/p/Out1' }}"
        daemon = self.serve(rest=f"[projects]\n{other}")
        changed = "CREATE INPUT STREAM In1 (n long); CREATE OUTPUT STREAM Out1 AS SELECT n::double AS n FROM In1;"
        answer = daemon.ask("PUT", "/v1/projects/p?dry_run=true", changed)[1]
        self.assert_masked(json.dumps(answer), "parameters.key = '***'")
