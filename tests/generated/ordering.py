"""ORDER BY, as DuckDB has it: NULLs last in either direction unless told otherwise, and NaN as the largest number."""

from dataclasses import dataclass

from operators import ORDERED
from values import is_nan


@dataclass
class Order:
    terms: list  # Each term is a column, its direction, and where its NULLs go.

    @property
    def sql(self):
        return " ORDER BY " + ", ".join("".join(term) for term in self.terms)

    def sort(self, items, values_of):
        items = list(items)
        for name, direction, nulls in reversed(self.terms):
            missing = [item for item in items if values_of(item)[name] is None]
            present = [item for item in items if values_of(item)[name] is not None]
            present.sort(key=lambda item, name=name: rank(values_of(item)[name]), reverse=direction == " DESC")
            items = missing + present if nulls == " NULLS FIRST" else present + missing
        return items


def rank(value):
    return (1, 0) if is_nan(value) else (0, value)


def random_order(draft, columns, tie_breakers):
    first = draft.choice([name for name, kind in columns.items() if kind in ORDERED])
    directions, nulls = ["", " ASC", " DESC", " DESC"], ["", "", " NULLS FIRST", " NULLS LAST"]
    return Order([(name, draft.choice(directions), draft.choice(nulls)) for name in dict.fromkeys([first, *tie_breakers])])
