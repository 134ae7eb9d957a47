"""The steps before and after aggregating, which frames and groups share."""

from expressions import condition, duckdb_test, holds
from relation import Relation, succeeds
from values import duration, identity


def key_of(names, values):
    return tuple(identity(values[name]) for name in names)


def random_keys(draft, columns):
    """Picks up to two columns to group by, mostly ones with few distinct values."""
    names = [name for name, kind in columns.items() if kind in ("string", "int", "bool", "double", "decimal", "long")]
    weights = [12 if name in ("k", "g") else 1 for name in names]
    return list(dict.fromkeys(draft.choices(names, weights, k=draft.choice([0, 1, 1, 1, 2])))) if names else []


def exact(columns):
    """Returns the columns with exact values. Only they may feed an expression, as a test of a rounded one could go either way."""
    return {name: kind for name, kind in columns.items() if kind != "estimate"}


def failing_arguments(calls):
    return [argument for call in calls.values() for argument in call.arguments if argument.can_fail]


def can_fail(calls):
    return bool(failing_arguments(calls)) or any(call.can_overflow for call in calls.values())


def admitted(draft, source, where, calls):
    """The rows that reach the aggregates: those that pass WHERE, and whose arguments can be computed."""
    failing = failing_arguments(calls)

    def check(values):
        for argument in failing:
            argument.model(values)
        return values

    def model():
        return draft.surviving([row for row in source.model() if holds(where, row.values)], check)

    tests = f"{duckdb_test(where)} AND {succeeds([argument.duckdb for argument in failing])}"
    return Relation(source.columns, source.weir, f"(SELECT * FROM {source.duckdb} WHERE {tests})", model)


def result_test(draft, columns, calls):
    """Returns a condition for HAVING or QUALIFY, or None.

    There is none if a sum can overflow, as the language does not say whether that is an error in a dropped row.
    """
    test = None if any(call.can_overflow for call in calls.values()) else condition(draft, exact(columns), 0.25)
    if test:
        draft.features.add("HAVING or QUALIFY")
    return test


def duckdb_results(query, calls, test):
    """Narrows DuckDB's 128-bit sums to longs, and applies the HAVING or QUALIFY condition `test`."""
    sums = {name: f"CAST({name} AS bigint)" for name, call in calls.items() if call.name == "sum" and call.kind == "long"}
    if sums:
        narrowed = ", ".join(f"{text} AS {name}" for name, text in sums.items())
        query = f"SELECT * REPLACE ({narrowed}) FROM ({query}) WHERE {succeeds(sums.values())}"
    return f"SELECT * FROM ({query}) WHERE {duckdb_test(test)}"


def random_expiry(draft, *sources):
    """Returns how long a key may be idle, or None, and the matching EXPIRE AFTER clause."""
    # The clause would reach into nested queries, whose models know nothing of it.
    if draft.for_duckdb or any(source.nested for source in sources) or not draft.chance(0.3):
        return None, ""
    draft.features.add("EXPIRE AFTER")
    idle = draft.length()
    return idle, f" EXPIRE AFTER {duration(idle)}"


def histories(rows, keys, idle):
    """Yields each row with its history: the rows of its key since that last expired, up to and including the row."""
    seen = {}
    for row in rows:
        key = key_of(keys, row.values)
        earlier = seen.get(key, [])
        if earlier and idle and row.time - earlier[-1].time > idle:
            earlier = []
        seen[key] = [*earlier, row]
        yield row, seen[key]
