#include "plan/passes/fingerprint.hpp"

#include "base/hash.hpp"
#include "weir/detail/extensions.hpp"

namespace weir::plan {
namespace {

void add(Fingerprint& hash, const Expr& expression) { hash.add(expression ? expression->fingerprint : 0); }

void add(Fingerprint& hash, const SortOrder& order) {
  hash.add(order.is_descending ? 1 : 0).add(order.has_nulls_first ? 1 : 0);
}

void add(Fingerprint& hash, const Aggregate& aggregate) {
  add(hash.add(static_cast<std::uint64_t>(aggregate.kind)), aggregate.argument);
  for (const SortOrder& order : aggregate.order) add(hash, order);
}

// An absent length adds nothing, so that state saved by a release without that option keeps its fingerprint.
void add(Fingerprint& hash, const std::optional<Nanos>& length, std::string_view name) {
  if (length) hash.add(name).add(*length);
}

void add(Fingerprint& hash, const Cadence& cadence) {
  const auto [length, months, offset] = cadence.periods;
  hash.add(length);
  if (months != 0 || offset != 0 || cadence.zone)
    hash.add(months).add(offset).add(cadence.zone ? cadence.zone->name() : "");
}

void add(Fingerprint& hash, const std::optional<GroupWindow>& window) {
  add(hash, window ? window->cadence : Cadence{});
  if (window && window->kind != GroupWindow::Kind::Tumble)
    add(hash.add(static_cast<std::uint64_t>(window->kind)).add(window->length), window->is_full);
}

void add(Fingerprint& hash, bool flag) { hash.add(flag ? 1 : 0); }

template <class Item>
void add(Fingerprint& hash, const std::vector<Item>& items) {
  for (const Item& item : items) add(hash, item);
  hash.add(items.size());
}

void add(Fingerprint& hash, const Group& group) {
  add(hash, group.window);
  add(hash, group.filter);
  add(hash, group.keys);
  add(hash, group.aggregates);
}

void add(Fingerprint& hash, const PatternScope& scope) {
  for (const Navigation& navigation : scope.navigations) {
    add(hash.add(navigation.logical).add(navigation.physical), navigation.variables);
    add(hash, navigation.is_from_first);
  }
  for (const PatternTotals& totals : scope.totals) {
    add(hash, totals.variables);
    add(hash, totals.aggregates);
  }
  for (const PatternRead& read : scope.reads)
    hash.add(static_cast<std::uint64_t>(read.of)).add(read.source).add(read.index);
}

void add(Fingerprint& hash, const RowPattern& pattern) {
  for (const PatternStep& step : pattern.program)
    hash.add(static_cast<std::uint64_t>(step.kind)).add(step.variable).add(step.target);
  for (const auto& part : {pattern.keys, pattern.held, pattern.conditions}) add(hash, part);
  add(hash, pattern.definitions);
  add(hash, pattern.measures);
  hash.add(static_cast<std::uint64_t>(pattern.output)).add(static_cast<std::uint64_t>(pattern.skip));
  add(hash, pattern.skip_target);
  add(hash, pattern.within, "within");
}

}  // namespace

std::uint64_t fingerprint_of(const Schema& schema) {
  Fingerprint hash;
  for (const Field& field : schema)
    hash.add(field.name).add(field.type.name()).add(field.is_key ? 2 : field.not_null ? 1 : 0);
  return hash.value();
}

std::uint64_t with_computed(std::uint64_t fingerprint, std::span<const Expr> computed) {
  for (std::size_t i = 0; i < computed.size(); ++i) {
    if (computed[i])
      fingerprint = Fingerprint().add(fingerprint).add(i).add(computed[i]->fingerprint).value();
  }
  return fingerprint;
}

std::uint64_t fingerprint_of(const Node& node) {
  Fingerprint hash;
  if (node.as<TableContents>() != nullptr) return fingerprint_of(node.schema);
  for (const Edge& input : node.inputs) hash.add(fingerprint_of(input.schema));
  node.match(
      [&](const Group& group) { add(hash, group); },
      [&](const TableGroups& groups) { add(hash, groups.group); },
      [&](const Over& over) {
        add(hash, over.filter);
        for (const Frame& frame : over.frames) {
          add(hash.add(static_cast<std::uint64_t>(frame.extent)).add(frame.preceding), frame.keys);
          add(hash, frame.aggregates);
          if (frame.gap != 0) hash.add("gap").add(frame.gap);
          if (!frame.waits()) continue;
          add(hash.add(static_cast<std::uint64_t>(frame.end)).add(frame.following), frame.counted);
          add(hash, frame.orders);
          add(hash, frame.directions);
        }
        // A row that waits is held with the values that the outputs read.
        if (!over.waits()) return;
        add(hash, node.condition);
        add(hash, node.outputs);
      },
      [&](const TopN& top_n) { add(hash.add(top_n.limit.value_or(-1)).add(top_n.offset), top_n.order); },
      [&](const AsOfJoin& join) {
        add(hash, join.right_keys);
        add(hash, join.times);
        add(hash, node.condition);
        add(hash, node.outputs);
        add(hash, join.within, "within");
        if (join.waits()) hash.add("waits");
        if (join.right_condition) add(hash.add("right"), join.right_condition);
        if (join.pair_condition) add(hash.add("pair"), join.pair_condition);
      },
      [&](const IntervalJoin& join) {
        for (const auto& part : {join.left_keys, join.right_keys, {join.rest, node.condition}, node.outputs})
          add(hash, part);
        add(hash, join.within, join.keeps_unmatched ? "left" : "inner");
      },
      [&](const Delay& delay) { hash.add(fingerprint_of(node.schema)).add(delay.length); },
      [&](const RowPattern& pattern) { add(hash, pattern); },
      [&](const Ticks& ticks) { add(hash, ticks.cadence); },
      [&](const NativeInstance& native) {
        hash.add(native.module->name);
        for (const auto& [name, value] : native.parameters) add(hash.add(name), value);
      },
      [](AnyOf<ExternalInput, Union, ConstraintGuard, Select, DelayIntake, Unnest, TableJoin, TableInsert,
               TableUpdate, TableContents, TableChanges, TableRows, NativeOutput>) {});
  add(hash, node.expiry, "expiry");
  return hash.value();
}

}  // namespace weir::plan
