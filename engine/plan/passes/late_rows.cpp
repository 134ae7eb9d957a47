#include "plan/passes/late_rows.hpp"

#include <algorithm>

namespace weir::plan {
namespace {

// Whether the node selects now(), and passes on no timestamp that could be the row's own time.
bool stamps_with_clock(const Node& node) {
  bool selects_now = false;
  for (Expr output : node.outputs) {
    while (output->is_call(Function::Require)) output = Expr(output->arguments.front());
    if (output->type.contains(Type::Timestamp) &&
        part_read(output, Expression::Kind::Input, node.inputs.front().schema))
      return false;
    selects_now |= output->is_call(Function::Now);
  }
  return selects_now;
}

}  // namespace

std::vector<bool> nodes_with_late_rows(const Plan& plan) {
  std::vector<bool> may_be_late;
  const auto brings_late_rows = [&](const Edge& edge) -> bool { return may_be_late[edge.from]; };
  for (const Node& node : plan.nodes) {
    const bool passes_late_rows = node.match(
        [](const ExternalInput& input) { return input.of == ExternalInput::Of::Rows; },
        [](const Delay& delay) { return delay.length == 0; },
        [&](AnyOf<AsOfJoin, TableJoin>) { return brings_late_rows(node.inputs.front()); },
        [&](const Over& over) { return !over.waits() && brings_late_rows(node.inputs.front()); },
        [&](const TopN& top_n) { return !top_n.waits() && brings_late_rows(node.inputs.front()); },
        [&](AnyOf<Union, ConstraintGuard, Select, IntervalJoin, DelayIntake, RowPattern, Unnest, TableInsert,
                  TableUpdate, NativeInstance, NativeOutput>) {
          return std::ranges::any_of(node.inputs, brings_late_rows);
        },
        [](AnyOf<Group, Ticks, TableContents, TableChanges, TableRows, TableGroups>) { return false; });
    may_be_late.push_back(passes_late_rows && !stamps_with_clock(node));
  }
  return may_be_late;
}

}  // namespace weir::plan
