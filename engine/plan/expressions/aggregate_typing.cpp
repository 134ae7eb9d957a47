#include "plan/expressions/aggregate_typing.hpp"

#include <algorithm>
#include <limits>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "base/time/nanos.hpp"
#include "plan/expressions/built_in_calls.hpp"
#include "plan/expressions/conversions.hpp"
#include "plan/expressions/nested_typing.hpp"
#include "plan/expressions/typing.hpp"
#include "plan/expressions/wall_times.hpp"

namespace weir::plan {
namespace {

using Form = AggregateFunction::Form;

bool depends_on_order(Form form) {
  return form == Form::FirstOrLast || form == Form::AnyValue || form == Form::List ||
         form == Form::StringAgg || form == Form::Ema;
}

bool is_time(const Type& type) { return type == Type::Timestamp || type == Type::Interval; }

std::optional<Type> plain_result(AggregateKind kind, const Type& argument) {
  if (kind == AggregateKind::Sum && (argument.is_integer() || argument == Type::Bool)) return Type::Long;
  if (kind == AggregateKind::Sum && argument == Type::Decimal)
    return Type::decimal(kMaxDecimalDigits, argument.scale());
  if (kind == AggregateKind::Average && argument.is_number()) return Type::Double;
  const bool keeps_type = argument == Type::Double || argument == Type::Interval ||
                          (kind == AggregateKind::Average && is_time(argument));
  return keeps_type || (kind != AggregateKind::Sum && kind != AggregateKind::Average)
             ? std::optional(argument)
             : std::nullopt;
}

class AggregateTyper {
 public:
  AggregateTyper(AggregateUse use, const ConstantEvaluator& evaluator)
      : use_(std::move(use)), where_(use_.syntax.where), order_(use_.syntax.order), evaluator_(evaluator) {
    if (use_.filter) conditions_.push_back(use_.filter);
    for (Expr& argument : use_.arguments) {
      if (argument->type == Type::Null && use_.function.form != Form::Lag)
        argument = widened(argument, Type::Int);
    }
  }

  Expr typed() {
    const AggregateKind kind = use_.function.kind;
    switch (use_.function.form) {
      case Form::Plain: return plain(kind);
      case Form::CountIf:
      case Form::BoolAndOr: return simple(kind, as_condition(x(), use_.syntax.name));
      case Form::AnyValue: require({x()}); return first_or_last(kind);
      case Form::FirstOrLast: return first_or_last(kind);
      case Form::ArgMinMax: return of_extreme(kind == AggregateKind::Max);
      case Form::WeightedAverage: return weighted_average();
      case Form::Median: return median();
      case Form::Quantile: return quantiles(kind);
      case Form::List: return list(x());
      case Form::StringAgg: return joined_text();
      case Form::Ema: return ema();
      case Form::Lag: return lag();
      case Form::Rank:
      case Form::NextId: break;
    }
    return aggregate(AggregateKind::Count, nullptr, Type::Long);
  }

 private:
  const Expr& x() const { return use_.arguments.front(); }
  Expr number(std::int64_t value) const { return literal(where_, Type::Long, value); }
  Expr true_literal() const { return literal(where_, Type::Bool, std::int64_t{1}); }
  Expr only_if(const Expr& condition, const Expr& value) const {
    return call(value->where, Function::Case, value->type,
                {condition, value, literal(where_, value->type, {})});
  }

  [[noreturn]] void fail_type(const Expr& argument) const {
    fail_at(where_, fmt::format("{} does not take {}", use_.syntax.name, argument->type.name()));
  }

  Expr real(const Expr& argument) const {
    if (!argument->type.is_number()) fail_type(argument);
    return widened(argument, Type::Double);
  }

  /// Makes the aggregate skip rows in which any of `values` is NULL. All the values are still evaluated, and
  /// can fail.
  void require(std::vector<Expr> values) {
    for (Expr& value : values) value = call(where_, Function::IsNull, Type::Bool, {value});
    const Expr has_null =
        values.size() == 1 ? values.front() : call(where_, Function::Greatest, Type::Bool, values);
    conditions_.push_back(call(where_, Function::Not, Type::Bool, {has_null}));
  }

  Expr if_counted(const Expr& value) const {
    return conditions_.empty() ? value : only_if(call(where_, Function::And, Type::Bool, conditions_), value);
  }

