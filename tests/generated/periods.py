"""The ways in which TUMBLE and TICKS divide time into periods."""

import bisect
import datetime
import functools
import zoneinfo
from collections.abc import Callable
from dataclasses import dataclass

from values import DAY, EPOCH, HOUR, MICROSECOND, MINUTE, SECOND, duration, moment_of, nanos

FIRST_MONDAY = 4 * DAY


@dataclass
class Periods:
    weir: str
    around: Callable  # Returns the start and the end of the period that contains a time.
    duckdb: tuple | None  # DuckDB's SQL for the start and the end of the period that contains _time.


def duckdb_floor(width, origin=0):
    return f"(_time - ((_time - {origin}) % {width} + {width}) % {width})"


def wall_time(zone, time):
    offset = datetime.datetime.fromtimestamp(time // SECOND, zoneinfo.ZoneInfo(zone)).utcoffset()
    return time + int(offset.total_seconds()) * SECOND


@functools.cache
def times_showing(zone, wall):
    """Returns the one or two instants at which the zone's clocks show `wall`. If they skip it, returns the time of the jump."""
    offsets = {wall_time(zone, near) - near for near in (wall - DAY, wall + DAY)}
    if times := [wall - offset for offset in offsets if wall_time(zone, wall - offset) == wall]:
        return times
    return [next(time for time in range(wall - max(offsets), wall + DAY, MINUTE) if wall_time(zone, time) > wall)]


def in_zone(zone, offset, walls_near):
    """Returns a Periods.around whose periods begin at the local times that `walls_near` lists for a day, plus `offset`."""

    @functools.cache
    def boundaries(day):
        return sorted(time for wall in walls_near(day * DAY) for time in times_showing(zone, wall + offset))

    def around(time):
        times = boundaries(time // DAY)
        index = bisect.bisect_right(times, time)
        return times[index - 1], times[index]

    return around


def parts_of_days(width, midnight):
    return [day + part for day in range(midnight - 2 * DAY, midnight + 3 * DAY, DAY) for part in range(0, DAY, width)]


def whole_days(width, midnight):
    start = midnight - (midnight - (FIRST_MONDAY if width == 7 * DAY else 0)) % width
    return [start + count * width for count in range(-3, 4)]


def months(width, midnight):
    date = moment_of(midnight)
    start = ((date.year - 1970) * 12 + date.month - 1) // width * width
    return [nanos(EPOCH.replace(1970 + month // 12, month % 12 + 1)) for month in range(start - width, start + 3 * width, width)]


def duckdb_calendar(zone, unit):
    local = f"timezone('{zone}', timezone('UTC', make_timestamp({duckdb_floor(MICROSECOND)} // {MICROSECOND})))"
    start = f"date_trunc('{unit}', {local})::timestamp"
    return tuple(f"epoch_us(timezone('{zone}', {wall})) * {MICROSECOND}" for wall in (start, f"{start} + INTERVAL 1 {unit}"))


def even_periods(draft):
    draft.features.add("even periods")
    width = draft.length()
    offset = draft.choice([0, 0, draft.inputs.unit]) % width

    def around(time):
        start = time - (time - offset) % width
        return start, start + width

    start = duckdb_floor(width, offset)
    return Periods(duration(width) + (f", {duration(offset)}" if offset else ""), around, (start, f"{start} + {width}"))


def calendar_periods(draft):
    zone = draft.inputs.zone
    choices = [("1 DAY", whole_days, DAY), ("1 WEEK", whole_days, 7 * DAY), ("1 MONTH", months, 1)]
    offset = 0
    if not draft.for_duckdb:
        choices += [("1 DAY", whole_days, DAY), ("3 DAYS", whole_days, 3 * DAY), ("3 MONTHS", months, 3)]
        if draft.inputs.unit <= HOUR:
            choices += [(duration(width), parts_of_days, width) for width in (30 * MINUTE, HOUR, 2 * HOUR, 7 * HOUR)]
    words, walls, width = draft.choice(choices)
    if not draft.for_duckdb and walls is not parts_of_days:
        offset = draft.choice([0, 0, 0, 150 * MINUTE, 17 * HOUR])
    draft.features.add(f"periods of {words} in a zone")
    weir = f"{words}, '{zone}'" + (f", {duration(offset)}" if offset else "")
    return Periods(weir, in_zone(zone, offset, functools.partial(walls, width)), duckdb_calendar(zone, words.split()[1]))


def random_periods(draft):
    return calendar_periods(draft) if draft.inputs.unit > SECOND and draft.chance(0.6) else even_periods(draft)
