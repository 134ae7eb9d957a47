"""Queries whose rows wait for later ones: cross-sections and lead."""

import itertools

from aggregates import aggregates
from expressions import constant, holds, leaf
from inputs import TIMER
from operators import ORDERED
from ordering import random_order, rank
from projections import carried
from relation import Relation, select_list
from summaries import can_fail, duckdb_results, key_of, random_keys, result_test
from windows import partition


def tile(index, size, tiles):
    """Returns the number that ntile gives. The first tiles have one row more than the others."""
    sizes = [size // tiles + (number < size % tiles) for number in range(tiles)]
    return next(number for number, end in enumerate(itertools.accumulate(sizes), 1) if index < end)


def random_rank(draft):
    """Returns a ranking function's type, its SQL, whether it tells ties apart, and its model.

    The model takes a row's index, and the sort keys of the partition's rows in order.
    """
    tiles = draft.choice([1, 2, 3, 7])
    return draft.choice(
        [
            ("long", "row_number()", True, lambda i, _: i + 1),
            ("long", f"ntile({tiles})", True, lambda i, keys: tile(i, len(keys), tiles)),
            ("long", "rank()", False, lambda i, keys: keys.index(keys[i]) + 1),
            ("long", "dense_rank()", False, lambda i, keys: len(set(keys[: i + 1]))),
            ("double", "percent_rank()", False, lambda i, keys: keys.index(keys[i]) / max(len(keys) - 1, 1)),
            ("double", "cume_dist()", False, lambda i, keys: (keys.index(keys[i]) + keys.count(keys[i])) / len(keys)),
            ("long", "count(*)", False, lambda i, keys: keys.index(keys[i]) + keys.count(keys[i])),
        ]
    )


def cross_section(draft, source):
    """Whole aggregates, or those of a frame in some order, and ranks, over the rows of each instant."""
    keys = random_keys(draft, source.columns) if draft.chance(0.3) else []
    order = random_order(draft, source.columns, random_keys(draft, source.columns))
    calls = aggregates(draft, source.columns, "cross-sections", with_ema=False)
    ranks = {draft.column_name(): random_rank(draft) for _ in range(draft.choice([0, 1, 2]))}
    draft.features.update(f"{text.partition('(')[0]} in cross-sections" for _, text, _, _ in ranks.values())
    back = draft.choice([None, None, None, 1, 1000])
    kept = carried(draft, source) | {source.instant: "instant"}
    columns = kept | {name: call.kind for name, call in calls.items()} | {name: kind for name, (kind, *_) in ranks.items()}
    qualify = result_test(draft, columns, calls)

    def results(section, row):
        members = [other for other in section if key_of(keys, other) == key_of(keys, row)]
        ranked = order.sort(members, lambda values: values)
        index = next(i for i, other in enumerate(ranked) if other is row)
        sort_keys = [tuple(other[name] is None or rank(other[name]) for name, _, _ in order.terms) for other in ranked]
        frame = members if back is None else ranked[max(index - back, 0) : index + 1]
        values = {name: row[name] for name in kept} | {name: call.model(frame) for name, call in calls.items()}
        return values | {name: model(index, sort_keys) for name, (*_, model) in ranks.items()}

    def model():
        rows = []
        for _, together in itertools.groupby(source.model(), lambda row: row.time):
            section = [row._replace(step=TIMER, values=dict(row.values)) for row in together]
            members = [row.values for row in section]
            rows += draft.surviving(section, lambda values, members=members: results(members, values))
        return [row for row in rows if holds(qualify, row.values)]

    def items(spell, by, tie_breaker, whole):
        frame = whole if back is None else f"{order.sql}{tie_breaker} ROWS {back} PRECEDING"
        texts = {name: name for name in kept} | {name: spell(call, f" OVER ({by}{frame})") for name, call in calls.items()}
        return select_list(
            texts | {name: f"{text} OVER ({by}{order.sql}{tie_breaker * splits})" for name, (_, text, splits, _) in ranks.items()}
        )

    everything = " ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"
    by = partition([*keys, source.instant])
    weir = items(lambda call, over: call.weir() + over, by, "", everything * draft.chance(0.2))
    weir = f"SELECT {weir} FROM {source.weir}" + (f" QUALIFY {qualify.weir}" if qualify else "")
    duckdb = items(lambda call, over: call.duckdb(over), by, ", _seq", f" ORDER BY _seq{everything}")
    duckdb = duckdb_results(f"SELECT {duckdb}, _time, {TIMER} AS _step, _seq FROM {source.duckdb}", calls, qualify)
    return Relation(columns, weir, duckdb, model, can_fail(calls), source.timed, section_key=source.instant)


def led(draft, source):
    """A call of lead. A row comes with its successor, or else at the end of input."""
    keys, kept, name = random_keys(draft, source.columns), carried(draft, source), draft.column_name()
    value, ahead, skips_nulls = leaf(draft, source.columns, draft.choice(ORDERED)), draft.choice([1, 1, 2, 5]), draft.chance(0.4)
    default = constant(draft, value.kind) if draft.chance(0.3) else None
    draft.features.add("lead" + " IGNORE NULLS" * skips_nulls)

    def model():
        rows, settled = source.model(), []
        for index, row in enumerate(rows):
            later = [
                (place, other)
                for place, other in enumerate(rows[index + 1 :], index + 1)
                if key_of(keys, other.values) == key_of(keys, row.values)
                and not (skips_nulls and value.model(other.values) is None)
            ]
            values = {column: row.values[column] for column in kept}
            if len(later) >= ahead:
                place, successor = later[ahead - 1]
                settled.append((place, successor._replace(values=values | {name: value.model(successor.values)})))
            else:
                last = row._replace(time=draft.inputs.last, step=TIMER, values=values | {name: default and default.model({})})
                settled.append((len(rows), last))
        return [row for _, row in sorted(settled, key=lambda pair: pair[0])]

    ignoring = " IGNORE NULLS" * skips_nulls
    call = f"lead({value.weir}, {ahead}{f', {default.weir}' if default else ''}{ignoring})"
    order = " ORDER BY time" * draft.chance(0.5)
    weir = f"SELECT {', '.join(kept)}, {call} OVER ({partition(keys)}{order}) AS {name} FROM {source.weir}"

    def of_successor(column):
        counted = f"CASE WHEN ({value.weir}) IS NOT NULL THEN {column} END" if skips_nulls else column
        return f"lead({counted}, {ahead}{ignoring}) OVER w"

    duckdb = f"SELECT {', '.join(kept)}, {call} OVER w AS {name}, {of_successor('_time')} AS _then,"
    duckdb += f" {of_successor('_step')} AS _cause, {of_successor('_seq')} AS _next, _seq AS _own"
    duckdb += f" FROM {source.duckdb} WINDOW w AS ({partition(keys)} ORDER BY _seq)"
    times = f"coalesce(_then, {draft.inputs.last}) AS _time, coalesce(_cause, {TIMER}) AS _step"
    duckdb = f"SELECT *, {times}, row_number() OVER (ORDER BY _next, _own) AS _seq FROM ({duckdb})"
    return Relation(kept | {name: value.kind}, weir, duckdb, model)
