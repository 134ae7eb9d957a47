"""The types, their edge-case values, and their text in SQL and JSON. Times and intervals are integers of nanoseconds."""

import datetime
import decimal
import json
import math
from decimal import Decimal

# Enough precision that the model's decimals are never rounded implicitly.
decimal.getcontext().prec = 100

MICROSECOND = 10**3
SECOND = 10**9
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)


def nanos(moment):
    return (moment - EPOCH) // datetime.timedelta(microseconds=1) * MICROSECOND


def moment_of(time):
    return EPOCH + datetime.timedelta(microseconds=time // MICROSECOND)


def parse_time(text):
    whole, _, fraction = text.removesuffix("Z").partition(".")
    return nanos(datetime.datetime.fromisoformat(whole).replace(tzinfo=datetime.UTC)) + int(fraction.ljust(9, "0"))


def time_text(time):
    return f"{moment_of(time):%Y-%m-%d %H:%M:%S}.{time % SECOND:09}"


def is_nan(value):
    return isinstance(value, float) and math.isnan(value)


def identity(value):
    """Returns a grouping key for the value, under which NaN equals itself."""
    return ("NaN",) if is_nan(value) else value


TIMES = ["2024-02-29 23:59:59.999999", "2024-03-10 07:00:00", "2021-01-03 12:30:45.5", "2024-12-30", "2000-01-03"]
ORDINARY = {
    "bool": [True, False],
    "int": [0, 1, 2, 3, 5, 7, -1, -2, -7, 12, 100],
    "long": [0, 1, 2, 3, 4, 10, -1, -3, 25, 1000, 123456789012],
    "double": [0.0, 1.0, -1.0, 0.1, 0.1, 0.5, 2.5, -2.5, 3.5, 0.29, 100.25, 1234.5678, 1e9 + 0.1, 1e9 + 0.2],
    "decimal": [Decimal(text) for text in ["0", "1", "-1", "0.29", "0.5", "2.5", "-2.5", "100.125", "0.0001", "-17.005"]],
    "string": ["a", "b", "ab", "abc", "A", "aXbXc", "hello world", "12", "-7", "1.5", "a,b,,c", "banana"],
    "timestamp": [parse_time(text) for text in TIMES],
    "interval": [0, SECOND, -SECOND, 90 * MINUTE, 1500 * MICROSECOND, 23 * HOUR + 59 * SECOND],
    "long[]": [[1], [1, 2, 3], [3, 1, 2, 1], [5, -5], [2, 2]],
    "string[]": [["a"], ["b", "a", "ab"], ["a", "a"]],
}
EXTREME = {
    "bool": [True, False],
    "int": [2**31 - 1, -(2**31), 46341, 31, 32],
    "long": [2**63 - 1, -(2**63), 2**62, 2**53 + 1, 2**31, 63, 64],
    "double": [math.nan, math.nan, math.inf, -math.inf, 1e300, -1e300, 1e-300, -0.0, 1e18, 2.0**63, 2147483647.5],
    "decimal": [Decimal(text) for text in ["9999999999999999.9999", "-9999999999999999.9999", "2147483647.5"]],
    "string": ["", "", " ", " a ", "é", "Éß", "日本語", "a😀b", "it's", 'q"\\', "a\nb", "%_", "a.c"],
    "timestamp": [parse_time(text) for text in ["1970-01-01", "1969-12-31 23:59:59.999999", "1900-03-01", "2100-12-31"]],
    "interval": [MICROSECOND, -MICROSECOND, 400 * DAY, -36 * HOUR],
    "long[]": [[], [None], [1, None, 3], [2**63 - 1, 1]],
    "string[]": [[], [None], ["", None, "é"]],
}


def sql_type(kind):
    """Returns a name for the type that both Weir and DuckDB know."""
    return "decimal(20,4)" if kind == "decimal" else kind.replace("long", "bigint").replace("string", "varchar")


def literal(kind, value):
    """SQL that means this value, of this type, to both Weir and DuckDB."""
    if value is None:
        return f"CAST(NULL AS {sql_type(kind)})"
    if kind.endswith("[]"):
        return f"CAST([{', '.join(literal(kind[:-2], item) for item in value)}] AS {sql_type(kind)})"
    match kind:
        case "bool":
            return str(value).upper()
        case "string":
            return "'" + value.replace("'", "''") + "'"
        case "timestamp":
            return f"TIMESTAMP '{moment_of(value):%Y-%m-%d %H:%M:%S.%f}'"
        case "interval":
            return f"INTERVAL '{value // MICROSECOND} microseconds'"
        case "int" if value > -(2**31):
            return str(value) if value >= 0 else f"({value})"
        case "double" if math.isfinite(value) and value > 0:
            # Use an exponent: beside a decimal, Weir treats a literal with a point as exact, and DuckDB would differ.
            _, digits, exponent = Decimal(repr(value)).as_tuple()
            return f"{int(''.join(map(str, digits)))}e{exponent}"
    return f"CAST('{value}' AS {sql_type(kind)})"


def duration(length):
    """Weir's SQL for an interval, in the largest unit that divides it."""
    units = {"DAYS": DAY, "HOURS": HOUR, "MINUTES": MINUTE, "SECONDS": SECOND, "NANOSECONDS": 1}
    return next(f"{length // size} {name}" for name, size in units.items() if length % size == 0)


def to_json(kind, value):
    if value is not None and kind in ("timestamp", "instant"):
        value = time_text(value)
    elif value is not None and kind == "interval":
        value = f"{Decimal(value) / SECOND:f}"
    elif isinstance(value, Decimal) or (isinstance(value, float) and not math.isfinite(value)):
        value = str(value)
    return json.dumps(value, ensure_ascii=False)


def from_json(kind, value):
    """Reads what Weir wrote. A value of another type is left as it is, and so shows as a difference."""
    if value is None:
        return None
    if kind.endswith("[]"):
        return [from_json(kind[:-2], item) for item in value]
    match kind:
        case "double" | "estimate":
            return float(value)
        case "decimal":
            return Decimal(value)
        case "timestamp" | "instant":
            return parse_time(value)
        case "interval":
            return int(value * SECOND)
    return value
