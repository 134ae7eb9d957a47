#include "plan/passes/completion.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"

namespace weir::plan {
namespace {

constexpr std::string_view kCrossSectionHint =
    "PARTITION BY the rows' TIME column, window_start or a time_bucket of one, which makes a cross-section";

bool has_bucket(const Expr& value) {
  return bucketed_column(value) || std::ranges::any_of(value->arguments, has_bucket);
}

// A RANGE measures the rows' own times, which is right only for a column at a fixed distance from those.
bool keeps_distances(const TimeBound& bound) {
  return bound.is_exact && std::ranges::none_of(bound.steps, [](const TimeBound::Step& step) {
           return step.period && step.period->periods.months != 0;
         });
}

class CompletionFinder {
 public:
  CompletionFinder(Plan& plan, TimeBounds& bounds, Diagnostics& diagnostics)
      : plan_(plan), bounds_(bounds), diagnostics_(diagnostics), comes_at_end_(plan.nodes.size()) {}

  void decide(NodeId id) {
    Node& node = plan_.nodes[id];
    const auto comes_at_end = [&](const Edge& edge) -> bool { return comes_at_end_[edge.from]; };
    const bool gets_rows_at_end = !node.inputs.empty() && !node.follows_table() &&
                                  (node.is<Union>() ? std::ranges::all_of(node.inputs, comes_at_end)
                                                    : comes_at_end(node.inputs.front()));
    if (auto* group = std::get_if<Group>(&node.operation)) decide(node, *group, gets_rows_at_end);
    if (auto* top_n = std::get_if<TopN>(&node.operation)) decide(node, *top_n, gets_rows_at_end);
    if (auto* over = std::get_if<Over>(&node.operation)) {
      for (Frame& frame : over->frames) decide(node, frame, gets_rows_at_end || over->is_sorted_later);
    }
    if (auto* join = std::get_if<AsOfJoin>(&node.operation))
      join->has_like_times = has_like_times(node, *join);
    if (node.is<AsOfJoin, IntervalJoin>() && !gets_rows_at_end && comes_at_end(node.inputs.back())) {
      diagnostics_.error(
          node.statement,
          "the right side of this join has its rows only at the end of input, after those of the left",
          "join a running group; or use OVER (PARTITION BY ...) in a query that ends with ORDER BY");
    }
    comes_at_end_[id] = gets_rows_at_end || waits_for_end_of_input(node);
    bounds_.trace(id);
  }

 private:
  // Any key with a bound completes a group. The one with the shortest wait is taken.
  std::optional<Completion> by_keys(const Node& node, const std::vector<Expr>& keys) const {
    std::optional<Completion> best;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const MaybeBound bound = bounds_.on_arrival(node, keys[i]);
      if (bound && (!best || bound->max_wait() < best->bound.max_wait())) best = Completion{i, *bound};
    }
    return best;
  }

  bool has_like_times(const Node& node, const AsOfJoin& join) const {
    if (join.times.empty() || join.offset != 0) return false;
    const MaybeBound left = bounds_.on_arrival(node, join.times.front());
    const MaybeBound right = bounds_.on_arrival(node, join.times.back(), 1);
    return left && right && common_bound(*left, *right).is_exact;
  }

  void warn_of_wait(const Expr& column, std::string_view hint) {
    diagnostics_.warning(column->where,
                         fmt::format("these results come only at the end of input, as the clock cannot tell "
                                     "when the rows with one value of '{}' are complete",
                                     excerpt(column->where.text())),
                         hint);
  }

  void decide(Node& node, Group& group, bool gets_rows_at_end) {
    if (group.window && group.window->kind != GroupWindow::Kind::Bucket) return;
    const std::optional<Completion> completion = by_keys(node, group.keys);
    const auto time = completion ? group.keys.begin() + static_cast<std::ptrdiff_t>(*completion->key)
                                 : std::ranges::find_if(group.keys, has_bucket);
    const bool has_time = time != group.keys.end();
    if (!has_time && !group.window && !gets_rows_at_end) return;
    if (!group.window) group.window = {GroupWindow::Kind::Bucket, has_time ? (*time)->where : node.statement};
    group.window->completion = completion.value_or(Completion{});
    if (has_time && group.window->completion.bound.is_unbounded && !gets_rows_at_end)
      warn_of_wait(*time,
                   "group by a bucket of the input's TIME column or of now(); or add TUMBLE(ALL) to say that "
                   "this is meant");
  }