  Expr tuple(const std::vector<Expr>& members) const {
    Schema fields;
    for (const Expr& member : members) fields.push_back({"", member->type});
    return call(where_, Function::MakeTuple, Type::tuple(std::move(fields)), members);
  }

  Expr aggregate(AggregateKind kind, const Expr& argument, const Type& result, Value parameter = {},
                 std::vector<SortOrder> order = {}) const {
    return make({.kind = use_.frame ? Expression::Kind::WindowAggregate : Expression::Kind::Aggregate,
                 .type = result,
                 .where = where_,
                 .arguments = argument ? std::vector{argument} : std::vector<Expr>{},
                 .value = std::move(parameter),
                 .index = use_.frame.value_or(0),
                 .aggregate = kind,
                 .order = std::move(order)});
  }

  /// Returns the argument of an ordered aggregate: a tuple of the sort keys, a table's key to break ties, and
  /// `values`.
  Expr sorted_tuple(const std::vector<Expr>& values) {
    if (!use_.table_key.empty() && order_.empty())
      fail_at(where_, "a table's rows have no order",
              fmt::format("write {}(x ORDER BY y)", use_.syntax.name));
    std::vector<Expr> members = use_.sort_keys;
    members.insert(members.end(), use_.table_key.begin(), use_.table_key.end());
    order_.resize(members.size());
    members.insert(members.end(), values.begin(), values.end());
    return if_counted(tuple(members));
  }

  Expr plain(AggregateKind kind) {
    if (kind == AggregateKind::Count) return count();
    if (kind == AggregateKind::DecayedAverage) return decayed_average();
    if (kind == AggregateKind::Mode) return aggregate(kind, if_counted(x()), x()->type);
    if (kind == AggregateKind::Mad && is_time(x()->type))
      return aggregate(kind, if_counted(x()), Type::Interval);
    if (is_variance_or_stddev(kind) || is_skewness_or_kurtosis(kind) || kind == AggregateKind::Product ||
        kind == AggregateKind::Mad)
      return aggregate(kind, if_counted(real(x())), Type::Double);
    if (!is_bivariate(kind)) return simple(kind, x());
    const std::vector pair{real(x()), real(use_.arguments[1])};
    require(pair);
    return aggregate(kind, if_counted(tuple(pair)), Type::Double);
  }

  Expr count() const {
    if (use_.arguments.empty())
      return aggregate(AggregateKind::Count, use_.filter ? if_counted(true_literal()) : nullptr, Type::Long);
    if (!use_.syntax.is_distinct) return aggregate(AggregateKind::Count, if_counted(x()), Type::Long);
    return call(where_, Function::Coalesce, Type::Long,
                {aggregate(AggregateKind::CountDistinct, if_counted(x()), Type::Long), number(0)});
  }

  // Weights that add up to 0 give what IEEE 754 does, where the operator / would give a row error.
  Expr weighted_average() {
    const Expr value = real(x());
    const Expr weight = real(use_.arguments[1]);
    require({value, weight});
    const auto times = [&](const Expr& a, const Expr& b) {
      return call(where_, Function::Multiply, Type::Double, {a, b});
    };
    const Expr total = simple(AggregateKind::Sum, times(value, weight));
    const Expr weights = simple(AggregateKind::Sum, weight);
    return call(where_, Function::Case, Type::Double,
                {compared(where_, Function::Equal, weights, number(0)),
                 times(total, literal(where_, Type::Double, std::numeric_limits<double>::infinity())),
                 call(where_, Function::Divide, Type::Double, {total, weights})});
  }

  // The time is split into whole half-lives and a fraction, as one double would lose its last digits.
  Expr decayed_average() {
    const Expr value = real(x());
    const Expr time = as_type(use_.arguments[1], Type::Timestamp, "the time of decayed_avg");
    const Expr half_life = number(amount_in(use_.arguments[2], Type::Interval, kMicrosecond, "the half-life",
                                            "at least a microsecond"));
    require({value, time});
    const Expr nanos = built_in_call(where_, "epoch_ns", {time});
    const Expr whole = built_in_call(where_, "//", {nanos, half_life});
    const Expr rest = built_in_call(where_, "%", {nanos, half_life});
    const Expr point = tuple({value, real(whole), built_in_call(where_, "/", {rest, half_life})});
    return aggregate(AggregateKind::DecayedAverage, if_counted(point), Type::Double);
  }

