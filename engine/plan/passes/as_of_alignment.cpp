#include "plan/passes/as_of_alignment.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <numeric>
#include <span>
#include <utility>

#include <fmt/core.h>

#include "plan/expressions/nested_typing.hpp"
#include "plan/graph_builder.hpp"
#include "plan/passes/late_rows.hpp"
#include "plan/passes/run_order.hpp"
#include "schema/row_layout.hpp"

namespace weir::plan {
namespace {

/// For how long a timestamp column has been delayed since it was made. It is empty if that varies from row to
/// row. Whether the column held its row's time in the first place is for `check_time` to say.
using Lag = std::optional<Nanos>;

Lag longer_by(const Lag& lag, Nanos length) { return lag ? Lag(shifted(*lag, length)) : std::nullopt; }

bool has_inequality(const Node& node) { return node.is<AsOfJoin>() && !node.as<AsOfJoin>()->times.empty(); }

class ColumnLags {
 public:
  explicit ColumnLags(const Plan& plan) : lags_(plan.nodes.size()) {
    // A Delay may come before its intake in run order, and then learns its lags in a further pass.
    for (bool is_final = false; !is_final;) {
      is_final = true;
      for (NodeId id = 0; id < plan.nodes.size(); ++id) {
        const Node& node = plan.nodes[id];
        lags_[id] = lags_of(node);
        if (const auto* intake = node.as<DelayIntake>())
          is_final &= std::exchange(at_intakes_[intake->id], lags_[id]) == lags_[id];
      }
    }
  }

  /// The lag of the join's time column on one side.
  Lag of_side(const Node& node, std::size_t side) const {
    const Expr& time = node.as<AsOfJoin>()->times[side];
    const Edge& edge = node.inputs[side];
    const auto part =
        part_read(time, side == 0 ? Expression::Kind::Input : Expression::Kind::RightInput, edge.schema);
    return part ? lag_in(edge, *part) : 0;
  }

  /// How long the join's left side must be delayed or, if the result is negative, its right side.
  Lag delay_of(const Node& node) const {
    const Lag left = of_side(node, 0);
    const Lag right = of_side(node, 1);
    if (!left || !right) return std::nullopt;
    return static_cast<Nanos>(
        std::clamp<Int128>(Int128{node.as<AsOfJoin>()->offset} - *left + *right, -kEndOfTime, kEndOfTime));
  }

 private:
  Lag lag_in(const Edge& edge, std::size_t part) const {
    return edge.picks[part] == kGrouping ? 0 : lags_[edge.from][edge.picks[part]];
  }

  std::vector<Lag> lags_of(const Node& node) const {
    std::vector<Lag> lags(count_parts(node.schema), 0);
    if (const auto* delay = node.as<Delay>()) {
      const auto entering = at_intakes_.find(delay->id);
      for (std::size_t i = 0; i < lags.size(); ++i)
        lags[i] =
            entering == at_intakes_.end() ? std::nullopt : longer_by(entering->second[i], delay->length);
    }
    for (std::size_t i = 0; node.is<Union>() && !node.inputs.empty() && i < lags.size(); ++i) {
      const Lag first = lag_in(node.inputs.front(), i);
      const auto agrees = [&](const Edge& writer) { return lag_in(writer, i) == first; };
      lags[i] = std::ranges::all_of(node.inputs, agrees) ? first : std::nullopt;
    }
    std::size_t part = 0;
    for (const Expr& output : node.outputs) {
      trace(node, output, std::span(lags).subspan(part));
      part += output->type.parts();
    }
    return lags;
  }

