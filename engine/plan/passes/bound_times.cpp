#include "plan/passes/bound_times.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"

namespace weir::plan {
namespace {

// Periods do not compare by their definitions, so consecutive ones are tried: a year's worth, if they are
// days.
bool closes_in_time(const TimeBound& assumed, const TimeBound& real) {
  if (real.is_exact || assumed.is_unbounded) return true;
  constexpr int kPeriodsTried = 400;
  Nanos value = low_half(kOriginOfBuckets);
  for (int i = 0; i < kPeriodsTried && value != kEndOfTime; ++i) {
    if (real.latest_time(value) > assumed.latest_time(value)) return false;
    value = shifted(std::max(value, assumed.latest_time(value)), 1);
  }
  return true;
}

}  // namespace

void refuse_early_completions(const Plan& plan, const TimeBounds& bounds, Diagnostics& diagnostics) {
  for (const Node& node : plan.nodes) {
    const auto check = [&](const Completion& completion, const std::vector<Expr>& keys) {
      const MaybeBound real = completion.key ? bounds.on_arrival(node, keys[*completion.key]) : std::nullopt;
      if (!real || closes_in_time(completion.bound, *real)) return;
      const Location& where = keys[*completion.key]->where;
      diagnostics.error(
          where,
          fmt::format(
              "the rows of '{}' would come after their results, as the project that publishes them does so "
              "later than their TIME column says",
              excerpt(where.text())),
          "move this statement to that project, or write the column in terms of now(), as in now() - 30 "
          "SECONDS");
    };
    if (const auto* group = node.as<Group>(); group != nullptr && group->window)
      check(group->window->completion, group->keys);
    if (const auto* over = node.as<Over>()) {
      for (const Frame& frame : over->frames) check(frame.cross_section.value_or(Completion{}), frame.keys);
    }
  }
}

}  // namespace weir::plan
