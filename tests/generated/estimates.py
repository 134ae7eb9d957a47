"""Aggregates whose results are rounded: their exact values, and how far an answer may be from those.

Each function takes one list of values for each argument, with no NULLs and at least one row.
"""

import math
from fractions import Fraction
from typing import NamedTuple

from values import is_nan

# The allowed error of a sum, relative to the sum of its terms' magnitudes. The other tolerances are derived from it.
ROUNDING = 1e-12
# Outside this range a square does not fit a double, and the language leaves the result unspecified.
HUGE, TINY = 1e150, 1e-150


class Estimate(NamedTuple):
    value: float
    tolerance: float  # Infinite if any number will do.


def estimate(value, tolerance, columns):
    """Wraps the model's or DuckDB's result in an Estimate, with the tolerance for the input values in `columns`."""
    if value is None:
        return None
    columns = [[float(x) for x in values] for values in columns]
    if any(is_nan(x) for values in columns for x in values):
        return Estimate(math.nan, 0)
    return tolerance(value, *columns)


def total(xs):
    return float(sum(map(Fraction, xs))) if math.isfinite(sum(abs(float(x)) for x in xs)) else sum(map(float, xs))


def mean(xs):
    return total(xs) / len(xs)


def comoment(xs, ys):
    if not all(abs(x) < HUGE for x in xs + ys):
        return math.nan
    xs, ys = [Fraction(float(x)) for x in xs], [Fraction(float(y)) for y in ys]
    return float(sum(x * y for x, y in zip(xs, ys, strict=True)) - sum(xs) * sum(ys) / len(xs))


def covar_samp(xs, ys):
    return comoment(xs, ys) / (len(xs) - 1) if len(xs) > 1 else None


def var_samp(xs):
    return covar_samp(xs, xs)


def var_pop(xs):
    return comoment(xs, xs) / len(xs)


def stddev_samp(xs):
    return math.sqrt(var_samp(xs)) if len(xs) > 1 else None


def stddev_pop(xs):
    return math.sqrt(var_pop(xs))


def corr(ys, xs):
    scale = math.sqrt(comoment(xs, xs)) * math.sqrt(comoment(ys, ys))
    return comoment(xs, ys) / scale if scale else math.nan


def regr_slope(ys, xs):
    scale = comoment(xs, xs)
    return comoment(xs, ys) / scale if scale else math.nan


def neighbours(share, xs):
    place = share * (len(xs) - 1)
    ranked = sorted(map(float, xs))
    return ranked[math.floor(place)], ranked[math.ceil(place)], place % 1


def quantile(share, xs):
    low, high, weight = neighbours(share, xs)
    return low if low == high else low * (1 - weight) + high * weight


def ema(alpha, xs):
    average = float(xs[0])
    for x in xs[1:]:
        average = alpha * float(x) + (1 - alpha) * average
    return average


def size(xs):
    return max(map(abs, xs))


def spread(xs):
    return max(xs) - min(xs)


def near_sum(value, xs):
    return Estimate(value, ROUNDING * sum(abs(x) for x in xs if math.isfinite(x)))


def near_mean(value, xs):
    return Estimate(value, near_sum(value, xs).tolerance / len(xs))


def near_ema(value, xs):
    # Whether an infinity stays or turns to NaN depends on how the formula is arranged.
    return Estimate(value, ROUNDING * size(xs))


def near_quantile(share, value, xs):
    low, high, _ = neighbours(share, xs)
    return Estimate(value, 0 if low == high and math.isinf(low) else ROUNDING * size([low, high]))


def near_moment(bound):
    def tolerance(value, *columns):
        if any(math.isinf(size(xs)) for xs in columns):
            return Estimate(math.nan, 0)
        if any(size(xs) >= HUGE or 0 < spread(xs) < TINY for xs in columns):
            return Estimate(value, math.inf)
        # If an argument's values are all equal, the result must be exact.
        return Estimate(value, ROUNDING * bound(*columns) if all(map(spread, columns)) else 0)

    return tolerance


def conditioning(ys, xs):
    """The condition number: it is large when the values are big compared with their spread, which costs precision."""
    return size(xs) / spread(xs) + size(ys) / spread(ys)


near_deviation = near_moment(size)
near_variance = near_moment(lambda xs: size(xs) * spread(xs))
near_covariance = near_moment(lambda ys, xs: conditioning(ys, xs) * spread(xs) * spread(ys))
near_correlation = near_moment(conditioning)
near_slope = near_moment(lambda ys, xs: conditioning(ys, xs) * spread(ys) / spread(xs))
