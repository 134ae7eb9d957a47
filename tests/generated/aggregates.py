"""Random calls of aggregates. The model recomputes each result from all of its rows."""

import collections
import functools
from collections.abc import Callable
from dataclasses import dataclass

import estimates
from expressions import Expression, condition, expression, holds
from operators import ORDERED, duckdb_double, extreme, fit
from values import DAY, HOUR, MICROSECOND, duration, identity, is_nan

NUMBERS = ["int", "long", "double", "double", "double", "decimal"]
MOMENTS = {
    "stddev_samp": (1, estimates.stddev_samp, estimates.near_deviation),
    "stddev_pop": (1, estimates.stddev_pop, estimates.near_deviation),
    "var_samp": (1, estimates.var_samp, estimates.near_variance),
    "var_pop": (1, estimates.var_pop, estimates.near_variance),
    "covar_samp": (2, estimates.covar_samp, estimates.near_covariance),
    "corr": (2, estimates.corr, estimates.near_correlation),
    "regr_slope": (2, estimates.regr_slope, estimates.near_slope),
}
SHAPES = {
    "skewness": (estimates.skewness, estimates.near_skewness),
    "kurtosis": (estimates.kurtosis, estimates.near_kurtosis),
    "kurtosis_pop": (estimates.kurtosis_pop, estimates.near_kurtosis),
}
NOT_IN_DUCKDB = ["ema", "decayed_avg"]
ORDER_MATTERS = ["first", "last", "list", "ema"]
NAMES = ["count", "count", "sum", "sum", "avg", "min", "max", "arg_min", "arg_max", "median", "quantile_cont"]
NAMES += ["product", "weighted_avg", "decayed_avg", "mad", "mode", *SHAPES]


@dataclass
class Aggregate:
    name: str
    kind: str
    arguments: list
    fold: Callable  # Computes the result from one list of values for each argument.
    distinct: bool = False
    constant: float | str | None = None  # The SQL that follows the arguments.
    skipped: int = 0  # How many values an ema ignores.
    tolerance: Callable | None = None  # Builds the Estimate. Set only when `kind` is "estimate".
    filter: Expression | None = None

    @property
    def can_overflow(self):
        return self.name == "sum" and self.arguments[0].kind == "long"

    def call(self, texts, order=""):
        texts = texts if self.constant is None else [*texts, str(self.constant)]
        return f"{self.name}({'DISTINCT ' * self.distinct}{', '.join(texts) or '*'}{order})"

    def weir(self, order=""):
        text = self.call([argument.weir for argument in self.arguments], order)
        return f"{text} FILTER (WHERE {self.filter.weir})" if self.filter else text

    def duckdb(self, over=""):
        """Returns DuckDB's SQL for the call: over the frame `over` if one is given, and else over a group."""
        texts = [argument.duckdb for argument in self.arguments]
        tail = (f" FILTER (WHERE {self.filter.duckdb})" if self.filter else "") + over
        order = "" if over else " ORDER BY _seq"
        if self.name in ("first", "last"):
            # With OVER, DuckDB reads first and last as first_value and last_value, which have no FILTER.
            return f"(list({texts[0]}{order}){tail})[{1 if self.name == 'first' else -1}]"
        if self.name == "mode":
            # DuckDB counts each NaN as another value, but not its text.
            is_double = self.kind == "double"
            value = f"replace(CAST({texts[0]} + 0 AS varchar), '-nan', 'nan')" if is_double else texts[0]
            # With OVER, DuckDB's choice among equally frequent values depends on the frames before.
            text = f"list_mode(list({value}){tail})" if over else self.call([value], order) + tail
            return f"CAST({text} AS double)" if is_double else text
        if self.tolerance:
            texts = [duckdb_double(argument.kind, argument.duckdb) for argument in self.arguments]
            inputs = f"list([{', '.join(texts)}]){tail}"
            if self.name in MOMENTS:
                # DuckDB aborts the query if a moment is not finite, so huge values become 0. The tolerance allows for that.
                texts = [f"CASE WHEN abs({text}) >= {estimates.HUGE} THEN 0 ELSE {text} END" for text in texts]
            value = self.call(texts) + tail
            if self.name in SHAPES:
                value = duckdb_shape(self.name, f"list({texts[0]}){tail}")
            elif self.name == "weighted_avg" and tail:
                # DuckDB's weighted_avg is a macro, which takes no FILTER or OVER.
                x, weight = texts
                value = f"sum(({x}) * ({weight})){tail} / sum(CASE WHEN ({x}) IS NOT NULL THEN {weight} END){tail}"
            return f"{{'value': {value}, 'inputs': {inputs}}}"
        text = self.call(texts, order if self.name in ("list", "arg_min", "arg_max") else "") + tail
        if self.name == "min" and self.kind == "double":
            return f"CASE WHEN bool_or(isnan({texts[0]})){tail} THEN 'NaN'::double ELSE {text} END"
        return text

    def model(self, rows):
        records = [[argument.model(values) for argument in self.arguments] for values in rows if holds(self.filter, values)]
        if self.name not in ("first", "last", "list"):
            records = [record for record in records if None not in record][self.skipped :]
        if self.distinct:
            records = list({identity(record[0]): record for record in records}.values())
        if self.name == "count":
            return len(records)
        if not records:
            return None
        columns = [list(values) for values in zip(*records, strict=True)]
        value = self.fold(*columns)
        return estimates.estimate(value, self.tolerance, columns) if self.tolerance else value


