"""Random rows for the two input streams, A and B."""

from dataclasses import dataclass
from typing import NamedTuple

from values import DAY, EXTREME, HOUR, MINUTE, ORDINARY, SECOND, parse_time

# An instant is a timestamp that is only passed along. DuckDB holds it as an integer, which keeps its nanoseconds.
COLUMNS = {
    "time": "instant",
    "id": "int",
    "k": "string",
    "g": "int",
    "b": "bool",
    "i": "int",
    "l": "long",
    "x": "double",
    "y": "double",
    "d": "decimal",
    "s": "string",
    "u": "string",
    "t": "timestamp",
    "v": "interval",
    "ls": "long[]",
    "ss": "string[]",
}
# Pairs of a start time and a time zone. The rows begin shortly before the zone changes its clocks, or before 1970.
SETTINGS = [
    ("2024-03-10", "America/New_York"),
    ("2024-11-03", "America/New_York"),
    ("2024-10-26 20:00:00", "Europe/London"),
    ("2024-04-06 10:00:00", "Australia/Lord_Howe"),
    ("2018-11-03 22:00:00", "America/Sao_Paulo"),
    ("2018-02-17 21:00:00", "America/Sao_Paulo"),
    ("1970-01-01", "Asia/Kolkata"),
]
# The `step` of a row that a timer emits. It sorts after every input row of the same time.
TIMER = 10**6


class Row(NamedTuple):
    time: int
    step: int  # The position in arrival order of the input row that caused this row.
    values: dict

    @property
    def when(self):
        return self.time, self.step


@dataclass
class Inputs:
    streams: dict
    unit: int  # Most times are multiples of this, as are all widths, so rows often fall on boundaries.
    zone: str
    first: int
    last: int


def random_values(random, extreme_share):
    values = {}
    for name, kind in COLUMNS.items():
        if kind != "instant":
            pool = EXTREME if random.random() < extreme_share else ORDINARY
            values[name] = None if random.random() < 0.12 else random.choice(pool[kind])
    keys = {"id": random.randrange(7), "k": random.choice(["a", "a", "a", "é", "é", "", None])}
    return values | keys | {"g": random.choice([1, 1, 2, None])}


def random_inputs(random):
    start, zone = random.choice(SETTINGS)
    unit = random.choice([1, SECOND, 15 * MINUTE, 15 * MINUTE, HOUR, 6 * HOUR, 2 * DAY])
    extreme_share = random.choice([0.03, 0.15, 0.3])
    time = parse_time(start) - 12 * unit
    arrivals = []
    for _ in range(random.randint(50, 90)):
        time += unit * random.choice([0, 0, 0, 0, 1, 1, 1, 1, 2, 3, 7])
        arrivals.append((time + random.choice([0, 0, 0, 0, 0, 0, 1, -1]), random.choice("AB")))
    arrivals.sort()  # On a tie A comes first, as it does on the command line.
    streams = {"A": [], "B": []}
    for index, (time, name) in enumerate(arrivals):
        # Odd steps are left for delays of zero.
        streams[name].append(Row(time, 2 * index, random_values(random, extreme_share) | {"time": time}))
    return Inputs(streams, unit, zone, arrivals[0][0], arrivals[-1][0])
