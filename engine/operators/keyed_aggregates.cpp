#include "operators/keyed_aggregates.hpp"

#include "schema/row_copy.hpp"

namespace weir {

KeyedAggregates::KeyedAggregates(const std::vector<plan::Expr>& keys,
                                 const std::vector<plan::Aggregate>& aggregates, lower::Lifetime lifetime,
                                 KernelContext& context)
    : keys_(keys),
      context_(context),
      key_layout_(keys),
      aggregation_(aggregates, lifetime),
      table_(key_layout_, aggregation_.totals().size(), context.pool),
      row_key_(key_layout_.words()),
      initial_state_(aggregation_.totals().size()) {
  aggregation_.totals().write_defaults(initial_state_.data());
}

void KeyedAggregates::emit_preparation(lower::Expressions& values, ir::Address entry) const {
  key_layout_.emit_encoding(values, keys_, lower::KeyLayout::Use::Group,
                            values.code().fixed(row_key_.data()));
  aggregation_.emit_arguments(values, entry);
}

Slot KeyedAggregates::start(const KeyWord* key) {
  const Slot slot = table_.insert(key);
  std::memcpy(state(slot), initial_state_.data(), initial_state_.size());
  return slot;
}

void KeyedAggregates::erase(Slot slot) {
  release_strings(aggregation_.totals(), state(slot), context_.pool);
  table_.erase(slot);
}

void KeyedAggregates::clear() {
  table_.for_each([&](Slot slot) { release_strings(aggregation_.totals(), state(slot), context_.pool); });
  table_.clear();
}

void KeyedAggregates::save(const StateWriter& state, const std::string& role) const {
  const RowLayout& totals = aggregation_.totals();
  lower::KeyCodec keys(key_layout_, context_);
  const StateRows rows = state.add(role, concatenated(key_layout_.schema(), totals.schema()));
  table_.for_each([&](Slot slot) {
    rows.add(concatenated(keys.values_of(table_.key(slot)), totals.read(table_.payload(slot))));
  });
}

void KeyedAggregates::restore(const StateReader& state, const std::string& role) {
  lower::KeyCodec keys(key_layout_, context_);
  for (const StateRow& row : state.rows(role)) {
    std::byte* totals = this->state(slot_of(keys.encode(row)));
    keep_values(aggregation_.totals(), std::span(row).subspan(keys_.size()), totals, context_.pool);
  }
}

}  // namespace weir
