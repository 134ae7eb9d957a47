#include "plan/passes/time_check.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "plan/expressions/nested_typing.hpp"
#include "schema/row_layout.hpp"

namespace weir::plan {
namespace {

using Kind = Expression::Kind;

constexpr std::string_view kTimeHint =
    "give the project's input a TIME column: CREATE INPUT STREAM S (time timestamp, ...) TIME time";

// The strongest role that a column can keep on its way through the node. A cross-section keeps its rows in
// order, and lead does not.
TimeRole max_role_after(const Node& node) {
  if (const auto* top_n = node.as<TopN>())
    return !top_n->waits() || top_n->completion.bound.is_exact ? TimeRole::HoldsTime : TimeRole::None;
  TimeRole role = node.is<IntervalJoin>() ? TimeRole::None : TimeRole::HoldsTime;
  if (const auto* over = node.as<Over>()) {
    for (const Frame& frame : over->frames) {
      if (frame.waits() && !frame.cross_section) return TimeRole::None;
      if (frame.cross_section && !frame.cross_section->bound.is_exact) role = TimeRole::FollowsTime;
    }
  }
  return role;
}

class TimeChecker {
 public:
  TimeChecker(TimeFacts& facts, Diagnostics& diagnostics) : facts_(facts), diagnostics_(diagnostics) {}

  void trace(const Node& node, std::vector<TimeRole>& roles) {
    roles.resize(count_parts(node.schema));
    node.match([&](const Ticks&) { roles.front() = TimeRole::HoldsTime; },
               [&](const ExternalInput& external_input) {
                 if (external_input.of == ExternalInput::Of::Errors) roles.front() = TimeRole::HoldsTime;
               },
               [&](const DelayIntake& intake) { delayed_[intake.id] = &roles; },
               [&](const Delay& delay) {
                 if (!delayed_.contains(delay.id)) return;
                 const TimeRole max_role = delay.length == 0 ? TimeRole::HoldsTime : TimeRole::TrailsTime;
                 std::ranges::transform(*delayed_[delay.id], roles.begin(),
                                        [&](TimeRole role) { return std::min(role, max_role); });
               },
               [&](const Union&) {
                 for (std::size_t i = 0; i < roles.size(); ++i) {
                   roles[i] = TimeRole::HoldsTime;
                   for (const Edge& writer : node.inputs) roles[i] = std::min(roles[i], role_in(writer, i));
                 }
               },
               [](AnyOf<ConstraintGuard, Select, Group, TopN, Over, AsOfJoin, IntervalJoin, RowPattern,
                        Unnest, TableJoin, TableInsert, TableUpdate, TableContents, TableChanges, TableRows,
                        TableGroups, NativeInstance, NativeOutput>) {});
    std::size_t part = 0;
    for (const Expr& output : node.outputs) {
      trace(node, output, std::span(roles).subspan(part));
      part += output->type.parts();
    }
  }

  void check(const Node& node) const {
    if (node.expiry) need_time(node.expiry_at, "EXPIRE AFTER");
    node.match(
        [&](const Group& group) {
          if (group.window && group.window->kind != GroupWindow::Kind::Count &&
              !group.window->is_by_completion())
            need_time(group.window->where);
          if (!group.window) warn_if_running(node, group.keys);
        },
        [&](const Delay& delay) {
          if (delay.length != 0) need_time(delay.where, "DELAY");
        },
        [&](const Ticks& ticks) { need_time(ticks.where, "TICKS"); },
        [&](const IntervalJoin& join) { need_time(join.within_at, "WITHIN"); },
        [&](const AsOfJoin& join) {
          if (join.within) need_time(join.within_at, "WITHIN");
          for (const Expr& time : join.has_like_times ? std::vector<Expr>() : join.times)
            check_join_time(node, time);
          if (join.pair_condition && join.lifetime_of_keys(node.expiry) != join.within)
            diagnostics_.error(
                node.expiry_at,
                "EXPIRE AFTER is shorter than the WITHIN of an ASOF join that has a condition on "
                "both rows",
                "shorten WITHIN instead");
        },
        [&](const RowPattern& pattern) {
          if (pattern.within) need_time(pattern.within_at, "WITHIN");
          if (pattern.order) check_order(node, pattern.order, "pattern");
        },
        [&](const Over& over) {
          for (const Frame& frame : over.frames) check_frame(node, frame);
        },
        [](AnyOf<ExternalInput, Union, ConstraintGuard, Select, TopN, DelayIntake, Unnest, TableJoin,
                 TableInsert, TableUpdate, TableContents, TableChanges, TableRows, TableGroups,
                 NativeInstance, NativeOutput>) {});
  }

 private:
  void trace(const Node& node, const Expr& value, std::span<TimeRole> roles) const {
    if (value->is_call(Function::Require)) return trace(node, value->arguments.front(), roles);
    roles.front() = role_of(node, value);
    if (!value->is_call(Function::Now)) roles.front() = std::min(roles.front(), max_role_after(node));
    for (std::size_t i = 0, part = 1; value->type == Type::Tuple && i < value->type.members().size(); ++i) {
      const Expr member =
          value->is_call(Function::MakeTuple) ? value->arguments[i] : member_at(value, i, value->where);
      trace(node, member, roles.subspan(part));
      part += member->type.parts();
    }
  }

  TimeRole role_in(const Edge& edge, std::size_t part) const {
    return edge.picks[part] == kGrouping ? TimeRole::None : facts_.roles.at(edge.from)[edge.picks[part]];
  }

