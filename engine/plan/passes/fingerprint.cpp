#include "plan/passes/fingerprint.hpp"

#include "base/hash.hpp"
#include "weir/detail/extensions.hpp"

namespace weir::plan {
namespace {

void add(Fingerprint& print, const Expr& expression) { print.add(expression ? expression->fingerprint : 0); }

void add(Fingerprint& print, const Aggregate& aggregate) {
  add(print.add(static_cast<std::uint64_t>(aggregate.kind)), aggregate.argument);
  for (const SortOrder& order : aggregate.order)
    print.add(order.is_descending ? 1 : 0).add(order.has_nulls_first ? 1 : 0);
}

// An absent length adds nothing, so that state saved by a release without that option keeps its fingerprint.
void add(Fingerprint& print, const std::optional<Nanos>& length, std::string_view name) {
  if (length) print.add(name).add(*length);
}

void add(Fingerprint& print, const Cadence& cadence) {
  const auto [length, months, offset] = cadence.periods;
  print.add(length);
  if (months != 0 || offset != 0 || cadence.zone)
    print.add(months).add(offset).add(cadence.zone ? cadence.zone->name() : "");
}

void add(Fingerprint& print, const std::optional<GroupWindow>& window) {
  add(print, window ? window->cadence : Cadence{});
  if (window && window->kind != GroupWindow::Kind::Tumble)
    add(print.add(static_cast<std::uint64_t>(window->kind)).add(window->length), window->is_full);
}

void add(Fingerprint& print, bool flag) { print.add(flag ? 1 : 0); }

template <class Item>
void add(Fingerprint& print, const std::vector<Item>& items) {
  for (const Item& item : items) add(print, item);
  print.add(items.size());
}

void add(Fingerprint& print, const Group& group) {
  add(print, group.window);
  add(print, group.filter);
  add(print, group.keys);
  add(print, group.aggregates);
}

void add(Fingerprint& print, const PatternScope& scope) {
  for (const Navigation& navigation : scope.navigations) {
    add(print.add(navigation.logical).add(navigation.physical), navigation.variables);
    add(print, navigation.is_from_first);
  }
  for (const PatternTotals& totals : scope.totals) {
    add(print, totals.variables);
    add(print, totals.aggregates);
  }
  for (const PatternRead& read : scope.reads)
    print.add(static_cast<std::uint64_t>(read.of)).add(read.source).add(read.index);
}

void add(Fingerprint& print, const RowPattern& pattern) {
  for (const PatternStep& step : pattern.program)
    print.add(static_cast<std::uint64_t>(step.kind)).add(step.variable).add(step.target);
  for (const auto& part : {pattern.keys, pattern.held, pattern.conditions}) add(print, part);
  add(print, pattern.definitions);
  add(print, pattern.measures);
  print.add(static_cast<std::uint64_t>(pattern.output)).add(static_cast<std::uint64_t>(pattern.skip));
  add(print, pattern.skip_target);
  add(print, pattern.within, "within");
}

}  // namespace

std::uint64_t fingerprint_of(const Schema& schema) {
  Fingerprint print;
  for (const Field& field : schema)
    print.add(field.name).add(field.type.name()).add(field.is_key ? 2 : field.not_null ? 1 : 0);
  return print.value();
}

std::uint64_t fingerprint_of(const Node& node) {
  Fingerprint print;
  if (node.as<TableContents>() != nullptr) return fingerprint_of(node.schema);
  for (const Edge& input : node.inputs) print.add(fingerprint_of(input.schema));
  node.match(
      [&](const Group& group) { add(print, group); },
      [&](const TableGroups& groups) { add(print, groups.group); },
      [&](const Over& window) {
        add(print, window.filter);
        for (const Frame& frame : window.frames) {
          add(print.add(static_cast<std::uint64_t>(frame.extent)).add(frame.preceding), frame.keys);
          add(print, frame.aggregates);
        }
      },
      [&](const AsOfJoin& join) {
        add(print, join.right_keys);
        add(print, join.times);
        add(print, node.condition);
        add(print, node.outputs);
        add(print, join.within, "within");
        if (join.waits()) print.add("waits");
      },
      [&](const IntervalJoin& join) {
        for (const auto& part : {join.left_keys, join.right_keys, {join.rest, node.condition}, node.outputs})
          add(print, part);
        add(print, join.within, join.keeps_unmatched ? "left" : "inner");
      },
      [&](const Delay& delay) { print.add(fingerprint_of(node.schema)).add(delay.length); },
      [&](const RowPattern& pattern) { add(print, pattern); },
      [&](const Ticks& ticks) { add(print, ticks.cadence); },
      [&](const NativeInstance& native) {
        print.add(native.module->name);
        for (const auto& [name, value] : native.parameters) add(print.add(name), value);
      },
      [](AnyOf<ExternalInput, Union, ConstraintGuard, Select, TopN, DelayIntake, Unnest, TableJoin,
               TableInsert, TableUpdate, TableContents, TableChanges, TableRows, NativeOutput>) {});
  add(print, node.expiry, "expiry");
  return print.value();
}

}  // namespace weir::plan
