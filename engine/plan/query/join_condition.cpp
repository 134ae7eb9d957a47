#include "plan/query/join_condition.hpp"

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

}  // namespace

AsOfJoin as_of_join(StreamJoin common, const Expr& condition) {
  AsOfJoin join{std::move(common)};
  for (const Expr& part : take_keys(condition, join)) {
    const auto sides = of_the_two_sides(part);
    const Function function = sides ? sides->function : Function::NotEqual;
    if (function == Function::Less || function == Function::LessEqual)
      fail_at(part->where, "an ASOF join looks back in time: the left side's time must be the greater",
              "to look ahead, DELAY the left side");
    if (function != Function::Greater && function != Function::GreaterEqual) {
      fail_at(part->where,
              "each part of an ASOF join's ON compares the two sides, with = or as a.time > b.time",
              "filter a side in a subquery, or the result in WHERE");
    }
    if (!join.times.empty()) fail_at(part->where, "an ASOF join takes one inequality");
    join.times = {sides->left, sides->right};
    join.is_strict = function == Function::Greater;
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
