"""Deploying, status, live time and stopping."""

import json
import signal

from harness import RELAY, Case, numbers, take, take_numbers, wait_for

COUNTS = """
CREATE INPUT STREAM In1 (time timestamp, n long) TIME time;
CREATE OUTPUT STREAM Out1 AS SELECT count(*) AS n FROM In1 GROUP BY TUMBLE(100 MILLISECONDS);
"""


class Deploying(Case):
    def test_a_module_is_deployed_with_its_files_and_with_input_and_output_bindings(self):
        self.write("lib/twice.sql", "CREATE FUNCTION twice(x) AS 2 * x;")
        daemon = self.serve(RELAY + "CREATE INPUT STREAM Back (n long);", rest="[projects.q]\nmodule = 'daemon1.sql'")
        self.write("desk/shared.sql", "CREATE SCHEMA N (n long);")
        self.write(
            "desk/new/parts/scale.sql",
            "IMPORT '../../shared'; IMPORT 'twice'; CREATE PARAMETER k long; CREATE INPUT STREAM A N;"
            "CREATE OUTPUT STREAM B AS SELECT twice(n) * $k AS n FROM A;",
        )
        self.write(
            "desk/new/top.sql",
            "CREATE PARAMETER k long; CREATE INPUT STREAM A (n long);"
            "LOAD MODULE 'parts/scale' AS s INPUT A = A OUTPUT B = 'weir:/q/Back' PARAMETERS k = $k;",
        )
        deploy = ["deploy", f"{daemon.uri}/new", "desk/new/top.sql", "--param", "k=5", "--bind", "A=weir:/p/Out1"]
        self.assertIn("would start, from 3 files", self.weir(*deploy, "--dry-run"))
        self.assertEqual(daemon.ask("GET", "/v1/projects/new")[0], 404)
        rows = daemon.subscribe("q/Back")
        for n in (1, 2):
            self.weir(*deploy)
            daemon.post("p/In1", numbers([n]))
            self.assertEqual(take_numbers(rows, 1), [10 * n])
            self.assertIn("runs the new code", self.weir(*deploy))
            self.assertIn("'new' is bound to 'p'", self.weir("undeploy", f"{daemon.uri}/p", status=2))
            self.assertIn("weir:/p/Out1 -> weir:/new/A: dropped note", self.weir("status", f"{daemon.uri}/new"))
            self.weir("undeploy", f"{daemon.uri}/new")
        self.weir("undeploy", f"{daemon.uri}/p")
        daemon.post("q/Back", numbers([7]))
        self.assertEqual(take_numbers(rows, 1), [7])
        self.assertEqual([p["name"] for p in json.loads(self.weir("status", daemon.uri, "--json"))["projects"]], ["q"])

    def test_deployed_code_cannot_reach_other_files_or_unlisted_hosts(self):
        _, port = self.reserve_port()
        private = self.write("private.sql", "CREATE SCHEMA Secret (n long);")
        self.write("lib/notes.txt", "a secret")
        daemon = self.serve(rest=f"[peers.'127.0.0.1:{port}']")
        for name in ["private", private, "../private", "lib/../private", "notes.txt", "daemon1.toml"]:
            status, answer = daemon.ask("PUT", "/v1/projects/new", f"IMPORT '{name}';")
            self.assertEqual(status, 400)
            self.assertIn("cannot find the file", answer["error"])
        body = json.dumps({"module": str(private), "files": {}})
        self.assertIn("was not sent", daemon.ask("PUT", "/v1/projects/new", body, Content_Type="application/json")[1]["error"])

        self.write("new.sql", RELAY)
        _, other_port = self.reserve_port()
        deploy = ["deploy", f"{daemon.uri}/new", "new.sql", "--bind"]
        self.assertIn("[peers]", self.weir(*deploy, f"Out1=weir://127.0.0.1:{other_port}/p/In1", status=2))
        self.weir(*deploy, f"Out1=weir://127.0.0.1:{port}/p/In1")
        self.weir("undeploy", f"{daemon.uri}/new")

    def test_a_compile_error_reports_its_location_and_starts_nothing(self):
        daemon = self.serve()
        self.write("bad.sql", "CREATE STREAM S AS SELECT n FROM Absent;")
        self.assertTrue(self.weir("deploy", f"{daemon.uri}/bad", "bad.sql", status=2).startswith("bad.sql:1:34: error"))
        self.assertEqual(len(daemon.ask("GET", "/v1/projects")[1]["projects"]), 1)


