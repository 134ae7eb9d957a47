"""Whole queries: one construct over the inputs, or over the results of others."""

from dataclasses import dataclass, replace

from filters import distinct, limited, looked_up
from frames import framed
from groups import bucketed, running, totalled, windowed, windowed_together
from inputs import COLUMNS
from joins import as_of, interval_join
from projections import projected, united
from relation import Draft, Relation
from sections import cross_section, led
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
    (bucketed, 1, 3),
    (totalled, 1, 2),
    (cross_section, 1, 4),
    (led, 1, 2),
    (distinct, 1, 1),
    (limited, 1, 1),
    (looked_up, 0, 2),
]
# These need a source whose rows have their time in a column, and end with the input. They get it from KEEPING_TIME.
NEEDING_TIME = [bucketed, totalled, cross_section, led, limited]
# These read named streams: DELAY must, and ORDER BY would make the running frames of its own subqueries whole.
NEEDING_NAMES = [delayed, totalled, limited]
KEEPING_TIME = [(projected, 1, 1), (framed, 1, 1), (cross_section, 1, 1)]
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


def random_relation(draft, levels, forms=None):
    """Returns a construct whose sources may be nested up to `levels` deep."""
    forms_of_sources = forms
    forms = forms or (FOR_DUCKDB if draft.for_duckdb else FOR_MODEL)
    make, arity, _ = draft.choices(forms, [weight for _, _, weight in forms])[0]
    sources, common_tables = [], []
    for _ in range(arity):
        if levels and make is cross_section and not forms_of_sources and draft.chance(0.4):
            groups = draft.choice([windowed_together, bucketed])(draft, input_stream(draft, draft.choice("AB")))
            sources.append(as_source(draft, groups, common_tables, False))
        elif levels and draft.chance(0.4):
            inner = random_relation(draft, levels - 1, KEEPING_TIME if make in NEEDING_TIME else forms_of_sources)
            sources.append(as_source(draft, inner, common_tables, make in NEEDING_NAMES))
        else:
            sources.append(input_stream(draft, draft.choice("AB")))
    gets_rows_at_end = bool(sources) and all(source.at_end for source in (sources if make is united else sources[:1]))
    # Over such rows, groups and frames are whole, and these two constructs model running ones.
    if gets_rows_at_end and make in (running, framed):
        make = projected
    # A join refuses such rows on its right side alone.
    if arity == 2 and sources[1].at_end and not gets_rows_at_end:
        make = united
    relation = make(draft, *sources)
    relation.at_end |= gets_rows_at_end and make is not delayed
    return replace(relation, weir=f"WITH {', '.join(common_tables)} {relation.weir}") if common_tables else relation


def random_query(draft):
    return Query(draft, f"Q{draft.number}", named(draft, random_relation(draft, 3)))
