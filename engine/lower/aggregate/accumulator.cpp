#include "lower/aggregate/accumulator.hpp"

#include <algorithm>
#include <utility>

namespace weir::lower {

std::size_t AccumulatorSpace::add_total(std::string name, const Type& type, Value initial) {
  const std::size_t offset = aligned_to(std::min(type.width(), 8U), state_size);
  state_size = offset + type.width();
  // With no mask it is never NULL.
  Column& total = totals.emplace_back(
      Column{{.name = std::move(name), .type = type, .not_null = true, .default_value = std::move(initial)},
             {static_cast<std::uint32_t>(offset)}});
  if (type == Type::List) total.elements = std::make_shared<const RowLayout>(type.members());
  return offset;
}

std::optional<std::size_t> AccumulatorSpace::add_own_time() {
  if (order != RowOrder::OwnTime) return std::nullopt;
  const std::size_t offset = add_total("time", Type::Timestamp, kNoTime);
  own_times.push_back(std::move(totals.back()));
  totals.pop_back();
  return offset;
}

std::size_t AccumulatorSpace::add_to_state(std::size_t size) {
  state_size = aligned_to(8, state_size) + size;
  return state_size - size;
}

std::size_t AccumulatorSpace::add_to_entry(std::size_t size) {
  return std::exchange(entry_size, entry_size + size);
}

SortKeys sort_keys(const plan::Aggregate& aggregate, const Column& tuple) {
  const bool is_last = aggregate.kind == AggregateKind::Last;
  SortKeys keys;
  for (const SortOrder& order : aggregate.order)
    keys.push_back(
        {tuple.members[keys.size()], {order.is_descending != is_last, order.has_nulls_first != is_last}});
  return keys;
}

}  // namespace weir::lower
