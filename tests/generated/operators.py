"""The scalar operations that the model knows."""

import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal

from relation import RowError
from values import is_nan

ORDERED = ["bool", "int", "long", "double", "decimal", "string", "timestamp", "interval"]
LIMITS = {"int": 2**31, "long": 2**63}
PLACEHOLDER = re.compile(r"<([a-z_]+(?:\[\])?)>")


@dataclass
class Operation:
    result: str
    weir: str  # Each <type> stands for an argument.
    model: Callable | None = None  # Takes a function for each argument, so that it can evaluate them lazily.
    duckdb: str | None = None  # DuckDB's SQL, if it differs from Weir's. $0 is the first argument.
    can_fail: bool = False


def strict(function):
    def model(*arguments):
        values = [argument() for argument in arguments]
        return None if None in values else function(*values)

    return model


def fit(kind, value):
    if kind == "decimal":
        value = Decimal(value).quantize(Decimal("0.0001"), ROUND_HALF_UP)
        if abs(value) >= 10**16:
            raise RowError
    elif kind in LIMITS and not -LIMITS[kind] <= value < LIMITS[kind]:
        raise RowError
    return value


def nonzero(divisor):
    if divisor == 0:
        raise RowError
    return divisor


def quotient(a, b):
    return abs(a) // abs(nonzero(b)) * (1 if (a < 0) == (b < 0) else -1)


def to_integer(value):
    if not math.isfinite(value):
        raise RowError
    # As in DuckDB, a double rounds halves to even, and a decimal rounds them away from zero.
    return int(value.to_integral_value(ROUND_HALF_UP)) if isinstance(value, Decimal) else round(value)


def connective(deciding):
    def model(left, right):
        if (a := left()) is deciding or (b := right()) is deciding:
            return deciding
        return None if None in (a, b) else not deciding

    return model


def extreme(choose, values):
    """Applies `choose` (min or max) to the values that are not NULL. Any NaN makes the result NaN."""
    values = [value for value in values if value is not None]
    return math.nan if any(map(is_nan, values)) else choose(values, default=None)


def dividing(text):
    """DuckDB's division, made to fail on zero."""
    return f"CASE WHEN $1 = 0 AND $0 IS NOT NULL THEN CAST('zero' || $1 AS int) ELSE {text} END"


def duckdb_double(kind, text):
    """Returns DuckDB's cast to double. A decimal goes through text, as DuckDB's direct cast rounds a long one twice."""
    return f"CAST(CAST({text} AS varchar) AS double)" if kind == "decimal" else f"CAST({text} AS double)"


def unless_nan(text, otherwise):
    return f"CASE WHEN ({text}) IS NULL THEN NULL WHEN isnan($0) OR isnan($1) THEN {otherwise} ELSE {text} END"


def arithmetic():
    pairs = [("int", "int"), ("long", "long"), ("long", "int"), ("double", "double"), ("double", "int")]
    for sign, function in {"+": operator.add, "-": operator.sub, "*": operator.mul}.items():
        for a, b in pairs:
            model = strict(lambda x, y, kind=a, function=function: fit(kind, function(x, y)))
            yield Operation(a, f"(<{a}> {sign} <{b}>)", model, can_fail=a != "double")
        model = strict(lambda x, y, function=function: fit("decimal", function(x, y)))
        for b in ("decimal", "int"):
            # DuckDB 1.5.1 finds the largest decimal out of range if its cast has places to drop.
            duckdb = f"CAST(round($0 {sign} $1, 4) AS decimal(20,4))"
            yield Operation("decimal", f"CAST(<decimal> {sign} <{b}> AS decimal(20,4))", model, duckdb, True)
    for a, b in [*pairs, ("decimal", "decimal")]:
        duckdb = dividing(f"{duckdb_double(a, '$0')} / {duckdb_double(b, '$1')}")
        yield Operation("double", f"(<{a}> / <{b}>)", strict(lambda x, y: float(x) / float(nonzero(y))), duckdb, True)
    for kind in LIMITS:
        model = strict(lambda x, y, kind=kind: fit(kind, quotient(x, y)))
        yield Operation(kind, f"(<{kind}> // <{kind}>)", model, dividing("$0 // $1"), True)
        model = strict(lambda x, y: x - y * quotient(x, y))
        # DuckDB calls the remainder of the least integer and -1 an overflow.
        yield Operation(kind, f"(<{kind}> % <{kind}>)", model, dividing("$0 % if($1 = -1, 1, $1)"), True)
    for kind in ("int", "long", "double", "interval"):
        yield Operation(kind, f"(- <{kind}>)", strict(lambda x, kind=kind: fit(kind, -x)), can_fail=kind in LIMITS)
    for kind in ("int", "long", "double"):
        yield Operation(kind, f"abs(<{kind}>)", strict(lambda x, kind=kind: fit(kind, abs(x))), can_fail=kind in LIMITS)
    yield Operation("timestamp", "(<timestamp> + <interval>)", strict(operator.add))
    yield Operation("timestamp", "(<timestamp> - <interval>)", strict(operator.sub))
    yield Operation("interval", "(<interval> + <interval>)", strict(operator.add))
    yield Operation("string", "(<string> || <string>)", strict(operator.add))


