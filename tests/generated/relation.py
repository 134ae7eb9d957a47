"""The types that all query generators share: each takes a Draft, and returns a Relation."""

import itertools
import random
from collections.abc import Callable
from dataclasses import dataclass


class RowError(Exception):
    """Raised by the model for a row error, which drops the row."""


@dataclass
class Relation:
    """One stream in three forms: Weir's SQL, DuckDB's SQL and a Python model.

    DuckDB's form has the extra columns _time and _step, as in Row, and _seq for the order of its rows.
    """

    columns: dict
    weir: str
    duckdb: str | None
    model: Callable
    # Whether it must be a named stream. One that can fail must, as Weir may skip a subquery's column that nothing reads.
    needs_name: bool = False
    # Whether the column `time` holds each row's time.
    timed: bool = False
    # Whether it is a subquery or comes from WITH, and so is part of the query that reads it.
    nested: bool = False
    # A column other than `time` that has one value for each instant, as window_start does.
    section_key: str | None = None
    # Whether all its rows come at the end of input, as totals do.
    at_end: bool = False

    @property
    def instant(self):
        """The column by which to partition a cross-section, if there is one."""
        return "time" if self.timed else self.section_key


class Draft(random.Random):
    """A query under construction: its random generator, its statements, and the features that it covers."""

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
        """Maps each row's values through `compute`. A row on which it fails is dropped, and its time recorded as an error."""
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
    """Returns a DuckDB condition that none of the expressions fails. In DuckDB an error aborts the query, not just the row."""
    # TRY of a list or a struct can crash DuckDB 1.5.1, so it only ever gets a bool.
    return " AND ".join(f"TRY(({text}) IS NULL) IS NOT NULL" for text in texts) or "true"