  std::int64_t amount_in(const Expr& given, const Type& type, std::int64_t minimum, std::string_view what,
                         std::string_view range) const {
    const Value value = constant_value(as_type(given, type, what), what, evaluator_);
    if (!is_null(value) && std::get<std::int64_t>(value) >= minimum) return std::get<std::int64_t>(value);
    fail_at(given->where, fmt::format("{} must be {}", what, range));
  }

  Expr simple(AggregateKind kind, const Expr& value) const {
    const auto type = plain_result(kind, value->type);
    if (!type) fail_type(value);
    if (*type != Type::Tuple) return aggregate(kind, if_counted(value), *type);
    return aggregate_of_tuple(kind, if_counted(value), where_,
                              [&](const Expr& part) { return aggregate(kind, part, part->type); });
  }

  Expr first_or_last(AggregateKind kind) {
    if (use_.syntax.ignores_nulls) require({x()});
    if (order_.empty() && use_.table_key.empty()) {
      if (conditions_.empty()) return simple(kind, x());
      // With a constant sort key, the rows stay in their order of arrival.
      use_.sort_keys = {true_literal()};
    }
    const Expr rows = sorted_tuple({x()});
    const Expr chosen = member_at(aggregate(kind, rows, rows->type, {}, order_), order_.size(), where_);
    return chosen->type == Type::Timestamp ? marked_as(kind_of_time(x()), chosen) : chosen;
  }

  // Finds x in the row with the least or greatest y. A NaN counts as both the least and the greatest.
  Expr of_extreme(bool is_max) {
    const Expr& y = use_.arguments[1];
    require({x(), y});
    use_.sort_keys = {y};
    order_ = {{is_max}};
    if (!is_max && y->type == Type::Double) {
      use_.sort_keys.insert(use_.sort_keys.begin(), compared(where_, Function::Equal, y, y));
      order_.emplace_back();
    }
    return first_or_last(AggregateKind::First);
  }

  Expr quantile(AggregateKind kind, double fraction) const {
    const Expr value = kind == AggregateKind::QuantileDisc || is_time(x()->type) ? x() : real(x());
    return aggregate(kind, if_counted(value), value->type, fraction);
  }

  Expr median() const {
    return quantile(x()->type.is_number() || is_time(x()->type) ? AggregateKind::QuantileCont
                                                                : AggregateKind::QuantileDisc,
                    0.5);
  }

  double fraction_in(const Expr& given, std::string_view what) const {
    const Value value = constant_value(as_type(given, Type::Double, what), what, evaluator_);
    if (!is_null(value) && std::get<double>(value) >= 0 && std::get<double>(value) <= 1)
      return std::get<double>(value);
    fail_at(given->where, fmt::format("{} must be from 0 to 1", what));
  }

  Expr quantiles(AggregateKind kind) const {
    constexpr std::string_view kWhat = "a quantile's fraction";
    const Expr& given = use_.arguments[1];
    if (given->type != Type::List) return quantile(kind, fraction_in(given, kWhat));
    const Value length =
        constant_value(call(given->where, Function::Length, Type::Long, {given}), kWhat, evaluator_);
    if (is_null(length) || length == Value(std::int64_t{0}))
      fail_at(given->where, "the list has no fraction");
    std::vector<Expr> results;
    while (std::ssize(results) < std::get<std::int64_t>(length))
      results.push_back(quantile(
          kind, fraction_in(element_of(given->where, given, number(std::ssize(results) + 1)), kWhat)));
    const Expr has_rows =
        compared(where_, Function::Greater,
                 aggregate(AggregateKind::Count, results[0]->arguments[0], Type::Long), number(0));
    return only_if(has_rows, list_of(where_, std::move(results)));
  }

  Expr list(const Expr& value) {
    const Expr rows = sorted_tuple({value});
    return aggregate(AggregateKind::List, rows, list_of(where_, {value})->type, {}, order_);
  }

  Expr joined_text() {
    const Expr separator =
        use_.arguments.size() == 2 ? use_.arguments[1] : literal(where_, Type::String, ",");
    constant_value(separator, "the separator", evaluator_);
    require({x()});
    return built_in_call(where_, "array_to_string", {list(x()), separator});
  }

