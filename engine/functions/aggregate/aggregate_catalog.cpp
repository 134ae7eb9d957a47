#include "functions/aggregate/aggregate_catalog.hpp"

#include <array>
#include <map>

#include "base/text.hpp"

namespace weir {
namespace {

using enum AggregateKind;
using Form = AggregateFunction::Form;

constexpr auto kAggregates = std::to_array<AggregateFunction>({
    {"count", "(x)", "A `long`. Also `count(*)` of rows, and `count(DISTINCT x)`, for which all NaNs are one",
     Count, Form::Plain, 0, 1},
    {"count_if countif", "(condition)", "How often it is true", Sum, Form::CountIf},
    {"sum", "(x)", "A `long` for integers and bools, 38 digits for a decimal, or a `double` or an `interval`",
     Sum},
    {"avg mean", "(x)", "A `double` for numbers, or a `timestamp` or an `interval`", Average},
    {"weighted_avg wavg", "(x, weight)",
     "`sum(x * weight) / sum(weight)` of the rows that have both, as a `double`. NaN or infinite if the "
     "weights add up to 0",
     Sum, Form::WeightedAverage, 2},
    {"decayed_avg", "(x, time, half_life)",
     "The mean in which a value's weight halves with each `half_life` by which its `time` is older. Equal "
     "times "
     "weigh the same. `half_life` is a constant interval of at least a microsecond",
     DecayedAverage, Form::Plain, 3},
    {"product", "(x)", "A `double`. It overflows only if the whole product does", Product},
    {"min", "(x)", "Of any type", Min},
    {"max", "(x)", "Of any type", Max},
    {"bool_and", "(condition)", "Whether it is always true", Min, Form::BoolAndOr},
    {"bool_or", "(condition)", "Whether it is ever true", Max, Form::BoolAndOr},
    {"first first_value", "(x [ORDER BY y])",
     "That of the first row, even if it is NULL. `IGNORE NULLS` may follow", First, Form::FirstOrLast},
    {"last last_value", "(x [ORDER BY y])",
     "That of the last row, even if it is NULL. `IGNORE NULLS` may follow", Last, Form::FirstOrLast},
    {"any_value", "(x [ORDER BY y])", "The first that is not NULL", First, Form::AnyValue},
    {"arg_min argmin min_by", "(x, y)", "`x` of the first row that has `min(y)`, among those that have both",
     Min, Form::ArgMinMax, 2},
    {"arg_max argmax max_by", "(x, y)", "`x` of the first row that has `max(y)`, among those that have both",
     Max, Form::ArgMinMax, 2},
    {"var_samp variance", "(x)", "NULL for one row", VarSamp},
    {"var_pop", "(x)", "", VarPop},
    {"stddev_samp stddev", "(x)", "NULL for one row", StddevSamp},
    {"stddev_pop", "(x)", "", StddevPop},
    {"skewness", "(x)", "Of a sample. NULL for fewer than 3 rows, and NaN if `x` never varies", Skewness},
    {"kurtosis", "(x)", "The excess kurtosis of a sample. NULL for fewer than 4 rows, or if `x` never varies",
     Kurtosis},
    {"kurtosis_pop", "(x)", "The excess kurtosis, with no correction for bias. NULL if `x` never varies",
     KurtosisPop},
    {"covar_samp", "(y, x)", "Of the rows that have both. NULL for one row", CovarSamp, Form::Plain, 2},
    {"covar_pop", "(y, x)", "", CovarPop, Form::Plain, 2},
    {"corr", "(y, x)", "NaN if either never varies", Corr, Form::Plain, 2},
    {"regr_slope", "(y, x)", "Of the line of least squares. NaN if `x` never varies", RegrSlope, Form::Plain,
     2},
    {"regr_intercept", "(y, x)", "NULL if `x` never varies", RegrIntercept, Form::Plain, 2},
    {"regr_r2", "(y, x)", "NULL if `x` never varies", RegrR2, Form::Plain, 2},
    {"median", "(x)", "`quantile_cont(x, 0.5)`, or `quantile_disc` for other types", QuantileCont,
     Form::Median},
    {"quantile_cont", "(x, fraction)",
     "Interpolated: a `double` for numbers, or a `timestamp` or an `interval`. The fraction is a constant, "
     "or a list of them",
     QuantileCont, Form::Quantile, 2},
    {"quantile_disc quantile", "(x, fraction)", "The least value that has that fraction at or below it",
     QuantileDisc, Form::Quantile, 2},
    {"mad", "(x)", "The median distance from the median: a `double` for numbers, or else an `interval`", Mad},
    {"mode", "(x)", "The most frequent value. Of several, the one that came first, or in a table the least",
     Mode},
    {"list array_agg", "(x [ORDER BY y])", "Every value, NULLs too", List, Form::List},
    {"string_agg", "(x[, separator] [ORDER BY y])", "The values as text, with a constant separator or commas",
     List, Form::StringAgg, 1, 2},
    {"ema", "(x, alpha[, n[, skip]] [ORDER BY y])",
     "The first value, and from then on `alpha * x + (1 - alpha) * ema`. `alpha` is from 0 to 1, and may "
     "differ from row to row. With the constant `n`, it is NULL until it starts as the mean of `n` values, "
     "which follow `skip` values that it ignores. It takes no sliding frame",
     Ema, Form::Ema, 2, 4},
    {"lag", "(x[, n[, default]]) OVER (...)",
     "That of the row `n` before, or 1, in its partition. `n` is a constant. With `IGNORE NULLS` after the "
     "arguments, only rows with a value count",
     First, Form::Lag, 1, 3},
    {"lead", "(x[, n[, default]]) OVER (...)",
     "Like `lag`, of a later row. [The row waits for it](queries.md#later-rows)", Last, Form::Lag, 1, 3},
    {"row_number", "() OVER (...)", "Counts a partition's rows from 1", Count, Form::Rank, 0},
    {"rank", "() OVER (...)",
     "In a [cross-section](queries.md#cross-sections): 1 more than the number of rows that sort before the "
     "row",
     Count, Form::Rank, 0},
    {"dense_rank", "() OVER (...)", "Like `rank`, with no gaps after ties", Count, Form::Rank, 0},
    {"percent_rank", "() OVER (...)", "`(rank - 1) / (rows - 1)`, or 0 for a single row", Count, Form::Rank,
     0},
    {"cume_dist", "() OVER (...)", "The share of the rows that sort before the row or tie with it", Count,
     Form::Rank, 0},
    {"ntile", "(n) OVER (...)",
     "The row's number among `n` tiles of nearly equal size, from 1. `n` is a constant", Count, Form::Rank,
     1},
    {"next_id", "()",
     "Counts a statement's rows from 1, and [never repeats](../operating/deploying.md#tables-and-ids) after "
     "a deploy",
     Count, Form::NextId, 0},
});

}  // namespace

std::span<const AggregateFunction> aggregate_functions() { return kAggregates; }

const AggregateFunction* find_aggregate(std::string_view name) {
  static const auto by_name = [] {
    std::map<std::string, const AggregateFunction*, std::less<>> all;
    for (const AggregateFunction& function : kAggregates) {
      for (const std::string& alias : words_of(function.names)) all.emplace(alias, &function);
    }
    return all;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

}  // namespace weir