  TimeRole role_of(const Node& node, const Expr& value) const {
    if (value->type != Type::Timestamp) return TimeRole::None;
    if (const auto part = part_read(value, Kind::Input, node.inputs.front().schema))
      return role_in(node.inputs.front(), *part);
    switch (value->kind) {
      case Kind::WindowStart:
      case Kind::WindowEnd: return TimeRole::FollowsTime;
      case Kind::Result: return role_of_result(node, value->index);
      case Kind::Key: return role_of_key(node, value->index);
      default:
        if (value->is_call(Function::Require)) return role_of(node, value->arguments.front());
        return value->is_call(Function::Now) ? TimeRole::HoldsTime : TimeRole::None;
    }
  }

  // The groups of a bucket close in the order of the key that completes them.
  TimeRole role_of_key(const Node& node, std::size_t index) const {
    const auto* group = node.as<Group>();
    if (group == nullptr || !group->window) return TimeRole::None;
    const Completion& completion = group->window->completion;
    if (completion.key != index || completion.bound.is_unbounded) return TimeRole::None;
    return std::max(TimeRole::FollowsTime,
                    completion.bound.is_exact ? role_of(node, group->keys[index]) : TimeRole::None);
  }

  // A project's own code decides what waits, so that its journal can be run again without its publishers.
  void warn_if_running(const Node& node, const std::vector<Expr>& keys) const {
    for (const Expr& key : keys) {
      if (key->type != Type::Timestamp || (facts_.has_source_of_time && role_of(node, key) == TimeRole::None))
        continue;
      diagnostics_.warning(key->where,
                           fmt::format("this gives running results, as the clock cannot tell when the rows "
                                       "with one value of '{}' are complete",
                                       key->where.text()),
                           "for whole results, use the TIME column of an input, or the window_start of a "
                           "TUMBLE by time or a HOP");
    }
  }

  // In a group with no window, the last or greatest time is that of the row just received.
  TimeRole role_of_result(const Node& node, std::size_t index) const {
    const auto* group = node.as<Group>();
    if (group == nullptr || group->window) return TimeRole::None;
    const Aggregate& aggregate = group->aggregates[index];
    const bool is_latest = aggregate.kind == AggregateKind::Last || aggregate.kind == AggregateKind::Max;
    return is_latest ? role_of(node, aggregate.argument) : TimeRole::None;
  }

  void need_time(const Location& where, std::string_view what = "this window") const {
    if (facts_.has_source_of_time) return;
    diagnostics_.error(where, fmt::format("{} goes by time, but the project has no source of time", what),
                       kTimeHint);
  }

  void check_frame(const Node& node, const Frame& frame) const {
    if (frame.cross_section) return;
    if (frame.may_mean_whole) warn_if_running(node, frame.keys);
    if (frame.extent == ast::Window::Extent::Range || frame.gap != 0) need_time(frame.where);
    for (const Expr& order : frame.orders) check_order(node, order, "window");
  }

  void check_order(const Node& node, const Expr& order, std::string_view owner) const {
    if (role_of(node, order) != TimeRole::None) return;
    diagnostics_.error(
        order->where,
        fmt::format("a {}'s rows are in time order, and '{}' does not hold their time", owner,
                    order->where.text()),
        owner == "window"
            ? "leave ORDER BY out, or name the input's TIME column; to sort by another, PARTITION BY the time"
            : "leave ORDER BY out, or name the input's TIME column");
  }

  void check_join_time(const Node& node, const Expr& time) const {
    const auto right = part_read(time, Kind::RightInput, node.inputs.back().schema);
    if ((right ? role_in(node.inputs.back(), *right) : role_of(node, time)) >= TimeRole::TrailsTime) return;
    diagnostics_.error(
        time->where,
        fmt::format(
            "an ASOF join's inequality must name the rows' times, and '{}' does not hold its row's time",
            time->where.text()),
        facts_.has_source_of_time
            ? "name the input's TIME column, or a column that selects it or now(), plus or "
              "minus a constant interval"
            : kTimeHint);
  }

  TimeFacts& facts_;
  Diagnostics& diagnostics_;
  /// The roles of the rows at each DelayIntake seen so far, by the delay's id.
  std::map<std::size_t, const std::vector<TimeRole>*> delayed_;
};

}  // namespace

TimeFacts check_time(const Plan& plan, TimeFacts from_publishers, Diagnostics& diagnostics) {
  TimeFacts facts = std::move(from_publishers);
  // An as-of join cannot allow for a delay in another project.
  for (auto& [node, roles] : facts.roles)
    std::ranges::replace(roles, TimeRole::TrailsTime, TimeRole::FollowsTime);
  for (const Input& input : plan.inputs) {
    if (!input.time_column) continue;
    facts.has_source_of_time = true;
    std::vector<TimeRole>& roles = facts.roles[input.rows];
    roles.resize(count_parts(plan.schema_of(input.stream)));
    roles[*input.time_column] = TimeRole::HoldsTime;
  }
  TimeChecker checker(facts, diagnostics);
  // A Delay may come before its intake in run order, and then learns its roles in a further pass.
  for (bool is_final = false; !is_final;) {
    is_final = true;
    for (NodeId id = 0; id < plan.nodes.size(); ++id) {
      const Node& node = plan.nodes[id];
      std::vector<TimeRole>& roles = facts.roles[id];
      const std::vector<TimeRole> before = roles;
      checker.trace(node, roles);
      is_final &= !node.is<DelayIntake>() || roles == before;
    }
  }
  for (const Node& node : plan.nodes) checker.check(node);
  return facts;
}

}  // namespace weir::plan
