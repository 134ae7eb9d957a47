#include "plan/operator_text.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/value/value_text.hpp"
#include "weir/detail/extensions.hpp"

namespace weir::plan {
namespace {

using Keys = std::vector<Expr>;

std::string by(const Keys& keys) {
  std::vector<std::string> texts;
  for (const Expr& key : keys) texts.push_back(key->where.file ? excerpt(key->where.text()) : "a key");
  return keys.empty() ? "" : " by " + joined(texts);
}

using Expiry = std::optional<Nanos>;

/// Formats the constants of one node, or masks them.
struct ConstantText {
  bool masks = false;

  std::string operator()(const std::string& text) const { return masks ? std::string(kMask) : text; }
  std::string operator()(Nanos length) const { return (*this)(interval_in_words(length)); }
};

std::string for_each_key(std::string_view kept, const Keys& keys, const Expiry& expiry, ConstantText shown) {
  if (expiry) return fmt::format("{} for each key of the last {}", kept, shown(*expiry));
  return fmt::format("{}{}", kept, keys.empty() ? "" : " for each key, with no bound");
}

std::string rows_of_last(Nanos length, ConstantText shown) { return "the rows of the last " + shown(length); }

std::string cadence_text(const Cadence& cadence) {
  const auto [length, months, offset] = cadence.periods;
  return (months != 0 ? counted(months, "month") : interval_in_words(length)) +
         (cadence.zone ? " in " + cadence.zone->name() : "") +
         (offset != 0 ? ", moved by " + interval_in_words(offset) : "");
}

/// Describes the aggregate state that grows with the rows of one key if they are never evicted. Returns an
/// empty string if there is none.
std::string growing_state(const std::vector<Aggregate>& aggregates) {
  const auto holds_values = [](const Aggregate& aggregate) {
    using enum AggregateKind;
    const AggregateKind kind = aggregate.kind;
    return kind == CountDistinct || kind == QuantileCont || kind == QuantileDisc || kind == List ||
           kind == Mad || kind == Mode || (kind == Ema && !aggregate.order.empty());
  };
  const auto found = std::ranges::find_if(aggregates, holds_values);
  return found == aggregates.end()
             ? ""
             : fmt::format("; the values of {}, with no bound", excerpt(found->where.text()));
}

std::string until(const Completion& completion) {
  return completion.bound.is_unbounded ? "until the end of input" : "until their time is complete";
}

OperatorText describe(const ExternalInput& external_input) {
  if (external_input.of == ExternalInput::Of::Rows) return {"input"};
  return {external_input.of == ExternalInput::Of::Rejects ? "rejected rows" : "row errors"};
}

OperatorText describe(const Group& group, const Expiry& expiry, ConstantText shown) {
  const std::string keys = by(group.keys);
  if (!group.window)
    return {"running group" + keys,
            for_each_key("aggregates", group.keys, expiry, shown) + growing_state(group.aggregates)};
  const GroupWindow& window = *group.window;
  const std::string length = shown(window.length);
  switch (window.kind) {
    case GroupWindow::Kind::Tumble:
      return {fmt::format("tumbling window of {}{}", shown(cadence_text(window.cadence)), keys),
              "the groups of the open window"};
    case GroupWindow::Kind::Hop:
      return {fmt::format("window of {} every {}{}", length, shown(cadence_text(window.cadence)), keys),
              rows_of_last(window.length, shown)};
    case GroupWindow::Kind::Session:
      return {fmt::format("session with a gap of {}{}", length, keys),
              for_each_key("aggregates", group.keys, window.length, shown) + growing_state(group.aggregates)};
    case GroupWindow::Kind::Bucket:
    case GroupWindow::Kind::WholeRun:
      return {(window.completion.bound.is_unbounded ? "total of the whole run" : "time buckets") + keys,
              "the groups, " + until(window.completion) + growing_state(group.aggregates)};
    case GroupWindow::Kind::Count: break;
  }
  return {fmt::format("tumbling window of {}{}", excerpt(window.is_full->where.text()), keys),
          for_each_key("an open window", group.keys, expiry, shown)};
}

std::string state_of(const Frame& frame, const Expiry& expiry, ConstantText shown) {
  if (frame.cross_section) return "the rows, " + until(*frame.cross_section);
  if (frame.waits()) return for_each_key("the rows that wait for a later one", frame.keys, expiry, shown);
  if (frame.extent == ast::Window::Extent::Range) return rows_of_last(frame.preceding, shown);
  if (frame.extent != ast::Window::Extent::Rows)
    return for_each_key("aggregates", frame.keys, expiry, shown) + growing_state(frame.aggregates);
  return for_each_key(shown(counted(static_cast<std::uint64_t>(frame.preceding) + 1, "row")), frame.keys,
                      expiry, shown);
}

OperatorText describe(const Over& over, const Expiry& expiry, ConstantText shown) {
  std::vector<std::string> actions;
  std::vector<std::string> states;
  for (const Frame& frame : over.frames) {
    actions.push_back((frame.cross_section ? "cross-section"
                       : frame.waits()     ? "lead"
                                           : "frame") +
                      by(frame.keys));
    states.push_back(state_of(frame, expiry, shown));
  }
  return {joined(actions, " and "), joined(states, "; ")};
}

std::string join_text(const StreamJoin& join, ConstantText shown) {
  return fmt::format("{}join{}{}", join.keeps_unmatched ? "left " : "", by(join.left_keys),
                     join.within ? " within " + shown(*join.within) : "");
}

OperatorText describe(const AsOfJoin& join, const Expiry& expiry, ConstantText shown) {
  return {"as-of " + join_text(join, shown),
          (join.pair_condition ? rows_of_last(*join.within, shown)
                               : for_each_key(join.is_strict ? "the latest two rows" : "the latest row",
                                              join.left_keys, join.lifetime_of_keys(expiry), shown)) +
              (join.waits() ? "; the left rows of the present time" : "")};
}

OperatorText describe(const IntervalJoin& join, ConstantText shown) {
  return {"interval " + join_text(join, shown), rows_of_last(*join.within, shown)};
}

OperatorText describe(const RowPattern& pattern, const Expiry& expiry, ConstantText shown) {
  const std::string action = "pattern" + by(pattern.keys);
  if (!pattern.within)
    return {action, for_each_key("partial matches and their rows", pattern.keys, expiry, shown)};
  return {action + " within " + shown(*pattern.within),
          rows_of_last(*pattern.within, shown) +
              (pattern.remembers_keys() ? "; " + for_each_key("what went before", pattern.keys, expiry, shown)
                                        : "")};
}

OperatorText describe(const Delay& delay, ConstantText shown) {
  return {"delay of " + shown(delay.length), delay.length == 0 ? "" : rows_of_last(delay.length, shown)};
}

OperatorText describe(const Ticks& ticks, ConstantText shown) {
  return {"ticks of " + shown(cadence_text(ticks.cadence))};
}

OperatorText describe(const TopN& top_n, ConstantText shown) {
  if (top_n.scope == TopN::Scope::Stream) {
    const std::string rows = top_n.limit ? "first " + shown(counted(*top_n.limit, "row")) : "all rows";
    return top_n.waits() ? OperatorText{rows + " in order", "the rows, " + until(top_n.completion)}
                         : OperatorText{rows};
  }
  return {top_n.limit ? fmt::format("top {} of each window", shown(std::to_string(*top_n.limit)))
                      : "sorting of each window"};
}

std::string path_text(const Expr& stored, const Table& table) {
  if (stored->arguments.empty()) return table.schema[stored->index].name;
  const Expr& inner = stored->arguments.front();
  if (stored->is_call(Function::IsNull)) return path_text(inner, table) + " IS NULL";
  if (stored->is_call(Function::Member))
    return path_text(inner, table) + "." + inner->type.members()[stored->index].name;
  return fmt::format("{} as {}", path_text(inner, table), stored->type.name());
}

std::string columns_text(const Keys& columns, const Table& table) {
  std::vector<std::string> texts;
  for (const Expr& column : columns) texts.push_back(path_text(column, table));
  return fmt::format("({})", joined(texts));
}

std::string lookup_text(const TableLookup& lookup, const Plan& plan) {
  const Table& table = plan.tables[lookup.table];
  if (lookup.index) return "by its index on " + columns_text(table.indexes[*lookup.index], table);
  return lookup.values.empty() ? "by reading all its rows, as no index serves the condition"
                               : "by its key " + columns_text(table.key_columns(), table);
}

OperatorText describe(const Table& table) {
  std::string state = for_each_key("a row", table.key_columns(), {}, {});
  for (const Keys& index : table.indexes) state += "; an index on " + columns_text(index, table);
  return {"table in " + table.store.text, state};
}

}  // namespace

std::string_view role_text(Stream::Role role) {
  switch (role) {
    case Stream::Role::Input: return "input";
    case Stream::Role::Output: return "output";
    case Stream::Role::Local: return "local";
    case Stream::Role::Table: return "table";
    case Stream::Role::Changes: return "changes";
    case Stream::Role::Faults: break;
  }
  return "bad rows";
}

OperatorText describe_operator(const Node& node, const Plan& plan, GivenConstants given) {
  const ConstantText shown{node.has_given_constant && given == GivenConstants::Masked};
  const auto name_of = [&](TableId table) { return plan.tables[table].name; };
  return node.match(
      [](const ExternalInput& external_input) { return describe(external_input); },
      [](const Union&) { return OperatorText{"stream"}; },
      [](const ConstraintGuard&) { return OperatorText{"check of constraints"}; },
      [](const DelayIntake&) { return OperatorText{"intake of a delay"}; },
      [&](const Group& group) { return describe(group, node.expiry, shown); },
      [&](const Over& over) { return describe(over, node.expiry, shown); },
      [&](const AsOfJoin& join) { return describe(join, node.expiry, shown); },
      [&](const RowPattern& pattern) { return describe(pattern, node.expiry, shown); },
      [](const Unnest&) { return OperatorText{"unnest"}; },
      [](const NativeInstance& native) {
        return OperatorText{fmt::format("native module '{}'", native.module->name),
                            "whatever the module keeps"};
      },
      [&](const NativeOutput& output) {
        const auto& native = *plan.nodes[node.inputs.front().from].as<NativeInstance>();
        return OperatorText{"its rows for " + native.outputs[output.index].name};
      },
      [&](const Select&) { return OperatorText{node.condition ? "filter" : "projection"}; },
      [&](const TableContents& contents) { return describe(plan.tables[contents.table]); },
      [&](const TableChanges& changes) { return OperatorText{"changes of " + name_of(changes.table)}; },
      [&](const TableRows& rows) { return OperatorText{"written rows of " + name_of(rows.table)}; },
      [&](const TableGroups& groups) {
        return OperatorText{fmt::format("groups of {}{}", name_of(groups.table), by(groups.group.keys)),
                            "an entry for each of the table's rows"};
      },
      [&](const TableInsert& insert) {
        return OperatorText{
            fmt::format("{} by its key {}", insert.changed_row.empty() ? "insert" : "upsert",
                        columns_text(plan.tables[insert.table].key_columns(), plan.tables[insert.table]))};
      },
      [&](const TableUpdate& update) {
        return OperatorText{fmt::format("{} {}", update.changed_row.empty() ? "delete" : "update",
                                        lookup_text(update.lookup, plan))};
      },
      [&](const TableJoin& join) {
        return OperatorText{
            fmt::format("{}join of {} {}{}", join.keeps_unmatched ? "left " : "", name_of(join.lookup.table),
                        lookup_text(join.lookup, plan),
                        join.path_to_writes.empty() ? "" : ", one row at a time up to its writes")};
      },
      [&](const IntervalJoin& join) { return describe(join, shown); },
      [&](const Delay& delay) { return describe(delay, shown); },
      [&](const Ticks& ticks) { return describe(ticks, shown); },
      [&](const TopN& top_n) { return describe(top_n, shown); });
}

}  // namespace weir::plan
