#include "plan/passes/run_order.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"

namespace weir::plan {
namespace {

// The nodes of one statement, and its dependencies: the statements that it reads and that read it.
struct StatementLinks {
  std::vector<NodeId> nodes;
  std::vector<std::size_t> reads;
  std::vector<std::size_t> readers;
  std::size_t unsorted_reads = 0;
};

using StatementGraph = std::map<std::size_t, StatementLinks>;

void link(StatementGraph& statements, std::size_t read, std::size_t reader) {
  if (read == reader) return;
  statements[reader].reads.push_back(read);
  ++statements[reader].unsorted_reads;
  statements[read].readers.push_back(reader);
}

StatementGraph statement_graph_of(const Plan& plan) {
  StatementGraph statements;
  for (NodeId id = 0; id < plan.nodes.size(); ++id) {
    const Node& node = plan.nodes[id];
    statements[node.statement_number].nodes.push_back(id);
    for (const Edge& input : node.inputs)
      link(statements, plan.nodes[input.from].statement_number, node.statement_number);
  }
  return statements;
}

// No edge leads to a Delay, but one whose rows come from ERRORS must be ordered after ERRORS like any other
// reader.
void follow_delayed_errors(const Plan& plan, StatementGraph& statements) {
  std::map<std::size_t, std::size_t> statement_of_delay;
  std::vector<std::size_t> pending;
  for (const Node& node : plan.nodes) {
    if (const auto* delay = node.as<Delay>()) statement_of_delay[delay->id] = node.statement_number;
    if (node.is<ExternalInput>() && node.as<ExternalInput>()->of == ExternalInput::Of::Errors)
      pending.push_back(node.statement_number);
  }
  if (pending.empty()) return;
  const std::size_t errors = pending.front();
  for (std::set<std::size_t> seen; !pending.empty();) {
    const std::size_t statement = pending.back();
    pending.pop_back();
    if (!seen.insert(statement).second) continue;
    pending.insert(pending.end(), statements[statement].readers.begin(), statements[statement].readers.end());
    for (const NodeId id : statements[statement].nodes) {
      const auto* intake = plan.nodes[id].as<DelayIntake>();
      const auto delay = intake != nullptr ? statement_of_delay.find(intake->id) : statement_of_delay.end();
      if (delay != statement_of_delay.end()) link(statements, errors, pending.emplace_back(delay->second));
    }
  }
}

bool is_union_or_table(const Node& node) {
  return node.as<Union>() != nullptr || node.as<TableContents>() != nullptr;
}

// Among the statements that are ready, the lowest value goes first. A stream is placed as soon as its writers
// are, which keeps its readers in source order.
int sort_priority(const Node& first_node) {
  return first_node.match(
      [](const ExternalInput& external_input) {
        return external_input.of == ExternalInput::Of::Errors ? 2 : 0;
      },
      [](AnyOf<Union, DelayIntake, TableContents, TableChanges>) { return 0; },
      [](AnyOf<ConstraintGuard, Select, Group, TopN, Over, AsOfJoin, IntervalJoin, Delay, Ticks, RowPattern,
               Unnest, TableJoin, TableInsert, TableUpdate, TableRows, TableGroups, NativeInstance,
               NativeOutput>) { return 1; });
}

void report_cycle(const Plan& plan, const StatementGraph& statements, Diagnostics& diagnostics) {
  const auto is_unsorted = [&](std::size_t statement) {
    return statements.at(statement).unsorted_reads != 0;
  };
  std::size_t statement =
      std::ranges::find_if(statements, is_unsorted, &StatementGraph::value_type::first)->first;
  std::vector<std::size_t> walked;
  for (std::set<std::size_t> seen; seen.insert(statement).second;) {
    walked.push_back(statement);
    statement = *std::ranges::find_if(statements.at(statement).reads, is_unsorted);
  }
  walked.erase(walked.begin(), std::ranges::find(walked, statement));
  std::ranges::reverse(walked);

  std::vector<std::string> streams;
  const Node* latest = nullptr;
  for (const std::size_t member : walked) {
    const Node& node = plan.nodes[statements.at(member).nodes.front()];
    if (node.as<TableChanges>() != nullptr) continue;
    if (is_union_or_table(node)) {
      streams.push_back(node.target);
    } else if (latest == nullptr || node.statement_number > latest->statement_number) {
      latest = &node;
    }
  }
  streams.push_back(streams.front());
  diagnostics.error(latest->statement, "these streams form a cycle: " + joined(streams, " -> "),
                    "to feed rows back, read one of them as DELAY(stream, 0 SECONDS)");
}

}  // namespace

void put_in_run_order(Plan& plan, Diagnostics& diagnostics) {
  StatementGraph statements = statement_graph_of(plan);
  follow_delayed_errors(plan, statements);
  std::set<std::pair<int, std::size_t>> ready;
  const auto offer = [&](std::size_t number) {
    const StatementLinks& statement = statements[number];
    if (statement.unsorted_reads == 0)
      ready.emplace(sort_priority(plan.nodes[statement.nodes.front()]), number);
  };
  for (const auto& [number, statement] : statements) offer(number);

  std::vector<NodeId> order;
  while (!ready.empty()) {
    const StatementLinks& statement = statements[ready.extract(ready.begin()).value().second];
    order.insert(order.end(), statement.nodes.begin(), statement.nodes.end());
    for (const std::size_t reader : statement.readers) {
      --statements[reader].unsorted_reads;
      offer(reader);
    }
  }
  if (order.size() < plan.nodes.size()) return report_cycle(plan, statements, diagnostics);
  renumber_nodes(plan, order);
}

void renumber_nodes(Plan& plan, const std::vector<NodeId>& order) {
  std::vector<NodeId> new_id(plan.nodes.size());
  std::vector<Node> nodes;
  for (const NodeId id : order) {
    new_id[id] = nodes.size();
    nodes.push_back(std::move(plan.nodes[id]));
    for (Edge& input : nodes.back().inputs) input.from = new_id[input.from];
  }
  plan.nodes = std::move(nodes);
  for (Stream& stream : plan.streams) stream.node = new_id[stream.node];
  for (Input& input : plan.inputs) {
    input.rows = new_id[input.rows];
    input.rejects = new_id[input.rejects];
  }
}

}  // namespace weir::plan