def casts():
    for kind, name in {"int": "int", "long": "bigint"}.items():
        for source in ("long", "double", "decimal"):
            model = strict(lambda x, kind=kind: fit(kind, to_integer(x)))
            # DuckDB 1.5.1 casts the double 2147483647.5 to the minimum int, unless the cast goes through a long.
            yield Operation(kind, f"CAST(<{source}> AS {name})", model, f"CAST(CAST($0 AS bigint) AS {name})", True)
    yield Operation("long", "CAST(<int> AS bigint)", strict(int))
    yield Operation("int", "CAST(<bool> AS int)", strict(int))
    yield Operation("string", "CAST(<long> AS varchar)", strict(str))
    yield Operation("decimal", "CAST(<long> AS decimal(20,4))", strict(lambda x: fit("decimal", x)), can_fail=True)
    for source in ("int", "long", "decimal"):
        yield Operation("double", f"CAST(<{source}> AS double)", strict(float), duckdb_double(source, "$0"))


def comparisons():
    signs = {"=": operator.eq, "<>": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
    for sign, function in signs.items():
        for a, b in [*((kind, kind) for kind in ORDERED), ("int", "long"), ("decimal", "int"), ("double", "int")]:
            duckdb = unless_nan(f"$0 {sign} $1", sign == "<>") if a == "double" else None
            yield Operation("bool", f"(<{a}> {sign} <{b}>)", strict(function), duckdb)


def null_logic():
    for word, deciding in {"AND": False, "OR": True}.items():
        # DuckDB may compute both sides, and so fail where Weir's left side guards its right.
        duckdb = f"CASE WHEN $0 = {deciding} THEN {deciding} ELSE $0 {word} $1 END"
        yield from [Operation("bool", f"(<bool> {word} <bool>)", connective(deciding), duckdb)] * 10
    yield from [Operation("bool", "(NOT <bool>)", strict(operator.not_))] * 5
    yield Operation("bool", "(<bool> IS TRUE)", lambda a: a() is True)
    yield Operation("bool", "(<bool> IS NOT FALSE)", lambda a: a() is not False)
    for kind in ORDERED:
        one = f"<{kind}>"
        yield Operation("bool", f"({one} IS NULL)", lambda a: a() is None)
        yield Operation("bool", f"({one} IS NOT NULL)", lambda a: a() is not None)
        yield Operation(kind, f"CASE WHEN <bool> THEN {one} ELSE {one} END", lambda test, a, b: a() if test() else b())
        yield Operation(kind, f"CASE WHEN <bool> THEN {one} END", lambda test, a: a() if test() else None)
        yield Operation(kind, f"coalesce({one}, {one})", lambda a, b: b() if (value := a()) is None else value)
        for name, choose in {"least": min, "greatest": max}.items():
            duckdb = {
                "double": unless_nan(f"{name}($0, $1)", "'NaN'::double"),
                # In least and greatest, DuckDB 1.5.1 treats 2 days as more than 9,600 hours.
                "interval": f"to_microseconds({name}(epoch_us($0), epoch_us($1)))",
            }.get(kind)
            yield Operation(kind, f"{name}({one}, {one})", lambda a, b, choose=choose: extreme(choose, [a(), b()]), duckdb)
        if kind != "double":
            yield Operation("bool", f"({one} IS DISTINCT FROM {one})", lambda a, b: a() != b())
            yield Operation(kind, f"nullif({one}, {one})", lambda a, b: None if (value := a()) == b() else value)


OPERATORS = [*arithmetic(), *casts(), *comparisons(), *null_logic()]
