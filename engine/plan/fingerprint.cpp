#include "plan/fingerprint.hpp"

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

template <class Item>
void add(Fingerprint& print, const std::vector<Item>& items) {
  for (const Item& item : items) add(print, item);
  print.add(items.size());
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
  const auto* over_table = node.as<TableGroups>();
  if (const auto* group = over_table != nullptr ? &over_table->group : node.as<Group>()) {
    add(print.add(group->width.value_or(0)), group->filter);
    add(print, group->keys);
    add(print, group->aggregates);
  } else if (const auto* window = node.as<Window>()) {
    add(print, window->filter);
    for (const Frame& frame : window->frames) {
      add(print.add(static_cast<std::uint64_t>(frame.extent)).add(frame.preceding), frame.keys);
      add(print, frame.aggregates);
    }
  } else if (const auto* join = node.as<AsOfJoin>()) {
    add(print, join->right_keys);
    add(print, join->strict_times);
    add(print, node.condition);
    add(print, node.outputs);
  } else if (const auto* native = node.as<NativeInstance>()) {
    print.add(native->module->name);
    for (const auto& [name, value] : native->parameters) add(print.add(name), value);
  }
  return print.value();
}

}  // namespace weir::plan
