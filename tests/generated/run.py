"""Compares Weir's answers to random queries with those of a naive model, or of DuckDB."""

import argparse
import collections
import os
import pathlib
import random
import sys
import tempfile

from comparison import difference, is_open
from inputs import random_inputs
from programs import Refusal, ask_duckdb, ask_model, ask_weir
from queries import random_query
from relation import Draft

# The number of queries that share one module and one set of input rows.
BATCH = 25


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__, epilog="The variables WEIR and DUCKDB name the programs.")
    parser.add_argument("reference", choices=["model", "duckdb"])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=1000, help="how many queries")
    parser.add_argument("--only", type=int, metavar="N", help="run just query N")
    parser.add_argument("--keep", type=pathlib.Path, metavar="FOLDER", help="leave the last module, inputs and outputs there")
    parser.add_argument("--coverage", action="store_true", help="list how many queries with rows had each construct")
    return parser.parse_args()


class Run:
    def __init__(self, options, folder):
        self.options = options
        self.folder = folder
        self.counts = collections.Counter()
        self.features = collections.Counter()

    def check_batch(self, numbers):
        seed, for_duckdb = self.options.seed, self.options.reference == "duckdb"
        inputs = random_inputs(random.Random(f"{seed} inputs {numbers[0] // BATCH}"))
        self.check([random_query(Draft(seed, number, inputs, for_duckdb)) for number in numbers], inputs)

    def check(self, queries, inputs):
        ask_reference = ask_duckdb if self.options.reference == "duckdb" else ask_model
        try:
            answers = ask_weir(queries, inputs, self.folder)
            expectations = ask_reference(queries, inputs, self.folder)
        except Refusal as refusal:
            self.trace(refusal, queries, inputs)
            return
        for query, expected, actual in zip(queries, expectations, answers, strict=True):
            self.count(query, expected, actual)
            if found := difference(query.columns, expected, actual):
                self.fail([query], found)

    def trace(self, refusal, queries, inputs):
        """Bisects a batch that failed to run, to find the queries at fault."""
        failures = self.counts["failures"]
        if len(queries) > 1:
            self.check(queries[: len(queries) // 2], inputs)
            self.check(queries[len(queries) // 2 :], inputs)
        if self.counts["failures"] == failures:
            self.fail(queries, refusal)

    def count(self, query, expected, actual):
        values = [value for row in expected.rows for value in row.values()]
        self.counts.update(queries=1, empty=not expected.rows, rows=len(expected.rows), errors=len(actual.error_times))
        self.counts.update(values=len(values), open=sum(map(is_open, values)))
        if expected.rows:
            self.features.update(query.draft.features)

    def fail(self, queries, reason):
        self.counts["failures"] += 1
        options, number = self.options, queries[-1].draft.number
        print(f"FAILED: seed {options.seed}, query {number}")
        print("".join(f"  {statement};\n" for query in queries for statement in query.statements) + str(reason))
        programs = " ".join(f"{name}={os.environ[name]}" for name in ("WEIR", "DUCKDB") if name in os.environ)
        which = f"--only {number}" if len(queries) == 1 else f"--count {number + 1}"
        print(
            f"rerun: {programs} python3 -B {sys.argv[0]} {options.reference} --seed {options.seed} {which} --keep kept\n",
            flush=True,
        )

    def report(self):
        if self.options.coverage:
            for feature, count in sorted(self.features.items()):
                print(f"{count:6} {feature}")
        summary = (
            "Compared {queries:,} queries ({empty:,} with no rows): {rows:,} rows, {values:,} values ({open:,} left open),"
            " {errors:,} row errors. {failures:,} failed."
        )
        print(summary.format_map(self.counts))


def main():
    options = parse_options()
    for name in {"WEIR", "DUCKDB"} & os.environ.keys():
        if os.sep in os.environ[name]:  # The programs run in another folder.
            os.environ[name] = os.path.abspath(os.environ[name])
    with tempfile.TemporaryDirectory() as temporary:
        run = Run(options, options.keep or pathlib.Path(temporary))
        run.folder.mkdir(parents=True, exist_ok=True)
        numbers = range(options.count) if options.only is None else [options.only]
        for start in range(0, len(numbers), BATCH):
            run.check_batch(numbers[start : start + BATCH])
    run.report()
    return 1 if run.counts["failures"] or not run.counts["queries"] else 0


if __name__ == "__main__":
    sys.exit(main())
