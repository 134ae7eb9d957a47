"""Random deploys and edits, mixed with kills, sinks and bound projects.

WEIR_SEED sets the random seed, and WEIR_STEPS the number of actions.
"""

import concurrent.futures
import http.client
import json
import os
import random
import time

from harness import Case, sink, take, wait_for

SEEDS = [int(os.environ["WEIR_SEED"])] if "WEIR_SEED" in os.environ else [1, 2, 3]
STEPS = int(os.environ.get("WEIR_STEPS", "40"))
STREAMS = ["I", "A", "B", "C"]
BOUND = ["I", "A", "C"]
EXTRA_COLUMNS = {"x": 2, "y": 3}
SUBSCRIBER = "".join(f"CREATE INPUT STREAM {name} (id long, x long, y long);" for name in BOUND)


class Code:
    """A random module and its model. Each stream reads an earlier one, and copies, filters or duplicates its rows."""

    def __init__(self, rng):
        def some_of(columns):
            return ["id", *(column for column in columns if column != "id" and rng.random() < 0.7)]

        self.columns, self.steps = {"I": some_of(EXTRA_COLUMNS)}, {}
        self.sql = f"CREATE INPUT STREAM I ({', '.join(f'{column} long' for column in self.columns['I'])});\n"
        for place, name in enumerate(STREAMS[1:], 1):
            source, kind = rng.choice(STREAMS[:place]), rng.choice(["pass", "pass", "filter", "double"])
            self.columns[name] = rng.choice([self.columns[source], some_of(self.columns[source])])
            divisor = rng.randint(2, 9) if kind == "filter" else 1
            self.steps[name] = source, divisor, 2 if kind == "double" else 1
            select = f"SELECT {', '.join(self.columns[name])} FROM {source}"
            ending = {"pass": "", "filter": f" WHERE id % {divisor} = 0", "double": f" UNION ALL {select}"}[kind]
            self.sql += f"CREATE OUTPUT STREAM {name} AS {select}{ending};\n"

    def rows_for(self, number):
        row = {"id": number} | {column: number * factor for column, factor in EXTRA_COLUMNS.items()}
        counts = {"I": 1}
        for name, (source, divisor, copies) in self.steps.items():
            counts[name] = counts[source] * copies if number % divisor == 0 else 0
        return {name: [{column: row[column] for column in self.columns[name]}] * counts[name] for name in STREAMS}


def body_of(numbers):
    return "id,x,y\n" + "".join(f"{n},{n * EXTRA_COLUMNS['x']},{n * EXTRA_COLUMNS['y']}\n" for n in numbers)


class ChangingCode(Case):
    def start_daemons(self, seed):
        port = self.reserve_port()[1]
        self.write("q.sql", SUBSCRIBER)
        rest = "".join(sink(f"p/{name}", f"{seed}-own-{name}.jsonl") for name in STREAMS)
        rest += "[projects.q]\nmodule = 'q.sql'\n" + "".join(f"bindings.{name} = 'weir:/p/{name}'\n" for name in BOUND)
        rest += "".join(sink(f"q/{name}", f"{seed}-bound-{name}.jsonl") for name in BOUND)
        self.daemon = self.serve(self.code.sql, rest=rest, port=port, storage="checkpoint_size = '8KiB'")
        binding = f"bindings.C = 'weir://127.0.0.1:{port}/p/C'"
        remote = self.serve("CREATE INPUT STREAM C (id long);", binding, rest=sink("p/C", f"{seed}-remote.jsonl"), storage="")
        remote.wait_for_log("connected")
        return remote

    def ask_through_a_kill(self, *request, **headers):
        """Sends a request. Sometimes it kills the daemon while the request is in flight, restarts it and retries."""
        if self.rng.random() < 0.3:
            with concurrent.futures.ThreadPoolExecutor(1) as pool:
                first_try = pool.submit(self.daemon.ask, *request, **headers)
                time.sleep(self.rng.random() * 0.02)
                self.daemon.kill()
            self.assertIsInstance(first_try.exception(), (OSError, http.client.HTTPException, type(None)))
            self.daemon = self.daemon.again()
        status, answer = self.daemon.ask(*request, **headers)
        self.assertEqual(status, 200, answer)
        return answer

    def post(self):
        first = self.sent[-1].stop if self.sent else 0
        numbers = range(first, first + self.rng.randint(1, 150))
        headers = {"Content_Type": "text/csv", "Idempotency_Key": str(first)}
        self.assertEqual(
            self.ask_through_a_kill("POST", "/v1/streams/p/I", body_of(numbers), **headers)["accepted"], len(numbers)
        )
        self.sent.append(numbers)
        for number in numbers:
            for name, rows in self.code.rows_for(number).items():
                self.expected[name] += rows

    def reuse_a_key(self):
        numbers = self.rng.choice(self.sent)
        headers = {"Content_Type": "text/csv", "Idempotency_Key": str(numbers.start)}
        self.assertEqual(self.daemon.ask("POST", "/v1/streams/p/I", body_of(numbers), **headers)[1]["repeated"], len(numbers))
        self.assertEqual(self.daemon.ask("POST", "/v1/streams/p/I", body_of(n + 1 for n in numbers), **headers)[0], 422)

    def deploy(self):
        self.code = Code(self.rng)
        self.ask_through_a_kill("PUT", "/v1/projects/p", self.code.sql)

    def restart(self, edits=False):
        self.daemon.kill() if self.rng.random() < 0.7 else self.daemon.stop()
        if edits:
            self.code = Code(self.rng)
            self.daemon.config.with_suffix(".sql").write_text(f"{self.code.sql}-- {self.rng.random()}")
        self.daemon = self.daemon.again()

    def edit(self):
        self.restart(edits=True)

    def subscribe(self):
        name = self.rng.choice(STREAMS)
        rows = self.expected[name]
        self.assertEqual(self.daemon.subscribe(f"p/{name}").headers["Weir-After"], str(len(rows)))
        after = self.rng.randint(0, len(rows))
        self.assertTrue(take(self.daemon.subscribe(f"p/{name}?after={after}"), len(rows) - after) == rows[after:], name)

    def assert_has(self, file, name):
        """Checks a sink's file. It has the columns from when its daemon started, with NULL where the stream lacked one."""
        rows = [json.loads(line) for line in self.read(file).splitlines()]
        self.assertEqual(len(rows), len(self.expected[name]), file)
        for row, expected in zip(rows, self.expected[name], strict=True):
            self.assertEqual(row, {column: expected.get(column) for column in row | {"id": 0}}, file)

    def test_every_row_reaches_every_reader_once(self):
        for seed in SEEDS:
            with self.subTest(seed=seed):
                self.rng = random.Random(seed)
                self.code, self.sent, self.expected = Code(self.rng), [], {name: [] for name in STREAMS}
                remote = self.start_daemons(seed)
                self.post()
                actions = [self.post, self.deploy, self.restart, self.edit, self.subscribe, self.reuse_a_key]
                for action in self.rng.choices(actions, [8, 5, 2, 1, 2, 1], k=STEPS):
                    action()
                wait_for(lambda seed=seed: self.read(f"{seed}-remote.jsonl").count("\n") >= len(self.expected["C"]))
                remote.stop()
                self.daemon.stop()
                self.assert_has(f"{seed}-remote.jsonl", "C")
                for name in STREAMS:
                    self.assert_has(f"{seed}-own-{name}.jsonl", name)
                for name in BOUND:
                    self.assert_has(f"{seed}-bound-{name}.jsonl", name)
