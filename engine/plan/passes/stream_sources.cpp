#include "plan/passes/stream_sources.hpp"

#include <set>

namespace weir::plan {

void record_sources(Plan& plan) {
  std::map<std::string_view, StreamId> streams;
  for (StreamId id = 0; id < plan.streams.size(); ++id) streams[plan.streams[id].path] = id;
  std::map<std::size_t, NodeId> intakes;
  for (NodeId id = 0; id < plan.nodes.size(); ++id) {
    if (const auto* intake = plan.nodes[id].as<DelayIntake>()) intakes[intake->id] = id;
  }

  for (Stream& stream : plan.streams) {
    std::set<StreamId> sources;
    std::set<NodeId> seen;
    for (std::vector<NodeId> pending{stream.node}; !pending.empty();) {
      const NodeId id = pending.back();
      const Node& node = plan.nodes[id];
      pending.pop_back();
      if (const auto other = streams.find(node.target);
          other != streams.end() && node.target != stream.path) {
        sources.insert(other->second);
      } else if (seen.insert(id).second) {
        for (const Edge& edge : node.inputs) pending.push_back(edge.from);
        node.match(
            [&](const Delay& delay) { pending.push_back(intakes.at(delay.id)); },
            [&](const TableJoin& join) { sources.insert(plan.tables[join.lookup.table].stream); },
            [](AnyOf<ExternalInput, Union, ConstraintGuard, Select, Group, TopN, Over, AsOfJoin, IntervalJoin,
                     DelayIntake, Ticks, RowPattern, Unnest, TableInsert, TableUpdate, TableContents,
                     TableChanges, TableRows, TableGroups, NativeInstance, NativeOutput>) {});
      }
    }
    stream.sources.assign(sources.begin(), sources.end());
  }
}

}  // namespace weir::plan
