#include "project/earlier_state.hpp"

#include <algorithm>
#include <ranges>

#include "plan/modules/standard_modules.hpp"
#include "plan/passes/fingerprint.hpp"

namespace weir {
namespace {

// The rows of the state are as they were in release 0.3.0, but there:
// - the join of `spreads` compared no times, and its two sides lacked their last columns, which hold those;
// - `markouts` did not lengthen a delay of zero to a nanosecond;
// - `expiry` was 90 days unless it was given.
plan::Node as_in_module_of_030(plan::Node node) {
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

// The node as it is without `find_completions`.
plan::Node with_running_results(plan::Node node) {
  if (auto* group = std::get_if<plan::Group>(&node.operation);
      group != nullptr && group->window && group->window->kind == plan::GroupWindow::Kind::Bucket)
    group->window.reset();
  if (auto* over = std::get_if<plan::Over>(&node.operation)) {
    for (plan::Frame& frame : over->frames) frame.cross_section.reset();
  }
  return node;
}

auto tables_owned_by(const std::string& owner, auto& state) {
  return std::ranges::subrange(state.lower_bound(owner + ":"), state.lower_bound(owner + ";"));
}

// A table that is no longer wanted says since when each key has been idle, or has the running totals of what
// is now a cross-section, whose rows have been emitted. One that is new starts empty.
void adopt(SavedState& saved, const SavedState& wanted, const StateOwner& owner, const plan::Node& earlier) {
  const auto own = tables_owned_by(owner.name, saved);
  const std::uint64_t fingerprint = plan::fingerprint_of(earlier);
  if (own.empty() || fingerprint == owner.fingerprint || own.begin()->second.fingerprint != fingerprint)
    return;
  SavedState adopted;
  for (const auto& [name, table] : tables_owned_by(owner.name, wanted)) {
    adopted[name] = saved.contains(name) ? saved.at(name) : StateTable{0, table.schema, {}};
    adopted[name].fingerprint = owner.fingerprint;
  }
  saved.erase(own.begin(), own.end());
  saved.merge(adopted);
}

}  // namespace

void adopt_earlier_state(SavedState& saved, const SavedState& wanted, const plan::Plan& plan,
                         const std::map<Rank, StateOwner>& owners) {
  for (const auto& [rank, owner] : owners) {
    const plan::Node& node = plan.nodes[rank];
    if (is_of_standard_module(node)) adopt(saved, wanted, owner, as_in_module_of_030(node));
    if (node.is<plan::Group, plan::Over>()) adopt(saved, wanted, owner, with_running_results(node));
  }
}

}  // namespace weir