  void trace(const Node& node, const Expr& value, std::span<Lag> lags) const {
    if (value->is_call(Function::Require)) return trace(node, value->arguments.front(), lags);
    for (std::size_t i = 0, part = 1; value->type == Type::Tuple && i < value->type.members().size(); ++i) {
      const Expr member =
          value->is_call(Function::MakeTuple) ? value->arguments[i] : member_at(value, i, value->where);
      trace(node, member, lags.subspan(part));
      part += member->type.parts();
    }
    if (value->type != Type::Timestamp) return;
    if (const auto* group = node.as<Group>(); group != nullptr && value->kind == Expression::Kind::Result) {
      const Expr& argument = group->aggregates[value->index].argument;
      if (argument && argument->type == Type::Timestamp) trace(node, argument, lags);
    } else if (group != nullptr && value->kind == Expression::Kind::Key) {
      trace(node, group->keys[value->index], lags);
    } else if (const auto part = part_read(value, Expression::Kind::Input, node.inputs.front().schema)) {
      const Lag added = has_inequality(node) ? delay_of(node) : 0;
      lags.front() =
          added ? longer_by(lag_in(node.inputs.front(), *part), std::max<Nanos>(*added, 0)) : std::nullopt;
    }
  }

  /// For each node, the lag of each part of its rows.
  std::vector<std::vector<Lag>> lags_;
  /// The lags at each DelayIntake, by the delay's id.
  std::map<std::size_t, std::vector<Lag>> at_intakes_;
};

// Appends an intake and its Delay to the plan, as nodes of the join's statement, and has the join read those.
void delay_side(Plan& plan, NodeId id, std::size_t side, Nanos length) {
  const Node& join = plan.nodes[id];
  const Location where = join.as<AsOfJoin>()->times[side]->where;
  const NodeId first = plan.nodes.size();
  Node intake = projection_of(join.inputs[side], where);
  intake.operation = DelayIntake{first};
  Node delay{Delay{.id = first, .length = length, .where = where, .join_side = side}, {}, intake.schema};
  for (Node* node : {&intake, &delay}) {
    node->target = join.target;
    node->statement = join.statement;
    node->statement_number = join.statement_number;
    node->has_given_constant = join.has_given_constant;
  }
  Edge& edge = plan.nodes[id].inputs[side];
  edge.from = first + 1;
  std::iota(edge.picks.begin(), edge.picks.end(), 0);
  plan.nodes.push_back(std::move(intake));
  plan.nodes.push_back(std::move(delay));
}

void align(Plan& plan, NodeId id, const ColumnLags& lags, bool has_late_right_rows,
           Diagnostics& diagnostics) {
  Node& node = plan.nodes[id];
  auto& join = std::get<AsOfJoin>(node.operation);
  const Lag delay = lags.delay_of(node);
  if (!delay) {
    const Location& where = join.times[lags.of_side(node, 0) ? 1 : 0]->where;
    return diagnostics.error(
        where,
        fmt::format("an ASOF join's inequality must name the rows' times, and '{}' has been delayed by "
                    "different lengths in different rows",
                    where.text()),
        "join the rows before they are merged or fed back");
  }
  join.is_left_delayed = *delay > 0 || *lags.of_side(node, 0) > 0;
  join.has_delayed_late_rows = *delay < 0 && has_late_right_rows;
  if (*delay != 0) delay_side(plan, id, *delay > 0 ? 0 : 1, std::abs(*delay));
}

}  // namespace

void align_as_of_joins(Plan& plan, Diagnostics& diagnostics) {
  if (std::ranges::none_of(plan.nodes, has_inequality)) return;
  const ColumnLags lags(plan);
  const std::vector<bool> has_late_rows = nodes_with_late_rows(plan);
  std::vector<NodeId> order;
  for (NodeId id = 0; id < has_late_rows.size(); ++id) {
    const NodeId first_added = plan.nodes.size();
    if (has_inequality(plan.nodes[id]))
      align(plan, id, lags, has_late_rows[plan.nodes[id].inputs.back().from], diagnostics);
    for (NodeId added = first_added; added < plan.nodes.size(); ++added) order.push_back(added);
    order.push_back(id);
  }
  renumber_nodes(plan, order);
}

}  // namespace weir::plan
