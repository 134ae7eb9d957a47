"""A table that the input streams write to, and a query that follows it."""

from aggregates import ORDER_MATTERS, aggregates
from expressions import clause, condition, holds
from groups import group_by, items
from inputs import COLUMNS
from operators import ORDERED
from ordering import random_order
from relation import Relation
from summaries import key_of, random_keys, result_test
from values import sql_type

FIELDS = {name: kind for name, kind in COLUMNS.items() if kind in ORDERED}
DATA = [name for name in FIELDS if name != "id"]


def insert(draft, table):
    """Returns the stream that the statement reads, its SQL, and a function that lists one row's (old, new) commits.

    `update` and `delete` return the same three things.
    """
    changed = draft.sample(DATA, draft.choice([3, len(DATA)]))
    update = f" ON CONFLICT DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in changed)}"
    conflict = draft.choice([update, update, update, " ON CONFLICT DO NOTHING", ""])

    def commits(contents, row):
        old = contents.get(row.values["id"])
        if not old:
            return [(None, row.values)]
        if not conflict:
            draft.error_times.append(row.time)
        return [(old, old | {name: row.values[name] for name in changed})] if conflict == update else []

    return "A", f"INSERT INTO {table} SELECT {', '.join(FIELDS)} FROM A{conflict}", commits


def matching(draft, table):
    stream, name, test = draft.choice("ABB"), draft.choice(["id", "id", "k"]), draft.choice(["", " AND r.b"])

    def found(contents, row):
        applies = row.values[name] is not None and (not test or row.values["b"])
        return [old for _, old in sorted(contents.items()) if applies and old[name] == row.values[name]]

    return stream, f"{stream} r WHERE {table}.{name} = r.{name}{test}", found


def update(draft, table):
    stream, words, found = matching(draft, table)
    changed = draft.sample(DATA, 4)

    def commits(contents, row):
        return [(old, old | {name: row.values[name] for name in changed}) for old in found(contents, row)]

    return stream, f"UPDATE {table} SET {', '.join(f'{name} = r.{name}' for name in changed)} FROM {words}", commits


def delete(draft, table):
    stream, words, found = matching(draft, table)
    return stream, f"DELETE FROM {table} USING {words}", lambda contents, row: [(old, None) for old in found(contents, row)]


def versions(draft, writers):
    """Yields each input row, the table's rows after it, and the old and new versions of the rows that it wrote."""
    contents = {}
    arrivals = [(row, stream) for stream, rows in draft.inputs.streams.items() for row in rows]
    for row, stream in sorted(arrivals, key=lambda arrival: arrival[0].when):
        before = {}
        for read, _, commits in writers:
            for old, new in commits(contents, row) if read == stream else []:
                before.setdefault((old or new)["id"], old)
                if new:
                    contents[new["id"]] = new
                else:
                    del contents[old["id"]]
        touched = [values for key, old in before.items() for values in (old, contents.get(key)) if values]
        yield row, [values for _, values in sorted(contents.items())], touched


def over_table(draft):
    table = draft.stream_name()
    writers = [make(draft, table) for make in [insert, *draft.sample([update, delete], draft.randint(1, 2))]]
    draft.statements.append(
        f"CREATE TABLE {table} (id int KEY, {', '.join(f'{name} {sql_type(FIELDS[name])}' for name in DATA)})"
    )
    draft.statements += [sql for _, sql, _ in writers]
    keys, where, order = random_keys(draft, FIELDS), condition(draft, FIELDS, 0.3), random_order(draft, FIELDS, ["id"])
    calls = aggregates(draft, FIELDS, "tables")
    columns = {name: FIELDS[name] for name in keys} | {name: call.kind for name, call in calls.items()}
    having = result_test(draft, columns, calls)

    def results(group):
        sample, rows = group
        ranked = order.sort(rows, lambda values: values)
        values = {name: call.model(ranked if call.name in ORDER_MATTERS else rows) for name, call in calls.items()}
        return {name: sample[name] for name in keys} | values

    def model():
        pending = []
        for row, contents, touched in versions(draft, writers):
            for key, sample in {key_of(keys, values): values for values in touched if holds(where, values)}.items():
                members = [values for values in contents if holds(where, values) and key_of(keys, values) == key]
                pending.append(row._replace(values=(sample, members)))
        return [row for row in draft.surviving(pending, results) if holds(having, row.values)]

    weir = f"SELECT {items(keys, calls, lambda call: call.weir(order.sql if call.name in ORDER_MATTERS else ''))} FROM {table}"
    # An aggregate over a subquery that follows a table is refused.
    return Relation(
        columns, weir + clause("WHERE", where) + group_by(keys) + clause("HAVING", having), None, model, needs_name=True
    )