  // With `may_wait_for_end`, holding the rows until the end of input delays nothing that was asked for
  // sooner.
  void decide(const Node& node, Frame& frame, bool may_wait_for_end) {
    if (frame.counts_ids) return;
    const bool has_one_rising_order = frame.orders.size() == 1 && !frame.directions.front().is_descending;
    const MaybeBound order =
        has_one_rising_order ? bounds_.on_arrival(node, frame.orders.front()) : std::nullopt;
    const bool is_in_arrival_order = frame.orders.empty() || (order && order->is_exact);
    const bool needs_whole = frame.end == Frame::End::BeforePeers || frame.end == Frame::End::Partition;
    std::optional<Completion> completion = by_keys(node, frame.keys);
    if (!completion && (may_wait_for_end || (order && order->is_unbounded))) completion = Completion{};
    const bool has_later_peers = frame.end == Frame::End::LastPeer && completion &&
                                 (frame.orders.empty() || completion->bound.is_exact);
    if (completion && (needs_whole || has_later_peers || !is_in_arrival_order) &&
        frame.extent != ast::Window::Extent::Range) {
      frame.cross_section = completion;
      if (frame.depth != 0 || frame.gap != 0 || frame.counted) {
        diagnostics_.error(frame.where,
                           "these rows must be sorted first, and then take no IGNORE NULLS, and no frame "
                           "that ends before the current row",
                           "take lag() of the result of a frame that ends at the current row");
      } else if (completion->bound.is_unbounded && !may_wait_for_end) {
        warn_of_wait(completion->key ? frame.keys[*completion->key] : frame.orders.front(),
                     "compute this before the lead, or in the same SELECT");
      }
    } else if ((frame.extent == ast::Window::Extent::Range || frame.gap != 0) && order &&
               !keeps_distances(*order)) {
      diagnostics_.error(
          frame.orders.front()->where,
          fmt::format(
              "RANGE measures the time at which rows come, and '{}' is not at a fixed distance from that",
              excerpt(frame.orders.front()->where.text())),
          "count ROWS, or compute this before the rows wait");
    } else if (needs_whole) {
      diagnostics_.error(frame.where, "this needs all the rows of its partition, and those never end",
                         kCrossSectionHint);
    } else if (!frame.orders.empty() && !has_one_rising_order) {
      diagnostics_.error(frame.where,
                         "a window's rows are in time order, with ties in their order of arrival",
                         fmt::format("order by the time alone; or {}", kCrossSectionHint));
    }
  }

  void decide(const Node& node, TopN& top_n, bool gets_rows_at_end) {
    if (top_n.scope == TopN::Scope::Window) refuse_wait_before(node, top_n);
    if (top_n.scope != TopN::Scope::Stream || top_n.order.empty()) return;
    const Edge& rows = node.inputs.front();
    const Expr first = columns_of(rows.schema, top_n.where)[rows.schema.size() - top_n.order.size()];
    const MaybeBound bound =
        top_n.order.front() == SortOrder{} ? bounds_.on_arrival(node, first) : std::nullopt;
    if (bound && bound->is_exact && top_n.order.size() == 1) return top_n.order.clear();
    if (bound) top_n.completion = {0, *bound};
    if (bound && bound->is_unbounded && !gets_rows_at_end)
      diagnostics_.warning(top_n.where,
                           "these rows have overtaken each other, so all are held until the end of input",
                           "leave ORDER BY out");
    if (!bound && !top_n.limit && !gets_rows_at_end && !top_n.is_of_groups) {
      diagnostics_.error(top_n.where, "a stream has no end, and so cannot be sorted whole",
                         "order by its time first, add a LIMIT, or sort the results of a GROUP BY");
    }
  }

