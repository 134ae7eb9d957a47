"""Queries with no state: SELECT with WHERE, and UNION ALL."""

from expressions import clause, column, condition, duckdb_test, expression, holds, leaf
from operators import ORDERED
from relation import Relation, select_list, succeeds
from values import ORDINARY


def carried(draft, source):
    """Picks the columns to pass through: the time and the keys, and a few more at random."""
    return {name: kind for name, kind in source.columns.items() if name in ("time", "k", "g") or draft.chance(0.2)}


def projected(draft, source):
    kinds = [*ORDINARY, "bool", "long", "double", "string", "string"] if draft.for_duckdb else ORDERED
    items = {name: column(source.columns, name) for name in carried(draft, source)}
    for kind in draft.choices(kinds, k=draft.randint(1, 3)):
        items[draft.column_name()] = expression(draft, source.columns, kind, draft.randint(1, 3), may_fail=True)
    where = condition(draft, source.columns, 0.2)
    failing = [item.duckdb for item in items.values() if item.can_fail]

    def model():
        rows = [row for row in source.model() if holds(where, row.values)]
        return draft.surviving(rows, lambda values: {name: item.model(values) for name, item in items.items()})

    weir = f"SELECT {select_list({name: item.weir for name, item in items.items()})} FROM {source.weir}{clause('WHERE', where)}"
    duckdb = f"SELECT {select_list({name: item.duckdb for name, item in items.items()})}, _time, _step, _seq"
    duckdb += f" FROM {source.duckdb} WHERE {duckdb_test(where)} AND {succeeds(failing)}"
    return Relation({name: item.kind for name, item in items.items()}, weir, duckdb, model, bool(failing), source.timed)


def united(draft, *sources):
    by_name = draft.chance(0.5)
    columns = {"k": "string"} | {draft.column_name(): kind for kind in draft.choices(ORDERED, k=3)}
    branches = []
    for source in sources:
        # By name, the second branch has its columns in another order, and lacks one.
        names = draft.sample(list(columns), len(columns) - 1) if by_name and branches else columns
        # An int is widened to meet the other branch's long.
        kinds = {name: "int" if branches and columns[name] == "long" else columns[name] for name in names}
        branches.append((source, {name: leaf(draft, source.columns, kind) for name, kind in kinds.items()}))

    def model():
        rows = [
            row._replace(values=dict.fromkeys(columns) | {name: item.model(row.values) for name, item in items.items()})
            for source, items in branches
            for row in source.model()
        ]
        return sorted(rows, key=lambda row: row.when)

    word = " UNION ALL BY NAME " if by_name else " UNION ALL "
    draft.features.add(word.strip())
    lists = [(source, select_list({name: item.weir for name, item in items.items()})) for source, items in branches]
    weir = word.join(f"SELECT {items} FROM {source.weir}" for source, items in lists)
    duckdb = word.join(
        f"SELECT {items}, _time, _step, _seq, {index} AS _branch FROM {source.duckdb}"
        for index, (source, items) in enumerate(lists)
    )
    order = "row_number() OVER (ORDER BY _time, _step, _branch, _seq)"
    duckdb = f"SELECT {', '.join(columns)}, _time, _step, {order} AS _seq FROM ({duckdb})"
    return Relation(columns, weir, duckdb, model)
