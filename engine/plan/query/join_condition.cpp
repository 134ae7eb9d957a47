#include "plan/query/join_condition.hpp"

#include <algorithm>

#include "base/diagnostics.hpp"

namespace weir::plan {
namespace {

using Kind = Expression::Kind;

bool reads_only(const Expr& value, Kind side) {
  return value->contains(side) && !value->contains(side == Kind::Input ? Kind::RightInput : Kind::Input);
}

Function mirrored(Function comparison) {
  switch (comparison) {
    case Function::Less: return Function::Greater;
    case Function::LessEqual: return Function::GreaterEqual;
    case Function::Greater: return Function::Less;
    case Function::GreaterEqual: return Function::LessEqual;
    default: return comparison;
  }
}

void add_parts(const Expr& condition, std::vector<Expr>& parts) {
  if (condition->is_call(Function::And)) {
    for (const Expr& inner : condition->arguments) add_parts(inner, parts);
  } else if (condition->kind != Kind::Literal || condition->value != Value(std::int64_t{1})) {
    parts.push_back(condition);
  }
}

struct Comparison {
  Expr left;
  Function function;
  Expr right;
};

std::optional<Comparison> of_the_two_sides(const Expr& part) {
  if (part->arguments.size() != 2) return std::nullopt;
  const bool is_mirrored = reads_only(part->arguments[0], Kind::RightInput);
  const Expr& left = part->arguments[is_mirrored ? 1 : 0];
  const Expr& right = part->arguments[is_mirrored ? 0 : 1];
  if (!reads_only(left, Kind::Input) || !reads_only(right, Kind::RightInput)) return std::nullopt;
  return Comparison{left, is_mirrored ? mirrored(part->function) : part->function, right};
}

/// Adds the condition's equalities between the two sides to the join's keys, and returns the other conjuncts.
std::vector<Expr> take_keys(const Expr& condition, StreamJoin& join) {
  std::vector<Expr> parts;
  add_parts(condition, parts);
  std::vector<Expr> rest;
  for (const Expr& part : parts) {
    if (const auto sides = of_the_two_sides(part); sides && sides->function == Function::Equal) {
      join.left_keys.push_back(sides->left);
      join.right_keys.push_back(sides->right);
    } else {
      rest.push_back(part);
    }
  }
  return rest;
}

bool looks_back(Function comparison) {
  return comparison == Function::Greater || comparison == Function::GreaterEqual;
}

// How well a conjunct serves as an as-of join's inequality. One that is not of times, or that points the
// wrong way, is taken only for want of a better one, and then refused.
enum class Fitness { NoInequality, OfOtherValues, LooksAhead, LooksBack };

Fitness fitness_of(const Expr& part) {
  const auto sides = of_the_two_sides(part);
  if (!sides || (!looks_back(sides->function) && !looks_back(mirrored(sides->function))))
    return Fitness::NoInequality;
  if (sides->left->type != Type::Timestamp) return Fitness::OfOtherValues;
  return looks_back(sides->function) ? Fitness::LooksBack : Fitness::LooksAhead;
}

/// Strips the constant intervals that are added to `time` or subtracted from it, and returns their sum.
Int128 take_offset(Expr& time, const ConstantEvaluator& evaluator) {
  Int128 offset = 0;
  while (time->type == Type::Timestamp &&
         (time->is_call(Function::Add) || time->is_call(Function::Subtract))) {
    const std::size_t interval = time->arguments.front()->type == Type::Interval ? 0 : 1;
    const Expr& term = time->arguments[interval];
    if (term->type != Type::Interval || !term->is_made_of_literals()) break;
    const Value length = constant_value(term, "an ASOF join's offset", evaluator);
    if (is_null(length)) fail_at(term->where, "an ASOF join's offset cannot be NULL");
    offset += (time->is_call(Function::Add) ? 1 : -1) * Int128{std::get<Nanos>(length)};
    time = Expr(time->arguments[1 - interval]);
  }
  return offset;
}

void set_times(AsOfJoin& join, const Expr& inequality, const ConstantEvaluator& evaluator) {
  auto [left, function, right] = *of_the_two_sides(inequality);
  if (!looks_back(function))
    fail_at(inequality->where, "an ASOF join looks back in time: the left side's time must be the greater",
            "to look ahead by a fixed time, write a.time + INTERVAL 10 SECONDS >= b.time");
  const Int128 offset = take_offset(left, evaluator) - take_offset(right, evaluator);
  if (offset <= kNoTime || offset >= kEndOfTime)
    fail_at(inequality->where, "this offset is too long for an interval");
  join.times = {left, right};
  join.is_strict = function == Function::Greater;
  join.offset = static_cast<Nanos>(offset);
}

void add_conjunct(Expr& condition, const Expr& part) {
  condition = condition ? call(part->where, Function::And, Type::Bool, {condition, part}) : part;
}

}  // namespace

AsOfJoin as_of_join(StreamJoin common, const Expr& condition, const ConstantEvaluator& evaluator) {
  AsOfJoin join{std::move(common)};
  std::vector<Expr> parts = take_keys(condition, join);
  if (const auto best = std::ranges::max_element(parts, {}, fitness_of);
      best != parts.end() && fitness_of(*best) != Fitness::NoInequality) {
    set_times(join, *best, evaluator);
    parts.erase(best);
  }
  for (const Expr& part : parts) {
    if (fitness_of(part) == Fitness::LooksBack)
      fail_at(part->where, "an ASOF join takes one inequality of the form a.time >= b.time");
    add_conjunct(!part->contains(Kind::RightInput) ? join.left_condition
                 : !part->contains(Kind::Input)    ? join.right_condition
                                                   : join.pair_condition,
                 part);
  }
  if (join.pair_condition && !join.within) {
    fail_at(
        join.pair_condition->where,
        "with a condition on both rows, an ASOF join searches back through the right side's rows, and "
        "WITHIN must say how far",
        "end the join with WITHIN 5 SECONDS; or, to test only the newest row, move the condition to WHERE");
  }
  return join;
}

IntervalJoin interval_join(StreamJoin common, const Expr& condition) {
  IntervalJoin join{std::move(common)};
  std::vector<Expr> rest = take_keys(condition, join);
  if (!rest.empty()) join.rest = call(condition->where, Function::And, Type::Bool, std::move(rest));
  return join;
}

}  // namespace weir::plan
