#include "plan/passes/history_needed.hpp"

#include <algorithm>

#include "plan/passes/dataflow.hpp"

namespace weir::plan {

namespace {

Nanos times(Int128 count, Nanos length) {
  return static_cast<Nanos>(std::min<Int128>(count * length, kEndOfTime));
}

// The rows of the present instant count too.
Nanos memory_of(const Completion& completion) { return shifted(completion.bound.max_wait(), 1); }

// A key that never falls idle depends on all its rows under an unbounded frame, whatever its expiry.
Nanos memory_of(const Frame& frame, const std::optional<Nanos>& expiry) {
  using Extent = ast::Window::Extent;
  if (frame.waits()) return memory_of(frame.cross_section.value_or(Completion{}));
  if (frame.extent == Extent::Range) return frame.preceding;
  return frame.extent == Extent::Rows && expiry ? times(Int128{frame.preceding} + 1, *expiry) : kEndOfTime;
}

// For how long a row can affect the node's later rows.
Nanos memory_of(const Node& node, const std::set<std::string>& kept_ids) {
  return node.match(
      [](const Group& group) {
        if (group.window && group.window->is_by_completion()) return memory_of(group.window->completion);
        return group.window && group.window->is_shared()
                   ? shifted(longest_period(group.window->cadence), group.window->length)
                   : kEndOfTime;
      },
      [&](const Over& over) {
        Nanos longest = 0;
        std::size_t depth = 0;
        for (const Frame& frame : over.frames) {
          if (frame.counts_ids && kept_ids.contains(node.target)) continue;
          longest = std::max(longest, memory_of(frame, node.expiry));
          depth = std::max(depth, frame.depth);
        }
        // The times add up if a frame reads another's results, or if a row waits with them.
        return times(depth + (over.waits() ? 2 : 1), longest);
      },
      [](const TopN& top_n) {
        if (top_n.scope != TopN::Scope::Stream) return Nanos{0};
        return top_n.limit || top_n.offset != 0 ? kEndOfTime
               : top_n.waits()                  ? memory_of(top_n.completion)
                                                : 0;
      },
      [&](const AsOfJoin& join) {
        return times(join.is_strict ? 2 : 1, join.lifetime_of_keys(node.expiry).value_or(kEndOfTime));
      },
      [](const IntervalJoin& join) { return times(2, join.within.value_or(kEndOfTime)); },
      [](const Delay& delay) { return delay.length; },
      // Where a match may start depends on where the one before it ended.
      [](AnyOf<RowPattern, NativeInstance, TableContents>) { return kEndOfTime; },
      [](AnyOf<ExternalInput, Union, ConstraintGuard, Select, DelayIntake, Ticks, Unnest, TableJoin,
               TableInsert, TableUpdate, TableChanges, TableRows, TableGroups, NativeOutput>) {
        return Nanos{0};
      });
}

// A table that has its rows is taken as it is, so only one that starts empty passes the lack on.
std::vector<std::vector<NodeId>> dependents_of_nodes(const Plan& plan,
                                                     const std::vector<NodeId>& start_empty) {
  std::vector<bool> is_empty(plan.nodes.size());
  for (const NodeId id : start_empty) is_empty[id] = true;
  std::vector<std::vector<NodeId>> readers = readers_of_nodes(plan);
  for (std::vector<NodeId>& own : readers)
    std::erase_if(own, [&](NodeId id) { return plan.nodes[id].follows_table(); });
  for (NodeId id = 0, errors = errors_node(plan); id < plan.nodes.size(); ++id) {
    if (id < errors) readers[id].push_back(errors);
    const std::optional<TableId> table = plan.nodes[id].table();
    if (table && id != plan.contents_of(*table) && is_empty[plan.contents_of(*table)])
      readers[plan.contents_of(*table)].push_back(id);
  }
  return readers;
}

}  // namespace

// The times add up along each path, in topological order. The nodes of a feedback loop are never reached.
Nanos history_needed(const Plan& plan, const std::vector<NodeId>& start_empty,
                     const std::set<std::string>& kept_ids, const std::vector<NodeId>& wanted) {
  const std::vector<std::vector<NodeId>> readers = dependents_of_nodes(plan, start_empty);
  const std::vector<bool> is_affected = reached_from(readers, start_empty);
  std::vector<std::size_t> open_sources(plan.nodes.size());
  for (NodeId id = 0; id < plan.nodes.size(); ++id) {
    for (const NodeId reader : readers[id]) open_sources[reader] += is_affected[id] ? 1 : 0;
  }
  std::vector<NodeId> ready;
  std::ranges::copy_if(start_empty, std::back_inserter(ready),
                       [&](NodeId id) { return open_sources[id] == 0; });
  std::vector<Nanos> needed(plan.nodes.size());
  while (!ready.empty()) {
    const NodeId id = ready.back();
    ready.pop_back();
    needed[id] = shifted(needed[id], memory_of(plan.nodes[id], kept_ids));
    for (const NodeId reader : readers[id]) {
      needed[reader] = std::max(needed[reader], needed[id]);
      if (--open_sources[reader] == 0) ready.push_back(reader);
    }
  }
  Nanos longest = kNoTime;
  for (const NodeId id : wanted) {
    if (is_affected[id]) longest = std::max(longest, open_sources[id] == 0 ? needed[id] : kEndOfTime);
  }
  return longest;
}

}  // namespace weir::plan
