#include "project/earlier_state.hpp"

#include <algorithm>

#include "plan/modules/standard_modules.hpp"
#include "plan/passes/fingerprint.hpp"

namespace weir {
namespace {

// The rows of the state are as they were in release 0.3.0, but there:
// - the join of `spreads` compared no times, and its two sides lacked their last columns, which hold those;
// - `markouts` did not lengthen a delay of zero to a nanosecond;
// - `expiry` was 90 days unless it was given.
plan::Node as_in_release_030(plan::Node node) {
  constexpr Nanos kDefaultExpiry = 90 * kDay;
  auto* const join = std::get_if<plan::AsOfJoin>(&node.operation);
  auto* const delay = std::get_if<plan::Delay>(&node.operation);
  if (join != nullptr && join->is_strict) {
    join->times.clear();
    for (plan::Edge& side : node.inputs) side.schema.pop_back();
  } else if (delay != nullptr && delay->length == 1) {
    delay->length = 0;
  } else if (!node.expiry) {
    node.expiry = kDefaultExpiry;
  }
  return node;
}

bool is_of_standard_module(const plan::Node& node) {
  const auto is_its_file = [&](const auto& standard) {
    return standard.second == node.statement.file->text();
  };
  return node.statement.file && std::ranges::any_of(plan::standard_sql(), is_its_file);
}

}  // namespace

void adopt_earlier_module_state(SavedState& saved, const SavedState& wanted, const plan::Plan& plan,
                                const std::map<Rank, StateOwner>& owners) {
  for (const auto& [rank, owner] : owners) {
    if (!is_of_standard_module(plan.nodes[rank])) continue;
    const std::uint64_t earlier = plan::fingerprint_of(as_in_release_030(plan.nodes[rank]));
    const auto end = saved.lower_bound(owner.name + ";");
    for (auto table = saved.lower_bound(owner.name + ":"); table != end;) {
      const bool is_earlier = table->second.fingerprint == earlier;
      if (is_earlier) table->second.fingerprint = owner.fingerprint;
      // Without an expiry, nothing reads the tables that say since when each key has been idle.
      table = is_earlier && !wanted.contains(table->first) ? saved.erase(table) : std::next(table);
    }
  }
}

}  // namespace weir
