"""Runs a batch of queries through Weir, DuckDB or the model. Each returns one Answer for each query."""

import json
import os
import subprocess
from decimal import Decimal
from typing import NamedTuple

from estimates import estimate
from inputs import COLUMNS
from values import MICROSECOND, from_json, literal, parse_time, sql_type, to_json

# The timeout of one program, in seconds. It is generous, as it only turns a hang into a failure.
TIMEOUT = 300


class Answer(NamedTuple):
    rows: list
    error_times: list | None  # None for DuckDB, where a row error shows only as a missing row.


class Refusal(Exception):
    """A program did not run the batch to its end."""


def execute(command, folder):
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, check=False, timeout=TIMEOUT, stdin=subprocess.DEVNULL)
    except subprocess.TimeoutExpired as timeout:
        raise Refusal(f"{command[0]} did not end") from timeout
    return done.returncode, done.stderr.decode(errors="replace")


def read_lines(path):
    return [json.loads(line, parse_float=Decimal) for line in path.read_bytes().splitlines()]


def ask_weir(queries, inputs, folder):
    fields = ", ".join(f"{name} {sql_type(kind).replace('instant', 'timestamp')}" for name, kind in COLUMNS.items())
    lines = [(None, f"CREATE INPUT STREAM {name} ({fields}) TIME time") for name in inputs.streams]
    lines += [(query.name, statement) for query in queries for statement in query.statements]
    (folder / "module.sql").write_text("".join(f"{statement};\n" for _, statement in lines), encoding="utf-8")
    command = [os.environ["WEIR"], "run", "module.sql"]
    for stream, rows in inputs.streams.items():
        objects = [", ".join(f'"{name}": {to_json(kind, row.values[name])}' for name, kind in COLUMNS.items()) for row in rows]
        (folder / f"{stream}.jsonl").write_text("".join(f"{{{members}}}\n" for members in objects), encoding="utf-8")
        command += ["--in", f"{stream}={stream}.jsonl"]
    for name in ["ERRORS", *(query.name for query in queries)]:
        command += ["--out", f"{name}={name}.jsonl"]
    status, log = execute(command, folder)
    # As ERRORS is read, a status of 1 would mean that an input row was rejected.
    if status != 0:
        raise Refusal(f"Weir ended with status {status}:\n{log}")
    error_times = {query.name: [] for query in queries}
    for error in read_lines(folder / "ERRORS.jsonl"):
        line = int(error["statement"].rpartition(":")[2])
        error_times[lines[line - 1][0]].append(parse_time(error["time"]))

    def answer(query):
        records = read_lines(folder / f"{query.name}.jsonl")
        rows = [{name: from_json(kind, record[name]) for name, kind in query.columns.items()} for record in records]
        return Answer(rows, error_times[query.name])

    return [answer(query) for query in queries]


def ask_model(queries, _inputs, _folder):
    answers = []
    for query in queries:
        query.draft.error_times.clear()
        rows = [{"clock": row.time} | row.values for row in query.relation.model()]
        answers.append(Answer(rows, sorted(query.draft.error_times)))
    return answers


def duckdb_table(name, rows):
    fields = ", ".join(f"{column} {sql_type(kind).replace('instant', 'bigint')}" for column, kind in COLUMNS.items())
    records = [
        [str(row.time) if kind == "instant" else literal(kind, row.values[column]) for column, kind in COLUMNS.items()]
        + [str(row.time), str(row.step), str(index)]
        for index, row in enumerate(rows)
    ]
    inserts = "".join(f"INSERT INTO {name} VALUES ({', '.join(record)});\n" for record in records)
    return f"CREATE TABLE {name} ({fields}, _time bigint, _step bigint, _seq bigint);\n{inserts}"


def duckdb_export(kind, text):
    """Returns SQL that exports a value exactly. DuckDB's JSON would round a decimal to a double, and has its own time format."""
    if kind.endswith("[]"):
        return f"list_transform({text}, lambda item: {duckdb_export(kind[:-2], 'item')})"
    if kind in ("timestamp", "interval"):
        return f"epoch_us({text})"
    return f"CAST({text} AS varchar)" if kind == "decimal" else text


def duckdb_import(kind, value, tolerance):
    if value is None:
        return None
    if kind.endswith("[]"):
        return [duckdb_import(kind[:-2], item, None) for item in value]
    match kind:
        case "estimate":
            records = [record for record in value["inputs"] or [] if None not in record]
            return estimate(duckdb_import("double", value["value"], None), tolerance, list(zip(*records, strict=True)))
        case "timestamp" | "interval":
            return value * MICROSECOND
        case "double" | "decimal":
            return from_json(kind, value)
    return value


def duckdb_query(query):
    items = ", ".join(f"{duckdb_export(kind, name)} AS {name}" for name, kind in query.relation.columns.items())
    return f"SELECT _time AS clock, {items} FROM ({query.relation.duckdb}) ORDER BY _seq"


def ask_duckdb(queries, inputs, folder):
    # The optimizer may move an expression ahead of the test that guards it, and segment trees lose the order of ties.
    script = "SET threads = 1; SET TimeZone = 'UTC'; PRAGMA disable_optimizer; SET debug_window_mode = 'separate';\n"
    script += "".join(duckdb_table(name, rows) for name, rows in inputs.streams.items())
    script += "".join(f"COPY ({duckdb_query(query)}) TO '{query.name}.duckdb.json';\n" for query in queries)
    (folder / "duckdb.sql").write_text(script, encoding="utf-8")
    status, log = execute([os.environ.get("DUCKDB", "duckdb"), "-init", os.devnull, "-bail", "-f", "duckdb.sql"], folder)
    if status != 0:
        raise Refusal(f"DuckDB ended with status {status}:\n{log}")

    def answer(query):
        records, tolerances = read_lines(folder / f"{query.name}.duckdb.json"), query.draft.tolerances
        columns = query.columns.items()
        return Answer(
            [{name: duckdb_import(kind, row[name], tolerances.get(name)) for name, kind in columns} for row in records], None
        )

    return [answer(query) for query in queries]
