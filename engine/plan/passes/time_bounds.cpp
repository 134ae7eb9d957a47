#include "plan/passes/time_bounds.hpp"

#include <algorithm>

#include <weir/error.hpp>

#include "functions/scalar/time_units.hpp"
#include "plan/expressions/nested_typing.hpp"
#include "plan/passes/dataflow.hpp"
#include "plan/passes/shared_keys.hpp"
#include "schema/row_layout.hpp"

namespace weir::plan {
namespace {

bool is_helper(const Expr& value, std::string_view name) {
  return value->is_call(Function::Helper) && std::get<std::string>(value->value) == name;
}

// Returns the call with a constant for its time. If that can be evaluated, its other arguments are valid
// constants.
Expr at_epoch(const Expr& call, std::size_t time_argument) {
  Expression trial = *call;
  trial.arguments[time_argument] = literal(call->where, Type::Timestamp, Nanos{0});
  return make(std::move(trial));
}

MaybeBound held_at_most(const MaybeBound& bound, TimeBound::Step step) {
  return bound ? MaybeBound(bound->after_at_most(std::move(step))) : std::nullopt;
}

MaybeBound of_part(const TimeBounds::Parts& parts, std::size_t pick) {
  return pick == kGrouping ? std::nullopt : parts[pick];
}

// Whether the result is the argument of one of the group's rows.
bool picks_a_row(const Aggregate& aggregate) {
  const AggregateKind kind = aggregate.kind;
  return kind == AggregateKind::First || kind == AggregateKind::Last || kind == AggregateKind::Min ||
         kind == AggregateKind::Max;
}

}  // namespace

Expr bucketed_column(const Expr& value) {
  const bool is_bucket =
      is_helper(value, "time_bucket") || is_helper(value, "date_trunc") || is_helper(value, "month_bucket");
  return is_bucket && value->type == Type::Timestamp ? value->arguments[1] : nullptr;
}

TimeBounds::TimeBounds(const Plan& plan, const ConstantEvaluator& evaluator, const Given& given)
    : plan_(plan), evaluator_(evaluator) {
  for (const Node& node : plan.nodes) {
    if (const auto* intake = node.as<DelayIntake>()) intakes_[intake->id] = parts_.size();
    parts_.emplace_back(count_parts(node.schema));
  }
  for (const Input& input : plan.inputs) {
    if (input.time_column) parts_[input.rows][*input.time_column] = TimeBound{};
  }
  for (const auto& [id, parts] : given) parts_[id] = parts;
}

// When no node is ready, the first that is left is a Delay on a cycle.
std::vector<NodeId> TimeBounds::order() const {
  const std::vector<std::vector<NodeId>> readers = readers_of_nodes(plan_);
  std::vector<std::ptrdiff_t> open_sources(readers.size());
  for (const std::vector<NodeId>& own : readers) {
    for (const NodeId reader : own) ++open_sources[reader];
  }
  std::vector<NodeId> order;
  for (NodeId id = 0; id < readers.size(); ++id) {
    if (open_sources[id] == 0) order.push_back(id);
  }
  for (std::size_t done = 0, first_left = 0; done < readers.size(); ++done) {
    if (done == order.size()) {
      while (open_sources[first_left] <= 0) ++first_left;
      open_sources[order.emplace_back(first_left)] = 0;
    }
    for (const NodeId reader : readers[order[done]]) {
      if (--open_sources[reader] == 0) order.push_back(reader);
    }
  }
  return order;
}

std::optional<Value> TimeBounds::constant(const Expr& value) const {
  if (!value->is_made_of_literals() || depends_on_step(value)) return std::nullopt;
  try {
    const Value result = constant_value(value, "", evaluator_);
    return is_null(result) ? std::nullopt : std::optional(result);
  } catch (const Error&) {
    // The statement reports this for each row.
    return std::nullopt;
  }
}

std::optional<TimeBound::Step> TimeBounds::end_of_bucket(const Expr& call) const {
  const std::optional<Value> width = constant(call->arguments[0]);
  const std::optional<Value> last = constant(call->arguments[2]);
  if (!constant(at_epoch(call, 1))) return std::nullopt;
  Cadence cadence;
  if (const auto* zone = std::get_if<std::string>(&*last); zone != nullptr && *zone != "UTC")
    cadence.zone = TimeZone(*zone);
  if (const auto* unit = std::get_if<std::string>(&*width))
    return TimeBound::Step{Cadence{TimeUnit(*unit).periods(), cadence.zone}};
  if (is_helper(call, "month_bucket")) {
    // These count from 2000, and a Cadence from 1970.
    constexpr std::int64_t kMonthsTo2000 = 360;
    cadence.periods.months = std::get<std::int64_t>(*width);
    return kMonthsTo2000 % cadence.periods.months == 0 ? TimeBound::Step{cadence}
                                                       : TimeBound::Step{.shift = longest_period(cadence)};
  }
  const Nanos length = std::get<Nanos>(*width);
  // In a zone, other widths than these have other buckets than a TUMBLE has, on the days of a clock change.
  if (cadence.zone && length % kDay != 0 && kHour % length != 0 &&
      (length % kHour != 0 || kDay % length != 0))
    return TimeBound::Step{.shift = shifted(length, 2 * kHour)};
  Int128 origin = call->arguments[2]->type == Type::Timestamp ? 0 : kOriginOfBuckets;
  if (const auto* given = std::get_if<Nanos>(&*last)) origin += *given;
  if (length % kWeek == 0) origin -= kFirstMonday;
  cadence.periods = {.length = length, .offset = low_half(origin - floor_quotient(origin, length) * length)};
  return TimeBound::Step{cadence};
}

MaybeBound TimeBounds::of_value(const Expr& value, const Leaf& leaf) const {
  if (value->type != Type::Timestamp) return std::nullopt;
  if (MaybeBound bound = leaf(value)) return bound;
  if (value->is_call(Function::Now)) return TimeBound{};
  const std::vector<Expr>& arguments = value->arguments;
  if (value->is_call(Function::Require)) return of_value(arguments.front(), leaf);
  if (const Expr column = bucketed_column(value)) {
    const MaybeBound bound = of_value(column, leaf);
    const std::optional<TimeBound::Step> step = bound ? end_of_bucket(value) : std::nullopt;
    return step ? MaybeBound(bound->of_function(*step)) : std::nullopt;
  }
  if (is_helper(value, "from_utc")) {
    const MaybeBound bound = of_value(arguments[0], leaf);
    if (!bound || !constant(at_epoch(value, 0))) return std::nullopt;
    return bound->of_function({.wall_clock = TimeZone(std::get<std::string>(*constant(arguments[1])))});
  }
  if (!value->is_call(Function::Add) && !value->is_call(Function::Subtract)) return std::nullopt;
  const std::size_t time = arguments[0]->type == Type::Timestamp ? 0 : 1;
  const MaybeBound bound = of_value(arguments[time], leaf);
  const std::optional<Value> amount = bound ? constant(arguments[1 - time]) : std::nullopt;
  if (!amount) return std::nullopt;
  const Nanos shift = std::max(std::get<Nanos>(*amount), -kEndOfTime);
  return bound->of_sum(value->is_call(Function::Add) ? shift : -shift);
}

MaybeBound TimeBounds::of_column(const Node& node, const Expr& value, std::size_t input) const {
  const Edge& edge = node.inputs[input];
  const auto part = part_read(value, side_of(input), edge.schema);
  return part ? of_part(parts_[edge.from], edge.picks[*part]) : std::nullopt;
}

MaybeBound TimeBounds::on_arrival(const Node& node, const Expr& value, std::size_t input) const {
  return of_value(value, [&](const Expr& part) { return of_column(node, part, input); });
}

// Returns the bound of a value of a row that has waited for the completion.
MaybeBound TimeBounds::on_completion(const Node& node, const Completion& completion,
                                     const std::vector<Expr>& keys, const Expr& value) const {
  if (completion.key && !completion.bound.is_unbounded) {
    const Expr& key = keys[*completion.key];
    const Expr column = bucketed_column(key);
    if (same(value, key)) return TimeBound{completion.bound.steps};
    if (column && same(value, column)) return completion.bound;
  }
  return held_at_most(on_arrival(node, value), {.shift = completion.bound.max_wait()});
}

MaybeBound TimeBounds::of_group(const Node& node, const Group& group, const Expr& value) const {
  using Kind = GroupWindow::Kind;
  const std::optional<GroupWindow>& window = group.window;
  if (value->kind == Expression::Kind::WindowEnd) return TimeBound{}.of_sum(1);
  if (value->kind == Expression::Kind::WindowStart) {
    if (window->kind == Kind::Tumble) return TimeBound{}.after({window->cadence});
    return window->kind == Kind::Hop ? MaybeBound(TimeBound{}.after({.shift = window->length - 1}))
                                     : std::nullopt;
  }
  const bool is_key = value->kind == Expression::Kind::Key;
  const Aggregate* const aggregate =
      value->kind == Expression::Kind::Result ? &group.aggregates[value->index] : nullptr;
  if (!is_key && (aggregate == nullptr || !picks_a_row(*aggregate))) return std::nullopt;
  const Expr& source = is_key ? group.keys[value->index] : aggregate->argument;
  if (!window) {
    const bool is_of_newest_row =
        is_key || aggregate->kind == AggregateKind::Last || aggregate->kind == AggregateKind::Max;
    return is_of_newest_row ? on_arrival(node, source) : std::nullopt;
  }
  switch (window->kind) {
    case Kind::Tumble: return held_at_most(on_arrival(node, source), {window->cadence});
    case Kind::Hop: return held_at_most(on_arrival(node, source), {.shift = window->length});
    case Kind::Bucket:
    case Kind::WholeRun: return on_completion(node, window->completion, group.keys, source);
    case Kind::Session:
    case Kind::Count: break;
  }
  return std::nullopt;
}

// A row waits for the slowest of the frames.
MaybeBound TimeBounds::of_over(const Node& node, const Over& over, const Expr& value) const {
  if (!over.waits()) return of_column(node, value);
  if (depends_on_step(value)) return std::nullopt;
  MaybeBound latest;
  for (const Frame& frame : over.frames) {
    if (!frame.waits()) continue;
    const MaybeBound bound =
        on_completion(node, frame.cross_section.value_or(Completion{}), frame.keys, value);
    if (!bound) return std::nullopt;
    latest = latest ? common_bound(*latest, *bound) : bound;
  }
  return latest;
}

TimeBounds::Leaf TimeBounds::leaf_of_outputs(const Node& node) const {
  return node.match(
      [&](const Group& group) -> Leaf {
        return [&](const Expr& part) { return of_group(node, group, part); };
      },
      [&](const Over& over) -> Leaf { return [&](const Expr& part) { return of_over(node, over, part); }; },
      [&](const TopN& top_n) -> Leaf {
        const Nanos wait = top_n.waits() ? top_n.completion.bound.max_wait() : 0;
        return [&, wait](const Expr& part) { return held_at_most(of_column(node, part), {.shift = wait}); };
      },
      [&](const IntervalJoin& join) -> Leaf {
        return [&](const Expr& part) {
          return held_at_most(of_column(node, part, part->contains(Expression::Kind::RightInput) ? 1 : 0),
                              {.shift = *join.within});
        };
      },
      [&](AnyOf<Select, AsOfJoin, DelayIntake, Unnest, TableJoin>) -> Leaf {
        return [&](const Expr& part) { return of_column(node, part); };
      },
      [](AnyOf<ExternalInput, Union, ConstraintGuard, Delay, Ticks, RowPattern, TableInsert, TableUpdate,
               TableContents, TableChanges, TableRows, TableGroups, NativeInstance, NativeOutput>) -> Leaf {
        return [](const Expr&) { return std::nullopt; };
      });
}

void TimeBounds::add_parts(const Expr& value, const Leaf& leaf, Parts& parts) const {
  if (value->is_call(Function::Require)) return add_parts(value->arguments.front(), leaf, parts);
  parts.push_back(of_value(value, leaf));
  for (std::size_t i = 0; value->type == Type::Tuple && i < value->type.members().size(); ++i)
    add_parts(value->is_call(Function::MakeTuple) ? value->arguments[i] : member_at(value, i, value->where),
              leaf, parts);
}

void TimeBounds::trace(NodeId id) {
  const Node& node = plan_.nodes[id];
  Parts& parts = parts_[id];
  const auto* const input = node.as<ExternalInput>();
  if (node.is<Ticks>() || (input != nullptr && input->of == ExternalInput::Of::Errors)) {
    parts.front() = TimeBound{};
  } else if (const auto* delay = node.as<Delay>()) {
    parts = parts_[intakes_.at(delay->id)];
    for (MaybeBound& bound : parts)
      bound = bound ? MaybeBound(bound->after({.shift = delay->length})) : bound;
  } else if (node.is<Union>()) {
    for (const Edge& writer : node.inputs) {
      for (std::size_t i = 0; i < parts.size(); ++i) {
        const MaybeBound bound = of_part(parts_[writer.from], writer.picks[i]);
        parts[i] = &writer == node.inputs.data() ? bound
                   : parts[i] && bound           ? MaybeBound(common_bound(*parts[i], *bound))
                                                 : std::nullopt;
      }
    }
  } else if (!node.outputs.empty()) {
    const Leaf leaf = leaf_of_outputs(node);
    parts.clear();
    for (const Expr& output : node.outputs) add_parts(output, leaf, parts);
  }
}

}  // namespace weir::plan
