"""Queries with DELAY and TICKS. DuckDB has no equivalent, so only the model checks them."""

from inputs import TIMER, Row
from periods import random_periods
from relation import Relation
from values import duration


def delayed(draft, source):
    draft.features.add("DELAY")
    length = 0 if source.weir in draft.inputs.streams and draft.chance(0.15) else draft.length()

    def model():
        rows = [Row(row.time + length, TIMER if length else row.step + 1, row.values) for row in source.model()]
        return [row for row in rows if row.time <= draft.inputs.last]

    return Relation(
        source.columns, f"SELECT {', '.join(source.columns)} FROM DELAY({source.weir}, {duration(length)})", None, model
    )


def ticks(draft):
    draft.features.add("TICKS")
    periods = random_periods(draft)

    def model():
        rows, time = [], draft.inputs.first - 1
        while (time := periods.around(time)[1]) <= draft.inputs.last:
            rows.append(Row(time, TIMER, {"time": time}))
        return rows

    return Relation({"time": "instant"}, f"SELECT time FROM TICKS({periods.weir})", None, model, timed=True)
