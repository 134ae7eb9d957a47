"""Queries that choose among rows: DISTINCT, LIMIT with or without ORDER BY, and IN or EXISTS over a table."""

from expressions import condition, duckdb_test, holds
from inputs import COLUMNS, TIMER
from ordering import random_order
from relation import Relation
from summaries import key_of, random_keys
from values import sql_type


def distinct(draft, source):
    draft.features.add("DISTINCT")
    names = random_keys(draft, source.columns) or [next(name for name, kind in source.columns.items() if "[" not in kind)]

    def model():
        firsts = {}
        for row in source.model():
            firsts.setdefault(key_of(names, row.values), row._replace(values={name: row.values[name] for name in names}))
        return list(firsts.values())

    listed = ", ".join(names)
    duckdb = f"SELECT DISTINCT ON ({listed}) {listed}, _time, _step, _seq FROM {source.duckdb} ORDER BY _seq"
    return Relation({name: source.columns[name] for name in names}, f"SELECT DISTINCT {listed} FROM {source.weir}", duckdb, model)


def limited(draft, source):
    """A LIMIT over the whole run. With ORDER BY, its rows come at the end of input."""
    limit, offset = draft.choice([0, 1, 5, 30]), draft.choice([0, 0, 3])
    order = random_order(draft, source.columns, []) if draft.chance(0.5) else None
    draft.features.add("ORDER BY with LIMIT on a stream" if order else "plain LIMIT")

    def model():
        rows = source.model()
        if order:
            rows = [row._replace(time=draft.inputs.last, step=TIMER) for row in order.sort(rows, lambda row: row.values)]
        return rows[offset : offset + limit]

    listed, ending = ", ".join(source.columns), f" LIMIT {limit} OFFSET {offset}"
    weir = f"SELECT {listed} FROM {source.weir}{order.sql if order else ''}{ending}"
    duckdb = f"SELECT * FROM {source.duckdb} ORDER BY _seq{ending}"
    if order:
        place = f"row_number() OVER ({order.sql}, _seq)"
        duckdb = f"SELECT {listed}, {draft.inputs.last} AS _time, {TIMER} AS _step, {place} AS _seq FROM {source.duckdb}"
        duckdb = f"SELECT * FROM ({duckdb}) ORDER BY _seq{ending}"
    return Relation(source.columns, weir, duckdb, model, timed=source.timed and not order, at_end=bool(order))


def looked_up(draft):
    """The rows of A, tested against a table that has the first row of B for each id."""
    table, result = draft.stream_name(), draft.column_name()
    fields = {name: COLUMNS[name] for name in ("id", "k", "g", "b", "i", "l", "d", "s")}
    declared = ", ".join(f"{name} {sql_type(kind)}{' KEY' * (name == 'id')}" for name, kind in fields.items())
    draft.statements.append(f"CREATE TABLE {table} ({declared})")
    draft.statements.append(f"INSERT INTO {table} SELECT {', '.join(fields)} FROM B ON CONFLICT DO NOTHING")
    name, where = draft.choice(list(fields)), condition(draft, fields, 0.4)
    form, negation, is_filter = draft.choice(["IN", "IN", "EXISTS"]), "NOT " * draft.chance(0.4), draft.chance(0.5)
    draft.features.add(f"{negation}{form} over a table")

    def answer(row):
        contents = {}
        for other in draft.inputs.streams["B"]:
            if other.step < row.step:
                contents.setdefault(other.values["id"], other.values)
        stored, sought = [values[name] for values in contents.values() if holds(where, values)], row.values[name]
        found = sought is not None and sought in stored
        if form == "IN" and not found and stored and (sought is None or None in stored):
            return None
        return found != bool(negation)

    def model():
        rows = [row._replace(values={"id": row.values["id"], result: answer(row)}) for row in draft.inputs.streams["A"]]
        return [row._replace(values=row.values | {result: True}) for row in rows if row.values[result]] if is_filter else rows

    def query(rows, condition_text, extra):
        test = f"{name} {negation}IN (SELECT {name} FROM {rows}{f' WHERE {condition_text}' if condition_text else ''})"
        if form == "EXISTS":
            test = f"{negation}EXISTS (SELECT 1 FROM {rows} WHERE {name} = A.{name}{f' AND ({condition_text})' if condition_text else ''})"
        return f"SELECT id, {'true' if is_filter else test} AS {result}{extra} FROM A" + f" WHERE {test}" * is_filter

    stored = "(SELECT DISTINCT ON (id) * FROM B ORDER BY _seq) AS stored"
    duckdb = query(stored, f"stored._step < A._step AND ({duckdb_test(where)})", ", _time, _step, _seq")
    return Relation({"id": "int", result: "bool"}, query(table, where and where.weir, ""), duckdb, model)