  // ORDER BY within a window needs the window's rows to arrive together.
  void refuse_wait_before(const Node& node, const TopN& top_n) {
    const auto waits_longer = [](const Frame& frame) {
      return frame.waits() && !(frame.cross_section && frame.cross_section->bound.is_exact);
    };
    for (const Node* before = &plan_.nodes[node.inputs.front().from]; !before->is<Group>();
         before = &plan_.nodes[before->inputs.front().from]) {
      if (before->is<Over>() && std::ranges::any_of(before->as<Over>()->frames, waits_longer))
        diagnostics_.error(top_n.where,
                           "ORDER BY and LIMIT apply within a window, and these rows wait for later windows",
                           "rank the groups with QUALIFY instead");
    }
  }

  Plan& plan_;
  TimeBounds& bounds_;
  Diagnostics& diagnostics_;
  /// For each node, whether all its rows come at the end of input.
  std::vector<bool> comes_at_end_;
};

bool shares_state(const Frame& a, const Frame& b) {
  return !a.waits() && !b.waits() && !a.counts_ids && !b.counts_ids && a.extent == b.extent &&
         a.preceding == b.preceding && a.gap == b.gap && a.depth == b.depth &&
         std::ranges::equal(a.keys, b.keys, same);
}

bool is_same_aggregate(const Aggregate& a, const Aggregate& b) {
  return a.kind == b.kind && a.result == b.result && a.order == b.order && a.parameter == b.parameter &&
         (a.argument && b.argument ? same(a.argument, b.argument) : a.argument == b.argument);
}

// Saved state has the frames in the order in which they are written, and the aggregates of each in the order
// of their Results.
void merge_frames_of(Over& over) {
  const std::vector<Frame> written = std::exchange(over.frames, {});
  std::vector<std::size_t> merged;
  for (const Frame& frame : written) {
    const auto found =
        std::ranges::find_if(over.frames, [&](const Frame& other) { return shares_state(frame, other); });
    merged.push_back(found - over.frames.begin());
    if (found == over.frames.end()) {
      over.frames.emplace_back(frame).aggregates.clear();
      continue;
    }
    for (const Expr& order : frame.orders) intern(found->orders, order);
    found->may_mean_whole |= frame.may_mean_whole;
  }
  for (Over::Result& result : over.results) {
    const Aggregate& aggregate = written[result.frame].aggregates[result.aggregate];
    std::vector<Aggregate>& shared = over.frames[merged[result.frame]].aggregates;
    const auto found = std::ranges::find_if(
        shared, [&](const Aggregate& other) { return is_same_aggregate(aggregate, other); });
    result = {merged[result.frame], static_cast<std::size_t>(found - shared.begin())};
    if (found == shared.end()) shared.push_back(aggregate);
  }
}

}  // namespace

void find_completions(Plan& plan, TimeBounds bounds, Diagnostics& diagnostics) {
  CompletionFinder finder(plan, bounds, diagnostics);
  for (const NodeId id : bounds.order()) finder.decide(id);
}

void merge_frames(Plan& plan) {
  for (Node& node : plan.nodes) {
    if (auto* over = std::get_if<Over>(&node.operation)) merge_frames_of(*over);
  }
}

std::optional<Location> waits_for_end_of_input(const Node& node) {
  if (const auto* group = node.as<Group>(); group != nullptr && group->window &&
                                            group->window->is_by_completion() &&
                                            group->window->completion.bound.is_unbounded)
    return group->window->where;
  if (const auto* top_n = node.as<TopN>();
      top_n != nullptr && top_n->waits() && top_n->completion.bound.is_unbounded)
    return top_n->where;
  if (const auto* over = node.as<Over>()) {
    for (const Frame& frame : over->frames) {
      if (frame.cross_section && frame.cross_section->bound.is_unbounded) return frame.where;
    }
  }
  return std::nullopt;
}

}  // namespace weir::plan
