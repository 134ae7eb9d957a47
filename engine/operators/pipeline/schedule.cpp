#include "operators/pipeline/schedule.hpp"

#include <algorithm>
#include <map>

namespace weir {

namespace {

// These bound the size of a kernel. Each step that may call C++ has code to queue all the rows that wait.
constexpr std::size_t kMaxSteps = 1024;
constexpr std::size_t kMaxWaitingAtExits = 2048;

// The steps whose rows have been published, by their ranks and the order of their inlets.
using Waiting = std::multimap<std::pair<Rank, std::size_t>, Schedule::Step>;

bool may_call_publisher(const plan::Node& node) {
  const auto* group = node.as<plan::Group>();
  return node.is<plan::ConstraintGuard, plan::TableJoin, plan::TableInsert, plan::TableUpdate>() ||
         (group != nullptr && group->window && group->window->is_full);
}

std::span<const Rank> path_to_writes_of(const Operator& owner) {
  const auto* join = owner.node().as<plan::TableJoin>();
  return join != nullptr ? join->path_to_writes : std::span<const Rank>();
}

Waiting::const_iterator first_on(std::span<const Rank> path, const Waiting& waiting) {
  return std::ranges::find_if(
      waiting, [&](const auto& each) { return std::ranges::binary_search(path, each.first.first); });
}

// A join that leads to writes to its own table runs the operators on that path early, after each of its rows.
// A kernel can do the same if only the join's one row takes the path, and nothing on it leaves the kernel
// before the last write.
bool can_run_path_early(const Operator& join, const Waiting& others, Rank errors) {
  const std::span<const Rank> path = path_to_writes_of(join);
  if (!join.can_inline(0) || !join.node().as<plan::TableJoin>()->lockstep_joins.empty() ||
      first_on(path, others) != others.end() || (join.rank() < errors && errors < path.back()) ||
      (!others.empty() && others.begin()->first.first == join.rank()))
    return false;
  std::vector<const Operator*> left{&join};
  for (std::size_t found = 0; !left.empty(); ++found) {
    const Operator* const next = left.back();
    left.pop_back();
    const bool may_leave = !next->can_inline(0) || may_call_publisher(next->node());
    if (found > path.size() || next->node().is<plan::Union, plan::NativeInstance>() ||
        (may_leave && next != &join && next->rank() != path.back()))
      return false;
    for (const Inlet* reader : next->outlet().readers()) {
      if (std::ranges::binary_search(path, reader->rank)) left.push_back(reader->owner);
    }
  }
  return true;
}

void add_output(Schedule& schedule) {
  Schedule::Step& step = schedule.steps.back();
  Outlet* const outlet = step.is_inlined ? step.inlet->owner->inline_outlet(step.inlet->port) : nullptr;
  if (outlet == nullptr) return;
  step.output = schedule.rows.size();
  // CHANGES are queued, as all of a table's writers go before their readers.
  const bool is_queued = !outlet->has_direct_reader() || outlet != &step.inlet->owner->outlet();
  const bool ends = schedule.extent == Schedule::Extent::Operator ||
                    (schedule.extent == Schedule::Extent::Chain && is_queued);
  schedule.rows.push_back({outlet, step.row, ends && outlet->has_readers()});
}

}  // namespace

Schedule Schedule::of_operator(Inlet& inlet) {
  Schedule schedule{Extent::Operator, {{nullptr}}, {{&inlet, 0, true}}, 1};
  add_output(schedule);
  return schedule;
}

Schedule Schedule::from(Outlet& outlet, Rank publisher, Extent extent, Rank errors) {
  Schedule schedule{extent, {{&outlet}}};
  // The lowest rank goes first, then its last inlet (a native module's first), then the oldest row.
  Waiting waiting;
  const auto publish = [&](std::size_t row) {
    if (schedule.rows[row].is_handed_over) return;
    for (Inlet* reader : schedule.rows[row].outlet->readers()) {
      const bool is_native = reader->owner->node().is<plan::NativeInstance>();
      waiting.emplace(std::pair(reader->rank, is_native ? reader->port : ~reader->port), Step{reader, row});
    }
  };
  publish(0);
  std::span<const Rank> early_path;
  for (std::size_t waiting_at_exits = 0; !waiting.empty();) {
    const auto early = early_path.empty() ? waiting.end() : first_on(early_path, waiting);
    const bool is_early = early != waiting.end();
    auto next = waiting.extract(is_early ? early : waiting.begin());
    Step step = next.mapped();
    const Operator& owner = *step.inlet->owner;
    if (!is_early) early_path = path_to_writes_of(owner);
    const bool is_in_order = is_early || early_path.empty() ||
                             (extent == Extent::Whole && can_run_path_early(owner, waiting, errors));
    step.is_inlined = is_in_order && owner.can_inline(step.inlet->port);
    const bool may_exit =
        step.is_inlined ? may_call_publisher(owner.node()) : !owner.node().is<plan::Union>();
    waiting_at_exits += may_exit ? waiting.size() : 0;
    const bool is_too_large = schedule.steps.size() >= kMaxSteps || waiting_at_exits > kMaxWaitingAtExits;
    if ((publisher < errors && errors < owner.rank()) || (!is_in_order && !waiting.empty()) ||
        (is_too_large && !is_early)) {
      waiting.insert(waiting.begin(), std::move(next));
      break;
    }
    schedule.steps.push_back(step);
    add_output(schedule);
    if (const auto output = schedule.steps.back().output) publish(*output);
  }
  schedule.compiled_steps = schedule.steps.size();
  for (const auto& [order, step] : waiting) schedule.steps.push_back(step);
  return schedule;
}

}  // namespace weir
