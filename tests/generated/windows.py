"""The kinds of window, each as a way to sort rows into groups that close at some moment."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from inputs import TIMER
from periods import duckdb_calendar, duckdb_floor, in_zone, months, random_periods, whole_days
from summaries import key_of
from values import DAY, MICROSECOND, SECOND, duration, parse_time


class Group(NamedTuple):
    time: int
    step: int
    start: int
    rows: list


@dataclass
class Window:
    name: str
    weir: str
    groups: Callable  # Maps all the rows to their Groups. Groups that close together are in the order of their first rows.
    duckdb: Callable | None  # Wraps DuckDB's SQL for a relation, adding the columns _window, _start and _close.
    # Weir's SQL for the window's bounds, if it has any.
    start: str = "window_start"
    end: str | None = "window_end"


def by_time(name, weir, keys, spans, duckdb):
    def groups(rows):
        found = {}
        for row in rows:
            for start, end in spans(row.time):
                found.setdefault((start, key_of(keys, row.values)), Group(end - 1, TIMER, start, [])).rows.append(row)
        return found.values()

    return Window(name, weir, groups, lambda source: f"SELECT *, _start AS _window FROM ({duckdb(source)})")


def tumble(draft, keys, _columns):
    periods = random_periods(draft)
    start, end = periods.duckdb

    def duckdb(source):
        return f"SELECT *, {start} AS _start, {end} - 1 AS _close FROM {source}"

    return by_time("TUMBLE", f"TUMBLE({periods.weir})", keys, lambda time: [periods.around(time)], duckdb)


def bucket(draft, keys, _columns):
    """A GROUP BY on time_bucket or date_trunc. DuckDB computes the same call, unless it needs nanoseconds."""
    zone, width = draft.inputs.zone, draft.length()
    micros = f"make_timestamp({duckdb_floor(MICROSECOND)} // {MICROSECOND})"
    if draft.inputs.unit > SECOND and draft.chance(0.4):
        unit, walls, count = draft.choice([("day", whole_days, DAY), ("week", whole_days, 7 * DAY), ("month", months, 1)])
        weir, around = f"date_trunc('{unit}', time, '{zone}')", in_zone(zone, 0, functools.partial(walls, count))
        start, end = duckdb_calendar(zone, unit)
    else:
        offset = draft.choice([0, 0, draft.inputs.unit])
        origin = parse_time("2000-01-03") + offset
        weir = f"time_bucket({duration(width)}, time{f', {duration(offset)}' if offset else ''})"
        call = f"time_bucket(to_microseconds({width // MICROSECOND}), {micros}, to_microseconds({offset // MICROSECOND}))"
        start = f"epoch_us({call}) * {MICROSECOND}" if draft.inputs.unit >= MICROSECOND else duckdb_floor(width, origin)
        end = f"{start} + {width}"

        def around(time):
            return time - (time - origin) % width, time - (time - origin) % width + width

    def duckdb(source):
        return f"SELECT *, {start} AS _start, {end} - 1 AS _close FROM {source}"

    return replace(by_time("buckets", weir, keys, lambda time: [around(time)], duckdb), start=weir, end=None)


def hop(draft, keys, _columns):
    step = draft.inputs.unit * draft.choice([1, 2, 3, 5])
    size = step * draft.randint(1, 4) + draft.choice([0, 0, draft.inputs.unit])

    def spans(time):
        return [(start, start + size) for start in range(time - time % step, time - size, -step)]

    def duckdb(source):
        starts = f"unnest(range({duckdb_floor(step)}, _time - {size}, -{step}))"
        return f"SELECT *, _start + {size} - 1 AS _close FROM (SELECT *, {starts} AS _start FROM {source})"

    return by_time("HOP", f"HOP({duration(size)}, {duration(step)})", keys, spans, duckdb)


def runs(rows, keys, is_over):
    """Splits each key's rows into runs, ordered by their first rows. `is_over(run, row)` says whether `row` starts a new run."""
    found, latest = [], {}
    for row in rows:
        key = key_of(keys, row.values)
        if key not in latest or is_over(latest[key], row):
            latest[key] = []
            found.append(latest[key])
        latest[key].append(row)
    return found


def partition(names):
    return f"PARTITION BY {', '.join(names)}" if names else ""


def session(draft, keys, _columns):
    gap = draft.length()

    def groups(rows):
        found = runs(rows, keys, lambda run, row: row.time >= run[-1].time + gap)
        return [Group(run[-1].time + gap - 1, TIMER, run[0].time, run) for run in found]

    def duckdb(source):
        order, run = f"({partition(keys)} ORDER BY _seq)", f"({partition([*keys, '_window'])})"
        marked = f"SELECT *, _time - lag(_time) OVER {order} >= {gap} AS _begins FROM {source}"
        numbered = f"SELECT *, count(*) FILTER (WHERE _begins) OVER {order} AS _window FROM ({marked})"
        bounds = f"min(_time) OVER {run} AS _start, max(_time) OVER {run} + {gap} - 1 AS _close"
        return f"SELECT *, {bounds} FROM ({numbered})"

    return Window("SESSION", f"SESSION({duration(gap)})", groups, duckdb)


def by_amount(draft, name, weir, keys, is_full):
    def groups(rows):
        found = runs(rows, keys, lambda run, _: is_full(run))
        places = {id(row): place for place, row in enumerate(rows)}
        full = sorted(filter(is_full, found), key=lambda run: places[id(run[-1])])
        end = max([draft.inputs.last, *(row.time for row in rows)])
        closed = [Group(*run[-1].when, run[0].time, run) for run in full]
        return closed + [Group(end, TIMER, run[0].time, run) for run in found if not is_full(run)]

    return Window(name, weir, groups, None)


def by_rows(draft, keys, _columns):
    count = draft.choice([1, 2, 3, 5, 10])
    return by_amount(draft, "TUMBLE by ROWS", f"TUMBLE({count} ROWS)", keys, lambda run: len(run) >= count)


def by_volume(draft, keys, columns):
    names = [name for name, kind in columns.items() if kind == "int"]
    if not names:
        return by_rows(draft, keys, columns)
    name, volume = draft.choice(names), draft.choice([1, 5, 12, 100])

    def is_full(run):
        return sum(row.values[name] or 0 for row in run) >= volume

    return by_amount(draft, "TUMBLE by volume", f"TUMBLE({volume} OF {name})", keys, is_full)


def random_window(draft, keys, columns):
    makers = [tumble, tumble, tumble, hop, session] + ([] if draft.for_duckdb else [by_rows, by_volume])
    return draft.choice(makers)(draft, keys, columns)
