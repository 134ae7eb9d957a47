"""Queries with GROUP BY over a stream."""

import itertools

from aggregates import aggregates
from expressions import clause, condition, holds
from inputs import TIMER, Row
from ordering import random_order
from relation import Relation, select_list
from summaries import admitted, can_fail, duckdb_results, exact, histories, key_of, random_expiry, random_keys, result_test
from windows import bucket, hop, partition, random_window, tumble


def summary(keys, calls, rows):
    values = [row.values for row in rows]
    return {name: values[0][name] for name in keys} | {name: call.model(values) for name, call in calls.items()}


def result_columns(source, keys, calls):
    return {name: source.columns[name] for name in keys} | {name: call.kind for name, call in calls.items()}


def items(keys, calls, spell):
    return select_list({name: name for name in keys} | {name: spell(call) for name, call in calls.items()})


def group_by(terms):
    return f" GROUP BY {', '.join(terms)}" if terms else ""


def running(draft, source):
    keys, where = random_keys(draft, source.columns), condition(draft, source.columns, 0.2)
    calls = aggregates(draft, source.columns, "running groups", may_fail=draft.chance(0.3))
    columns = result_columns(source, keys, calls)
    having = result_test(draft, columns, calls)
    idle, expiry = random_expiry(draft, source)
    rows = admitted(draft, source, where, calls)

    def model():
        pending = [row._replace(values=history) for row, history in histories(rows.model(), keys, idle)]
        return [
            row for row in draft.surviving(pending, lambda history: summary(keys, calls, history)) if holds(having, row.values)
        ]

    weir = f"SELECT {items(keys, calls, lambda call: call.weir())} FROM {source.weir}"
    weir += clause("WHERE", where) + group_by(keys) + clause("HAVING", having) + expiry
    duckdb = f"SELECT {items(keys, calls, lambda call: call.duckdb(' OVER w'))}, _time, _step, _seq FROM {rows.duckdb}"
    duckdb = duckdb_results(f"{duckdb} WINDOW w AS ({partition(keys)} ORDER BY _seq)", calls, having)
    return Relation(columns, weir, duckdb, model, can_fail(calls) or bool(expiry))


def windowed(draft, source, make_window=random_window):
    keys, where = random_keys(draft, source.columns), condition(draft, source.columns, 0.2)
    window = make_window(draft, keys, source.columns)
    calls = aggregates(draft, source.columns, window.name, may_fail=draft.chance(0.3))
    columns = result_columns(source, keys, calls)
    having = result_test(draft, columns, calls)
    order, limit = None, None
    if keys and window.name in ("TUMBLE", "HOP") and not can_fail(calls) and draft.chance(0.5):
        draft.features.add("ORDER BY with LIMIT")
        order, limit = random_order(draft, exact(columns), draft.choice([keys, []])), draft.choice([1, 2, 3, 100])
    start, end = draft.column_name(), draft.column_name()
    bounds = {name: text for name, text in ((start, window.start), (end, window.end)) if text}
    rows = admitted(draft, source, where, calls)

    def results(group):
        times = {start: group.start, end: group.time + 1}
        return summary(keys, calls, group.rows) | {name: times[name] for name in bounds}

    def model():
        pending = sorted((Row(group.time, group.step, group) for group in window.groups(rows.model())), key=lambda row: row.when)
        kept = [row for row in draft.surviving(pending, results) if holds(having, row.values)]
        if not order:
            return kept
        windows = itertools.groupby(kept, lambda row: row.time)
        return [row for _, together in windows for row in order.sort(together, lambda row: row.values)[:limit]]

    selected = [items(keys, calls, lambda call: call.weir()), *(f"{text} AS {name}" for name, text in bounds.items())]
    terms = draft.choice([["ALL"], [*keys, window.weir]]) if window.name == "buckets" else [*keys, window.weir]
    weir = f"SELECT {', '.join(selected)} FROM {source.weir}"
    weir += clause("WHERE", where) + group_by(terms) + clause("HAVING", having)
    weir += f"{order.sql} LIMIT {limit}" if order else ""
    duckdb = None
    if draft.for_duckdb:
        times = f"min(_start) AS {start}, min(_close) + 1 AS {end}, min(_close) AS _end, min(_seq) AS _first"
        duckdb = f"SELECT {items(keys, calls, lambda call: call.duckdb())}, {times} FROM ({window.duckdb(rows.duckdb)})"
        duckdb = duckdb_results(duckdb + group_by([*keys, "_window"]), calls, having)
        rank = f"row_number() OVER (PARTITION BY _end{order.sql + ', ' if order else ' ORDER BY '}_first)"
        duckdb = f"SELECT *, {rank} AS _rank FROM ({duckdb})" + (f" QUALIFY _rank <= {limit}" if order else "")
        duckdb = f"SELECT *, _end AS _time, {TIMER} AS _step, row_number() OVER (ORDER BY _end, _rank) AS _seq FROM ({duckdb})"
    section_key = start if window.name in ("TUMBLE", "HOP", "buckets") else None
    return Relation(columns | dict.fromkeys(bounds, "instant"), weir, duckdb, model, can_fail(calls), section_key=section_key)


def windowed_together(draft, source):
    """Groups by a window whose groups all close together."""
    return windowed(draft, source, draft.choice([tumble, hop]))


def bucketed(draft, source):
    return windowed(draft, source, bucket)


def totalled(draft, source):
    """A total of the whole run, with or without ORDER BY. It has keys, as one without them has a row even for no rows."""
    keys, where = random_keys(draft, source.columns) or ["k"], condition(draft, source.columns, 0.2)
    calls = aggregates(draft, source.columns, "totals")
    columns = result_columns(source, keys, calls)
    order = random_order(draft, exact(columns), []) if draft.chance(0.6) and not can_fail(calls) else None
    rows = admitted(draft, source, where, calls)

    def model():
        groups = {}
        for row in rows.model():
            groups.setdefault(key_of(keys, row.values), []).append(row)
        pending = [Row(draft.inputs.last, TIMER, group) for group in groups.values()]
        totals = draft.surviving(pending, lambda group: summary(keys, calls, group))
        return order.sort(totals, lambda row: row.values) if order else totals

    terms = keys if order and draft.chance(0.7) else [*keys, "TUMBLE(ALL)"]
    weir = f"SELECT {items(keys, calls, lambda call: call.weir())} FROM {source.weir}{clause('WHERE', where)}"
    weir += group_by(terms) + (order.sql if order else "")
    duckdb = f"SELECT {items(keys, calls, lambda call: call.duckdb())}, min(_seq) AS _first FROM {rows.duckdb}{group_by(keys)}"
    place = f"row_number() OVER ({order.sql + ', ' if order else 'ORDER BY '}_first)"
    duckdb = (
        f"SELECT *, {draft.inputs.last} AS _time, {TIMER} AS _step, {place} AS _seq FROM ({duckdb_results(duckdb, calls, None)})"
    )
    return Relation(columns, weir, duckdb, model, can_fail(calls), at_end=True)
