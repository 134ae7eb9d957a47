#include "operators/core/keyed_aggregates.hpp"

#include "functions/aggregate/word_set.hpp"
#include "schema/row_copy.hpp"

namespace weir {
namespace {

std::string role_of_values(const std::string& role, std::size_t number) {
  return role + ":values" + std::to_string(number);
}

std::string role_of_words(const std::string& role, std::size_t number) {
  return role + ":distinct" + std::to_string(number);
}

WordSet* set_at(std::byte* place) { return reinterpret_cast<WordSet*>(place); }

}  // namespace

KeyedAggregates::KeyedAggregates(const std::vector<plan::Expr>& keys,
                                 const std::vector<plan::Aggregate>& aggregates, lower::Lifetime lifetime,
                                 KernelContext& context)
    : keys_(keys),
      context_(context),
      key_layout_(keys),
      aggregation_(aggregates, lifetime, lower::Aggregation::WordSets::Allowed),
      table_(key_layout_, aggregation_.totals().size(), context.pool),
      row_key_(key_layout_.words()),
      initial_state_(aggregation_.totals().size()) {
  aggregation_.totals().write_defaults(initial_state_.data());
}

lower::KeyLayout::Words KeyedAggregates::emit_preparation(lower::Expressions& values,
                                                          ir::Address entry) const {
  lower::KeyLayout::Words key = key_layout_.emit_encoding(values, keys_, lower::KeyLayout::Use::Group,
                                                          values.code().fixed(row_key_.data()));
  aggregation_.emit_arguments(values, entry);
  return key;
}

Slot KeyedAggregates::start(const KeyWord* key) {
  const Slot slot = table_.insert(key);
  std::memcpy(state(slot), initial_state_.data(), initial_state_.size());
  return slot;
}

lower::Scalar KeyedAggregates::emit_part(const lower::AccumulatorTarget& site,
                                         const plan::Expression& part) const {
  if (part.kind == plan::Expression::Kind::Result) return aggregation_.emit_result(site, part.index);
  return key_layout_.emit_column(
      site.code, part.index,
      {site.state.base, site.state.offset - static_cast<std::int64_t>(table_.payload_offset())});
}

void KeyedAggregates::release(Slot slot) {
  release_strings(aggregation_.totals(), state(slot), context_.pool);
  for (const lower::Collection& values : aggregation_.collections())
    values.rows->clear(values.in(state(slot)), context_.pool);
  for (const std::size_t set : aggregation_.word_sets()) set_at(state(slot) + set)->clear(context_.pool);
}

void KeyedAggregates::erase(Slot slot) {
  release(slot);
  table_.erase(slot);
}

void KeyedAggregates::clear() {
  table_.for_each([&](Slot slot) { release(slot); });
  table_.clear();
}

std::span<const lower::Collection> KeyedAggregates::saved_collections() const {
  return std::span(aggregation_.collections())
      .first(aggregation_.lifetime() == lower::Lifetime::Growing ? aggregation_.collections().size() : 0);
}

void KeyedAggregates::save(const StateWriter& state, const std::string& role) const {
  const RowLayout& totals = aggregation_.totals();
  lower::KeyCodec keys(key_layout_, context_);
  StateRows rows = state.add(role, concatenated(key_layout_.schema(), totals.schema()));
  table_.for_each(
      [&](Slot slot) { rows.add(RowPart(keys, table_.key(slot)), RowPart(totals, table_.payload(slot))); });
  std::size_t number = 0;
  for (const lower::Collection& collection : saved_collections()) {
    const Column& column = collection.rows->layout()[0];
    StateRows values = state.add(role_of_values(role, ++number),
                                 concatenated(key_layout_.schema(), {column, {"count", Type::Long}}));
    table_.for_each([&](Slot slot) {
      const RowPart key(keys, table_.key(slot));
      SortedRows::for_each(collection.in(const_cast<std::byte*>(table_.payload(slot))).root,
                           [&](const SortedRows::Node& node) {
                             values.add(key, RowPart({&column, 1}, node.row()), node.count);
                             return true;
                           });
    });
  }
  number = 0;
  for (const std::size_t set : aggregation_.word_sets()) {
    StateRows words =
        state.add(role_of_words(role, ++number), concatenated(key_layout_.schema(), {{"word", Type::Long}}));
    table_.for_each([&](Slot slot) {
      const RowPart key(keys, table_.key(slot));
      for (const std::int64_t word : reinterpret_cast<const WordSet*>(table_.payload(slot) + set)->in_order())
        words.add(key, word);
    });
  }
}

void KeyedAggregates::restore(const StateReader& state, const std::string& role) {
  lower::KeyCodec keys(key_layout_, context_);
  for (const StateRow& row : state.rows(role)) {
    std::byte* totals = this->state(slot_of(keys.encode(row)));
    keep_values(aggregation_.totals(), std::span(row).subspan(keys_.size()), totals, context_.pool);
  }
  std::size_t number = 0;
  for (const lower::Collection& collection : saved_collections()) {
    const RowLayout& layout = collection.rows->layout();
    std::vector<std::byte> value(layout.size());
    for (const StateRow& row : state.rows(role_of_values(role, ++number))) {
      layout.write(value.data(), std::span(row).subspan(keys_.size()));
      collection.rows->add(collection.in(this->state(slot_of(keys.encode(row)))), value.data(),
                           integer_at(row, row.size() - 1), context_.pool);
    }
  }
  number = 0;
  for (const std::size_t set : aggregation_.word_sets()) {
    for (const StateRow& row : state.rows(role_of_words(role, ++number)))
      WordSet::add(set_at(this->state(slot_of(keys.encode(row))) + set), integer_at(row, row.size() - 1),
                   &context_.pool);
  }
}

}  // namespace weir
