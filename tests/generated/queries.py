"""Whole queries: one construct over the inputs, or over the results of others."""

from dataclasses import dataclass, replace

from frames import framed
from groups import running, windowed
from inputs import COLUMNS
from joins import as_of, interval_join
from projections import projected, united
from relation import Draft, Relation
from summaries import exact
from tables import over_table
from timers import delayed, ticks

# Each entry is a construct, the number of streams that it reads, and its weight in the random choice.
IN_BOTH = [
    (projected, 1, 5),
    (framed, 1, 5),
    (running, 1, 2),
    (windowed, 1, 6),
    (as_of, 2, 2),
    (interval_join, 2, 2),
    (united, 2, 1),
]
FOR_MODEL = [*IN_BOTH, (over_table, 0, 3), (delayed, 1, 1), (ticks, 0, 1)]
FOR_DUCKDB = [*IN_BOTH, (projected, 1, 12)]


@dataclass
class Query:
    draft: Draft
    name: str
    relation: Relation

    @property
    def columns(self):
        return {"clock": "instant"} | self.relation.columns

    @property
    def statements(self):
        return [*self.draft.statements, f"CREATE OUTPUT STREAM {self.name} AS SELECT now() AS clock, * FROM {self.relation.weir}"]


def input_stream(draft, name):
    return Relation(COLUMNS, name, name, lambda: draft.inputs.streams[name], timed=True)


def named(draft, relation):
    name = draft.stream_name()
    draft.statements.append(f"CREATE STREAM {name} AS {relation.weir}")
    return replace(relation, weir=name)


def as_source(draft, relation, common_tables, needs_name):
    """Turns a query into a source for FROM: a named stream, a WITH name, or a subquery."""
    columns = exact(relation.columns)
    source = replace(
        relation, columns=columns, duckdb=f"(SELECT {', '.join(columns)}, _time, _step, _seq FROM ({relation.duckdb}))"
    )
    if needs_name or relation.needs_name or draft.chance(0.3):
        return named(draft, source)
    if draft.chance(0.5):
        return replace(source, weir=f"({relation.weir})", nested=True)
    draft.features.add("WITH")
    name = draft.stream_name()
    common_tables.append(f"{name} AS ({relation.weir})")
    return replace(source, weir=name, nested=True)


def random_relation(draft, may_nest):
    forms = FOR_DUCKDB if draft.for_duckdb else FOR_MODEL
    make, arity, _ = draft.choices(forms, [weight for _, _, weight in forms])[0]
    sources, common_tables = [], []
    for _ in range(arity):
        if may_nest and draft.chance(0.4):
            sources.append(as_source(draft, random_relation(draft, False), common_tables, make is delayed))
        else:
            sources.append(input_stream(draft, draft.choice("AB")))
    relation = make(draft, *sources)
    return replace(relation, weir=f"WITH {', '.join(common_tables)} {relation.weir}") if common_tables else relation


def random_query(draft):
    return Query(draft, f"Q{draft.number}", named(draft, random_relation(draft, True)))
