#include "plan/join_condition.hpp"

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

[[noreturn]] void fail_not_a_key(const Expr& part) {
  fail_at(part->where, "each part of an ASOF join's ON compares the two sides, with = or as a.time > b.time",
          "filter a side in a subquery, or the result in WHERE");
}

void add_part(const Expr& part, AsOfJoin& join) {
  if (part->is_call(Function::And)) {
    for (const Expr& inner : part->arguments) add_part(inner, join);
    return;
  }
  if (part->kind == Kind::Literal && part->value == Value(std::int64_t{1})) return;
  if (part->arguments.size() != 2) fail_not_a_key(part);
  const bool is_mirrored = reads_only(part->arguments[0], Kind::RightInput);
  const Expr& left = part->arguments[is_mirrored ? 1 : 0];
  const Expr& right = part->arguments[is_mirrored ? 0 : 1];
  if (!reads_only(left, Kind::Input) || !reads_only(right, Kind::RightInput)) fail_not_a_key(part);
  switch (is_mirrored ? mirrored(part->function) : part->function) {
    case Function::Equal:
      join.left_keys.push_back(left);
      join.right_keys.push_back(right);
      return;
    case Function::Greater:
      if (!join.strict_times.empty()) fail_at(part->where, "an ASOF join takes one inequality");
      join.strict_times = {left, right};
      return;
    case Function::GreaterEqual:
      fail_unsupported(
          part->where, "an ASOF join with >=",
          "with no inequality it takes the latest row so far, and with > the latest strictly earlier one");
    case Function::Less:
    case Function::LessEqual:
      fail_at(part->where, "an ASOF join looks back in time: the left side's time must be the greater");
    default: fail_not_a_key(part);
  }
}

}  // namespace

AsOfJoin as_of_join(const Expr& condition, bool keeps_unmatched) {
  AsOfJoin join;
  join.keeps_unmatched = keeps_unmatched;
  add_part(condition, join);
  return join;
}

}  // namespace weir::plan
