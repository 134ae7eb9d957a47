// The catalog of aggregate and window functions: their SQL names, arguments and entries in the manual.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace weir {

/// What an aggregate computes. The fingerprints in saved state include these numbers, so new values go at the
/// end.
enum class AggregateKind : std::uint8_t {
  Count,
  Sum,
  Average,
  Min,
  Max,
  First,
  Last,
  CountDistinct,
  VarSamp,
  VarPop,
  StddevSamp,
  StddevPop,
  CovarSamp,
  CovarPop,
  Corr,
  RegrSlope,
  RegrIntercept,
  RegrR2,
  QuantileCont,
  QuantileDisc,
  List,
  Ema,
  Product,
  Skewness,
  Kurtosis,
  KurtosisPop,
  Mad,
  Mode,
  DecayedAverage,
};

constexpr bool is_variance_or_stddev(AggregateKind kind) {
  return kind >= AggregateKind::VarSamp && kind <= AggregateKind::StddevPop;
}
/// Whether the aggregate takes pairs (y, x): a covariance, a correlation or a regression.
constexpr bool is_bivariate(AggregateKind kind) {
  return kind >= AggregateKind::CovarSamp && kind <= AggregateKind::RegrR2;
}

constexpr bool is_skewness_or_kurtosis(AggregateKind kind) {
  return kind >= AggregateKind::Skewness && kind <= AggregateKind::KurtosisPop;
}

/// An aggregate or a window function, as SQL calls it.
struct AggregateFunction {
  /// How the planner translates a call of this function into aggregates of its `kind`.
  enum class Form {
    Plain,
    BoolAndOr,
    CountIf,
    FirstOrLast,
    AnyValue,
    ArgMinMax,
    WeightedAverage,
    Median,
    Quantile,
    List,
    StringAgg,
    Ema,
    Lag,
    Rank,
    NextId,
  };

  /// The SQL names and the manual's text, as in the fields of BuiltIn that have the same names.
  std::string_view names;
  std::string_view arguments;
  std::string_view description;

  AggregateKind kind;
  Form form = Form::Plain;
  std::size_t min_arguments = 1;
  std::size_t max_arguments = min_arguments;
};

std::span<const AggregateFunction> aggregate_functions();
/// Returns null if no aggregate or window function has this name.
const AggregateFunction* find_aggregate(std::string_view name);

}  // namespace weir
