"""Aggregates whose results are rounded: their exact values, and how far an answer may be from those.

Each function takes one list of values for each argument, with no NULLs and at least one row.
"""

import math
import sys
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


def mad(xs):
    middle = quantile(0.5, xs)
    return quantile(0.5, [abs(float(x) - middle) for x in xs])


def ema(alpha, seed_values, xs):
    if len(xs) < seed_values:
        return None
    average = mean(xs[:seed_values])
    for x in xs[seed_values:]:
        average = alpha * float(x) + (1 - alpha) * average
    return average


def product(xs):
    xs = [float(x) for x in xs]
    if not all(map(math.isfinite, xs)):
        return math.prod(math.copysign(1, x) if x and math.isfinite(x) else x for x in xs)
    exact = math.prod(map(Fraction, xs))
    return float(exact) if abs(exact) <= sys.float_info.max else math.inf if exact > 0 else -math.inf


def weighted_avg(xs, weights):
    weighted, weight = total([float(x) * float(w) for x, w in zip(xs, weights, strict=True)]), total(list(map(float, weights)))
    return weighted / weight if weight else weighted * math.inf


def decay_weights(half_life, times):
    return [2 ** ((time - max(times)) / half_life) for time in times]


def decayed_avg(half_life, xs, times):
    unusual = [x for x in xs if not math.isfinite(x)]
    return sum(unusual) if unusual else weighted_avg(xs, decay_weights(half_life, times))


def standardized_moment(power, xs):
    """The mean power of the deviations, in standard deviations. It is None if the values never vary."""
    if not all(map(math.isfinite, xs)):
        return math.nan
    xs = [Fraction(float(x)) for x in xs]
    if not spread(xs):
        return None
    centre, unit = sum(xs) / len(xs), spread(xs)
    second, wanted = (float(sum(((x - centre) / unit) ** k for x in xs) / len(xs)) for k in (2, power))
    return wanted / second ** (power / 2)


def skewness(xs):
    n, moment = len(xs), standardized_moment(3, xs)
    return None if n < 3 else math.nan if moment is None else moment * math.sqrt(n * (n - 1)) / (n - 2)


def kurtosis_pop(xs):
    moment = standardized_moment(4, xs)
    return None if len(xs) < 2 or moment is None else moment - 3


def kurtosis(xs):
    n, excess = len(xs), kurtosis_pop(xs)
    return None if n < 4 or excess is None else ((n + 1) * excess + 6) * (n - 1) / ((n - 2) * (n - 3))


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


def near_mad(value, xs):
    return Estimate(value, ROUNDING * (size(neighbours(0.5, xs)[:2]) + value) if math.isfinite(value) else math.inf)


def near_product(for_duckdb, value, xs):
    # DuckDB's product is lost once a part of it overflows or underflows.
    if for_duckdb and sum(abs(math.log10(abs(x))) for x in xs if x and math.isfinite(x)) > 300:
        return Estimate(value, math.inf)
    return Estimate(value, ROUNDING * max(abs(value), sys.float_info.min) if math.isfinite(value) else 0)


def near_weighted_avg(value, xs, weights):
    weight = total(weights)
    if size(xs + weights) >= HUGE or abs(weight) < 1000 * near_sum(weight, weights).tolerance:
        return Estimate(value, math.inf)
    errors = sum(abs(w) * (abs(x) + abs(value)) for x, w in zip(xs, weights, strict=True))
    return Estimate(value, ROUNDING * errors / abs(weight) if weight else 0)


def near_decayed_avg(half_life, value, xs, times):
    if not math.isfinite(value):
        return Estimate(value, 0)
    # The second term allows for a weight that has all but underflowed.
    scale = decayed_avg(half_life, list(map(abs, xs)), times) + size(xs) * 1e-300
    return Estimate(value, ROUNDING * max(scale, sys.float_info.min))


def near_skewness(value, xs):
    if math.isinf(size(xs)):
        return Estimate(math.nan, 0)
    # A fourth power fits a double in a narrower range than a square does.
    is_open = spread(xs) and not math.sqrt(TINY) < spread(xs) < math.sqrt(HUGE)
    return Estimate(value, math.inf if is_open else ROUNDING * len(xs) ** 2)


def near_kurtosis(value, xs):
    # Values whose deviations have squares of 0 count as equal.
    return None if spread(xs) * spread(xs) == 0 else near_skewness(value, xs)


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