  Expr ema() {
    Expr alpha = real(use_.arguments[1]);
    if (alpha->is_made_of_literals() && !depends_on_step(alpha)) {
      fraction_in(alpha, "alpha");
    } else {
      const Expr fits = call(where_, Function::And, Type::Bool,
                             {compared(where_, Function::GreaterEqual, alpha, number(0)),
                              compared(where_, Function::LessEqual, alpha, number(1))});
      const std::string message = fmt::format("alpha is not from 0 to 1 in `{}`", excerpt(where_.text()));
      alpha = call(where_, Function::Require, Type::Double,
                   {only_if(fits, alpha), literal(where_, Type::String, message)});
    }
    require({x()});
    const std::vector<Expr>& given = use_.arguments;
    const std::int64_t seed_values =
        given.size() > 2 ? amount_in(given[2], Type::Long, 1, "ema's n", "more than zero") : 1;
    const std::int64_t skipped =
        given.size() > 3 ? amount_in(given[3], Type::Long, 0, "ema's skip", "zero or more") : 0;
    if (seed_values == 1 && skipped == 0) {
      const Expr rows = sorted_tuple({real(x()), alpha});
      return aggregate(AggregateKind::Ema, rows, Type::Double, {}, order_);
    }
    const Expr rows = sorted_tuple({real(x()), alpha, number(seed_values), number(skipped)});
    const Expr taken = call(where_, Function::Subtract, Type::Long,
                            {aggregate(AggregateKind::Count, rows, Type::Long), number(skipped)});
    return only_if(compared(where_, Function::GreaterEqual, taken, number(seed_values)),
                   aggregate(AggregateKind::Ema, rows, Type::Double, {}, order_));
  }

  Expr lag() const {
    Expr earlier = simple(use_.function.kind, x()->type == Type::Null ? widened(x(), Type::Int) : x());
    Expr otherwise = use_.arguments.size() == 3 ? use_.arguments[2] : literal(where_, Type::Null, {});
    const Type type = unify({&earlier, &otherwise}, "the value and the default of " + use_.syntax.name);
    const Expr is_full = compared(where_, Function::Greater,
                                  aggregate(AggregateKind::Count, nullptr, Type::Long), use_.arguments[1]);
    return call(where_, Function::Case, type, {is_full, earlier, otherwise});
  }

  AggregateUse use_;
  Location where_;
  std::vector<SortOrder> order_;
  const ConstantEvaluator& evaluator_;
  /// The conditions that a row must meet to be aggregated.
  std::vector<Expr> conditions_;
};

}  // namespace

void AggregateUse::take_parts(std::vector<Expr> parts) {
  if (syntax.has_filter) {
    filter = as_condition(parts.back(), "FILTER");
    parts.pop_back();
  }
  const auto first_key = parts.end() - std::ssize(syntax.order);
  arguments = {parts.begin(), first_key};
  sort_keys = {first_key, parts.end()};
}

void check_shape(const ast::Expression& call, const AggregateFunction& function) {
  const std::size_t given = call.arguments.size() - call.order.size() - (call.has_filter ? 1 : 0);
  const bool is_of_rows = function.form == Form::Lag || function.form == Form::Rank;
  if (given < function.min_arguments || given > function.max_arguments || (is_of_rows && !call.over))
    fail_at(call.where, fmt::format("write {}{}", call.name, function.arguments));
  const auto refuse = [&](std::string_view what) {
    fail_at(call.where, fmt::format("{} takes no {}", call.name, what));
  };
  if (function.form == Form::NextId && call.over) refuse("OVER");
  if ((is_of_rows || function.form == Form::NextId) && call.has_filter) refuse("FILTER");
  if (!call.order.empty() && !depends_on_order(function.form)) refuse("ORDER BY");
  if (call.ignores_nulls && function.form != Form::FirstOrLast && function.form != Form::Lag)
    refuse("IGNORE NULLS");
  const AggregateKind kind = function.kind;
  if (call.is_distinct &&
      (given == 0 || function.form != Form::Plain ||
       (kind != AggregateKind::Count && kind != AggregateKind::Min && kind != AggregateKind::Max)))
    fail_unsupported(call.where, "DISTINCT in an aggregate other than count(DISTINCT x)");
}

Expr typed_aggregate(AggregateUse use, const ConstantEvaluator& evaluator) {
  return AggregateTyper(std::move(use), evaluator).typed();
}

}  // namespace weir::plan
