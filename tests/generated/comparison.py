"""Finds the first difference between two answers. Values must be equal, unless the expected one is an Estimate."""

import itertools
import math

from estimates import Estimate
from values import is_nan, time_text


def is_open(expected):
    """Whether the language leaves this value unspecified, so that any number passes."""
    return isinstance(expected, Estimate) and math.isinf(expected.tolerance)


def agrees(expected, actual):
    if isinstance(expected, Estimate):
        if actual is None:
            return False
        return is_open(expected) or agrees(expected.value, actual) or abs(expected.value - actual) <= expected.tolerance
    if isinstance(expected, list):
        return isinstance(actual, list) and len(expected) == len(actual) and all(map(agrees, expected, actual))
    return is_nan(actual) if is_nan(expected) else expected == actual


def shown(columns, row):
    if row is None:
        return "no row"
    return ", ".join(
        f"{name}={time_text(row[name]) if kind in ('instant', 'timestamp') and row[name] is not None else repr(row[name])}"
        for name, kind in columns.items()
    )


def difference(columns, expected, actual):
    for index, (wanted, found) in enumerate(itertools.zip_longest(expected.rows, actual.rows)):
        wrong = [name for name in columns if not (wanted and found and agrees(wanted[name], found[name]))]
        if wrong:
            heading = (
                f"row {index + 1} differs in {', '.join(wrong)} ({len(expected.rows)} rows expected, {len(actual.rows)} given)"
            )
            return f"{heading}\n  expected {shown(columns, wanted)}\n  Weir has {shown(columns, found)}"
    if expected.error_times not in (None, actual.error_times):
        wanted, found = ([time_text(time) for time in answer.error_times] for answer in (expected, actual))
        return f"the row errors differ\n  expected at {wanted}\n  Weir has at {found}"
    return None
