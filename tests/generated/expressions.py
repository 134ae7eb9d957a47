"""Random scalar expressions of a given type."""

import functools
import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass

from functions import CONSTANTS, FUNCTIONS
from operators import OPERATORS, PLACEHOLDER
from values import EXTREME, ORDINARY, literal


@dataclass
class Expression:
    kind: str
    weir: str
    duckdb: str
    model: Callable | None  # Computes the expression from a row's values.
    can_fail: bool = False


def column(columns, name, alias=""):
    return Expression(columns[name], alias + name, alias + name, lambda values: values[name])


def constant(draft, kind):
    if kind in CONSTANTS:
        text = draft.choice(CONSTANTS[kind])
        return Expression(kind, text, text, None)
    # Errors are traced to queries by their line, so a statement must stay on one.
    value = draft.choice([value for value in (EXTREME if draft.chance(0.15) else ORDINARY)[kind] if "\n" not in str(value)])
    return Expression(kind, literal(kind, value), literal(kind, value), lambda _: value)


def leaf(draft, columns, kind, alias=""):
    """Returns a column of type `kind`. If there is none, returns a CASE that picks one of two constants by another column."""
    if names := [name for name in columns if columns[name] == kind]:
        return column(columns, draft.choice(names), alias)
    name, a, b = draft.choice(list(columns)), constant(draft, kind), constant(draft, kind)
    text = f"CASE WHEN {alias}{name} IS NULL THEN {a.weir} ELSE {b.weir} END"
    return Expression(kind, text, text, lambda values: (a if values[name] is None else b).model(values))


@functools.cache
def giving(kind, with_functions, may_fail):
    operations = FUNCTIONS if with_functions else OPERATORS
    return [operation for operation in operations if operation.result == kind and (may_fail or not operation.can_fail)]


def expression(draft, columns, kind, depth, may_fail=False):
    operations = giving(kind, draft.for_duckdb and may_fail and draft.chance(0.7), may_fail)
    if depth == 0 or not operations:
        return leaf(draft, columns, kind)
    operation = draft.choice(operations)
    # The first argument is not made constant, as an error in a constant expression would fail at compile time.
    arguments = [
        constant(draft, wanted)
        if wanted in CONSTANTS or (index > 0 and draft.chance(0.25))
        else expression(draft, columns, wanted, draft.randrange(depth), may_fail)
        for index, wanted in enumerate(PLACEHOLDER.findall(operation.weir))
    ]
    draft.features.add(operation.weir)
    places = itertools.count()
    template = PLACEHOLDER.sub(lambda _: f"${next(places)}", operation.weir)
    return Expression(
        kind,
        fill(template, [argument.weir for argument in arguments]),
        fill(operation.duckdb or template, [argument.duckdb for argument in arguments]),
        lambda values: operation.model(*(functools.partial(argument.model, values) for argument in arguments)),
        operation.can_fail or any(argument.can_fail for argument in arguments),
    )


def fill(template, texts):
    return re.sub(r"\$(\d)", lambda match: f"({texts[int(match[1])]})" if is_indexed(match) else texts[int(match[1])], template)


def is_indexed(match):
    return match.string.startswith("[", match.end())


def condition(draft, columns, share):
    """Returns a condition that cannot fail with probability `share`, and else None."""
    return expression(draft, columns, "bool", draft.randint(0, 2)) if draft.chance(share) else None


def clause(word, test):
    return f" {word} {test.weir}" if test else ""


def duckdb_test(test):
    return test.duckdb if test else "true"


def holds(test, values):
    return not test or test.model(values) is True