def duckdb_shape(name, values):
    """DuckDB adds up raw powers, which lose digits, and aborts unless they are finite. So it gets values from 0 to 1."""
    width = "list_max(xs) - list_min(xs)"
    scaled = f"CASE WHEN x IS NULL THEN NULL WHEN NOT isfinite({width}) THEN i WHEN {width} = 0 THEN 0"
    scaled += f" ELSE (x - list_min(xs)) / ({width}) END"
    return f"list_transform([{values}], lambda xs: list_aggregate(list_transform(xs, lambda x, i: {scaled}), '{name}'))[1]"


def mode(in_table, values):
    counts = collections.Counter(map(identity, values))
    tied = [value for value in values if counts[identity(value)] == max(counts.values())]
    return min(tied, key=lambda value: (is_nan(value), value)) if in_table else tied[0]


def chosen_by(choose, values, ranks):
    best = extreme(choose, ranks)
    return next(value for value, rank in zip(values, ranks, strict=True) if rank == best or is_nan(rank))


def unfiltered(draft, name, argument, in_table):
    def rounded(fold, tolerance, arguments, constant=None, skipped=0):
        return Aggregate(name, "estimate", arguments, fold, constant=constant, skipped=skipped, tolerance=tolerance)

    value, number = argument(ORDERED), argument(NUMBERS)
    choose = min if name.endswith("min") else max
    match name:
        case "count":
            return (
                Aggregate(name, "long", [], len)
                if draft.chance(0.3)
                else Aggregate(name, "long", [value], len, draft.chance(0.6))
            )
        case "sum" if number.kind == "double":
            return rounded(estimates.total, estimates.near_sum, [number])
        case "sum" if number.kind == "decimal":
            return Aggregate(name, "decimal", [number], sum)
        case "sum":
            return Aggregate(name, "long", [number], lambda xs: fit("long", sum(xs)))
        case "avg":
            return rounded(estimates.mean, estimates.near_mean, [number])
        case "min" | "max":
            value = draft.choice([value, number])
            return Aggregate(name, value.kind, [value], functools.partial(extreme, choose), draft.chance(0.1))
        case "first" | "last":
            return Aggregate(name, value.kind, [value], lambda xs: xs[0 if name == "first" else -1])
        case "list":
            return Aggregate(name, f"{value.kind}[]", [value], list)
        case "arg_min" | "arg_max":
            # DuckDB never treats NaN as the minimum, so its arg_min is not ranked by a double.
            rank = argument([kind for kind in ORDERED if kind != "double" or name == "arg_max" or not draft.for_duckdb])
            return Aggregate(name, value.kind, [value, rank], functools.partial(chosen_by, choose))
        case "median" | "quantile_cont":
            share = 0.5 if name == "median" else draft.choice([0.0, 0.1, 0.25, 0.5, 0.9, 1.0])
            fold, tolerance = functools.partial(estimates.quantile, share), functools.partial(estimates.near_quantile, share)
            return rounded(fold, tolerance, [number], None if name == "median" else share)
        case "ema":
            alpha = draft.choice([0.1, 0.5, 0.99])
            seed = draft.choice([[], [], [1], [3], [1, 2], [2, 1]])
            fold = functools.partial(estimates.ema, alpha, seed[0] if seed else 1)
            return rounded(fold, estimates.near_ema, [number], ", ".join(map(str, [alpha, *seed])), sum(seed[1:]))
        case "product":
            return rounded(estimates.product, functools.partial(estimates.near_product, draft.for_duckdb), [number])
        case "weighted_avg":
            return rounded(estimates.weighted_avg, estimates.near_weighted_avg, [number, argument(NUMBERS)])
        case "decayed_avg":
            half_life = draft.choice([MICROSECOND, HOUR, 100 * DAY, 9000 * DAY])
            fold, tolerance = (functools.partial(each, half_life) for each in (estimates.decayed_avg, estimates.near_decayed_avg))
            return rounded(fold, tolerance, [number, argument(["timestamp"])], duration(half_life))
        case "mad":
            return rounded(estimates.mad, estimates.near_mad, [number])
        case "mode":
            return Aggregate(name, value.kind, [value], functools.partial(mode, in_table))
        case _ if name in SHAPES:
            return rounded(*SHAPES[name], [number])
    arity, fold, tolerance = MOMENTS[name]
    return rounded(fold, tolerance, [number, argument(NUMBERS)][:arity])


def aggregates(draft, columns, place, with_ema=True, may_fail=False):
    """Returns random aggregates, keyed by column name. With `may_fail`, their arguments may cause row errors."""
    names = [name for name in [*NAMES, *MOMENTS, *ORDER_MATTERS] if name != "ema" or with_ema]
    names = [name for name in names if not (draft.for_duckdb and name in NOT_IN_DUCKDB)]
    made = {}
    for name in draft.choices(names, k=draft.randint(1, 4)):
        test = condition(draft, columns, 0.3)

        # The language does not say whether an argument is computed for a row that its FILTER leaves out.
        def argument(kinds, may_fail=may_fail and not test):
            return expression(draft, columns, draft.choice(kinds), draft.choice([0, 0, 0, 1]), may_fail)

        aggregate = unfiltered(draft, name, argument, place == "tables")
        aggregate.filter = test
        column = draft.column_name()
        made[column] = aggregate
        draft.tolerances[column] = aggregate.tolerance
        draft.features.add(f"{name} in {place}")
    if not any(aggregate.kind in ORDERED for aggregate in made.values()):
        # All the results are rounded or lists, so add an exact column that HAVING or another query can use.
        made[draft.column_name()] = Aggregate("count", "long", [], len)
    return made
