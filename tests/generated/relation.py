"""What the parts of a query are made from, and what they make."""

import itertools
import random
from collections.abc import Callable
from dataclasses import dataclass


class RowError(Exception):
    """The model drops this row."""


@dataclass
class Relation:
    """One stream, said three ways. DuckDB's has the further columns _time and _step, as in Row, and _seq for its order."""

    columns: dict
    weir: str
    duckdb: str | None
    model: Callable
    # Weir may skip a column of a subquery that nothing reads, so what can fail must be a named stream.
    needs_name: bool = False
    # Whether the column `time` holds each row's time.
    timed: bool = False
    # Whether it is a subquery or comes from WITH, and so is part of the query that reads it.
    nested: bool = False


class Draft(random.Random):
    """One query in the making: its random choices, its statements, and what it covers."""

    def __init__(self, seed, number, inputs, for_duckdb):
        super().__init__(f"{seed} query {number}")
        self.number = number
        self.inputs = inputs
        self.for_duckdb = for_duckdb
        self.statements = []
        self.features = set()
        self.error_times = []
        self.tolerances = {}
        self.counter = itertools.count()

    def chance(self, share):
        return self.random() < share

    def column_name(self):
        return f"c{next(self.counter)}"

    def stream_name(self):
        return f"Q{self.number}_{next(self.counter)}"

    def length(self):
        return self.inputs.unit * self.choice([1, 2, 3, 5, 8, 20])

    def surviving(self, rows, compute):
        """The rows with the values that `compute` gives each. Those that it fails on are noted as errors."""
        kept = []
        for row in rows:
            try:
                kept.append(row._replace(values=compute(row.values)))
            except RowError:
                self.error_times.append(row.time)
        return kept


def select_list(items):
    return ", ".join(name if name == text else f"{text} AS {name}" for name, text in items.items())


def succeeds(texts):
    """DuckDB's test that no expression fails. An error there would end the whole query, not drop a row."""
    # TRY of a list or a struct can crash DuckDB 1.5.1, so it only ever gets a bool.
    return " AND ".join(f"TRY(({text}) IS NULL) IS NOT NULL" for text in texts) or "true"