class Running(Case):
    def test_windows_close_while_no_rows_arrive(self):
        for key in ["clock = 'arrival'", "idle = '10ms'"]:
            daemon = self.serve(COUNTS, key)
            rows = daemon.subscribe("p/Out1")
            daemon.post("p/In1", "time,n\n2024-01-02,1\n")
            self.assertEqual(take_numbers(rows, 1), [1])

    def test_a_live_querys_windows_close_while_no_rows_arrive(self):
        for key in ["clock = 'arrival'", "idle = '10ms'"]:
            daemon = self.serve(COUNTS.splitlines()[1], key)
            rows = daemon.open("POST", "/v1/query/p", "SELECT count(*) AS n FROM In1 GROUP BY TUMBLE(100 MILLISECONDS)")
            daemon.post("p/In1", "time,n\n2024-01-02,1\n")
            self.assertEqual(take_numbers(rows, 1), [1])

    def test_a_project_past_max_memory_stops_and_names_its_largest_statement(self):
        self.write("other.sql", RELAY)
        sql = (
            "CREATE INPUT STREAM In1 (n long, note string);\n"
            "CREATE STREAM Counts AS SELECT n, count(*) AS c FROM In1 GROUP BY n;\n"
            "CREATE STREAM Notes AS SELECT last(note) AS note FROM In1 GROUP BY n % 5000;"
        )
        daemon = self.serve(sql, "max_memory = '2MB'", rest="[projects.other]\nmodule = 'other.sql'")
        body = "n,note\n" + "".join(f"{n},{'x' * 1000}\n" for n in range(10_000))
        status, answer = daemon.ask("POST", "/v1/streams/p/In1", body, Content_Type="text/csv")
        self.assertEqual(status, 503)
        self.assertRegex(answer["error"], r"max_memory.*Notes \(.*daemon1.sql:3\)")
        self.assertEqual(daemon.ask("GET", "/v1/projects/p")[1]["state"], "failed")
        self.assertEqual(daemon.ask("GET", "/healthz")[0], 503)
        self.assertEqual(daemon.post("other/In1", numbers([1]))["accepted"], 1)
        self.weir("undeploy", f"{daemon.uri}/p")
        self.assertEqual(daemon.ask("GET", "/healthz")[0], 200)

    def test_a_paced_file_waits_for_its_times_while_live_rows_run(self):
        self.write("day.csv", "time,n\n2024-01-02T00:00:00,1\n2024-01-02T00:00:00.05,2\n2024-01-03T00:00:00,3\n")
        daemon = self.serve(
            COUNTS + "CREATE TABLE Closed (n long KEY); INSERT INTO Closed SELECT * FROM Out1;",
            rest="[[sources]]\nstream = 'p/In1'\nfile = 'day.csv'",
            flags=["--speed", "2"],
        )
        self.assertEqual(wait_for(lambda: daemon.rows("GET", "/v1/tables/p/Closed")), [{"n": 2}])
        daemon.post("p/Closed", numbers([9]))
        self.assertEqual(daemon.metric('weir_rows_total{project="p",stream="In1"'), 2)

    def test_pacing_changes_no_result(self):
        self.write("counts.sql", COUNTS)
        self.write("a.csv", "time,n\n" + "".join(f"2024-01-02T00:00:{n / 100:06.3f},{n}\n" for n in range(3000)))
        self.write("b.csv", "time,n\n2024-01-02T00:00:10,1\nx,2\n2024-01-02T00:00:05,3\n")
        run = ["run", "counts.sql", "--in", "In1=a.csv", "--in", "In1=b.csv", "--log-level", "error"]
        self.assertEqual(self.weir(*run, "--speed", "100", status=1), self.weir(*run, status=1))

    def test_sigterm_lets_a_request_finish_and_delivers_all_its_output(self):
        daemon = self.serve(rest="[[sinks]]\nstream = 'p/Out1'\nfile = 'out.jsonl'")
        rows = daemon.subscribe("p/Out1")

        def body():
            yield numbers([0]).encode()
            take(rows, 1)
            daemon.process.send_signal(signal.SIGTERM)
            daemon.wait_for_log("stopping")
            yield "".join(f"{n}\n" for n in range(1, 20_000)).encode()

        self.assertEqual(daemon.post("p/In1", body())["accepted"], 20_000)
        self.assertEqual([json.loads(line)["n"] for line in rows.read().splitlines()], list(range(1, 20_000)))
        self.assertEqual(daemon.process.wait(), 0)
        self.assertEqual(len((self.folder / "out.jsonl").read_text().splitlines()), 20_000)

    def test_the_log_can_be_json_and_has_levels(self):
        daemon = self.serve(flags=["--log-format", "json", "--log-level", "debug"])
        daemon.post("p/In1", 'n\n"x\ny"\n')
        daemon.stop()
        lines = [json.loads(line) for line in daemon.log().splitlines()]
        self.assertEqual({line["level"] for line in lines}, {"debug", "info", "warning"})
        self.assertIn("POST /v1/streams/p/In1", [line["message"] for line in lines])

    def test_a_port_in_use_is_refused_before_a_sink_is_emptied(self):
        kept = self.write("out.csv", "kept")
        config = self.config(rest="[[sinks]]\nstream = 'p/Out1'\nfile = 'out.csv'", port=self.serve().port)
        self.assertIn("cannot listen on", self.weir("serve", config, status=2))
        self.assertEqual(kept.read_text(), "kept")
