"""Queries with OVER."""

import math

from aggregates import aggregates
from expressions import clause, condition, constant, holds, leaf
from operators import ORDERED
from projections import carried
from relation import Relation, select_list
from summaries import admitted, can_fail, duckdb_results, histories, random_expiry, random_keys, result_test
from values import duration


def earlier_frame(draft):
    """Like random_frame, for a frame that ends before the current row."""
    is_unbounded = draft.chance(0.25)
    if draft.chance(0.5):
        end = draft.choice([1, 1, 2, 5])
        start = end + draft.choice([0, 1, 3, 19])
        words = f"ROWS BETWEEN {'UNBOUNDED' if is_unbounded else start} PRECEDING AND {end} PRECEDING"
        return "earlier ROWS", words, f"ORDER BY _seq {words}", lambda rows: rows[0 if is_unbounded else -start - 1 : -end]
    end = draft.length()
    start = math.inf if is_unbounded else end + draft.choice([0, draft.length(), draft.length()])
    words = f"RANGE BETWEEN {'UNBOUNDED' if is_unbounded else duration(start)} PRECEDING AND {duration(end)} PRECEDING"
    first = "UNBOUNDED" if is_unbounded else f"{start * 1000000 + 500000}::hugeint"
    duckdb = f"ORDER BY _time::hugeint * 1000000 + _seq RANGE BETWEEN {first} PRECEDING AND {end * 1000000 - 500000}::hugeint PRECEDING"
    return "earlier RANGE", words, duckdb, lambda rows: [row for row in rows if end <= rows[-1].time - row.time <= start]


def random_frame(draft):
    """Returns a frame's name, its SQL for Weir and for DuckDB, and a function that selects its rows from a key's history."""
    if draft.chance(0.25):
        return earlier_frame(draft)
    form = draft.choice(["ROWS", "RANGE", "unbounded"])
    spelling = draft.choice(["{} {} PRECEDING", "{} BETWEEN {} PRECEDING AND CURRENT ROW"])
    if form == "ROWS":
        count = draft.choice([0, 1, 2, 3, 4, 9, 19])
        words = spelling.format(form, count)
        return form, words, f"ORDER BY _seq {words}", lambda rows: rows[-count - 1 :]
    if form == "RANGE":
        length = draft.choice([0, draft.length(), draft.length(), draft.length()])
        # With _seq in the low digits, no row has a later peer. The extra half step includes all rows of the oldest time.
        duckdb = f"ORDER BY _time::hugeint * 1000000 + _seq RANGE {length * 1000000 + 500000}::hugeint PRECEDING"
        words = spelling.format(form, duration(length))
        return form, words, duckdb, lambda rows: [row for row in rows if rows[-1].time - row.time <= length]
    return form, draft.choice(["", spelling.format("ROWS", "UNBOUNDED")]), "ORDER BY _seq", lambda rows: rows


def random_position(draft, columns):
    """Returns a call of row_number or lag: its type, its SQL, and a function that computes it from a key's history."""
    if draft.chance(0.3):
        draft.features.add("row_number")
        return "long", "row_number()", len
    value = leaf(draft, columns, draft.choice(ORDERED))
    back, default = draft.choice([1, 1, 0, 2, 5]), constant(draft, value.kind) if draft.chance(0.3) else None
    arguments = [value.weir, str(back), default.weir] if default else [value.weir, str(back)] if back != 1 else [value.weir]

    skips_nulls = back != 0 and draft.chance(0.3)
    draft.features.add("lag IGNORE NULLS" if skips_nulls else "lag")

    def model(rows):
        if skips_nulls:
            rows = [*(row for row in rows[:-1] if value.model(row.values) is not None), rows[-1]]
        if back < len(rows):
            return value.model(rows[-back - 1].values)
        return default.model({}) if default else None

    return value.kind, f"lag({', '.join(arguments)}{' IGNORE NULLS' * skips_nulls})", model


def framed(draft, source):
    form, words, duckdb_words, cut = random_frame(draft)
    keys = random_keys(draft, source.columns)
    partition = f"PARTITION BY {', '.join(keys)} " if keys else ""
    where = condition(draft, source.columns, 0.2)
    positions = {draft.column_name(): random_position(draft, source.columns) for _ in range(draft.choice([0, 0, 1, 2]))}
    # Arguments may fail only without lag and row_number: these may run in another operator, which would count the failed row.
    calls = aggregates(draft, source.columns, f"{form} frames", form == "unbounded", not positions and draft.chance(0.3))
    kept = carried(draft, source)
    columns = kept | {name: call.kind for name, call in calls.items()} | {name: kind for name, (kind, _, _) in positions.items()}
    qualify = result_test(draft, columns, calls)
    idle, expiry = random_expiry(draft, source) if "RANGE" not in form else (None, "")
    rows = admitted(draft, source, where, calls)

    def results(history):
        frame = [row.values for row in cut(history)]
        values = {name: history[-1].values[name] for name in kept} | {name: call.model(frame) for name, call in calls.items()}
        return values | {name: position(history) for name, (_, _, position) in positions.items()}

    def model():
        pending = [row._replace(values=history) for row, history in histories(rows.model(), keys, idle)]
        return [row for row in draft.surviving(pending, results) if holds(qualify, row.values)]

    def items(spell, over):
        texts = {name: name for name in kept} | {name: spell(call) for name, call in calls.items()}
        return select_list(texts | {name: text + over for name, (_, text, _) in positions.items()})

    window = f"({partition}{'ORDER BY time ' * (source.timed and draft.chance(0.3))}{words})"
    over, named = (" OVER w", f" WINDOW w AS {window}") if draft.chance(0.5) else (f" OVER {window}", "")
    weir = f"SELECT {items(lambda call: call.weir() + over, over)} FROM {source.weir}"
    weir += clause("WHERE", where) + named + clause("QUALIFY", qualify) + expiry
    duckdb = f"SELECT {items(lambda call: call.duckdb(' OVER w'), ' OVER w')}, _time, _step, _seq FROM {rows.duckdb}"
    duckdb = duckdb_results(f"{duckdb} WINDOW w AS ({partition}{duckdb_words})", calls, qualify)
    return Relation(columns, weir, duckdb, model, can_fail(calls) or bool(expiry), source.timed)
