#pragma once

#include "lower/aggregate/aggregation.hpp"
#include "operators/core/state_io.hpp"
#include "store/key_table.hpp"

namespace weir {

/// The state of some aggregates for each key: that of a GROUP BY, or of one window's partitions.
class KeyedAggregates {
 public:
  KeyedAggregates(const std::vector<plan::Expr>& keys, const std::vector<plan::Aggregate>& aggregates,
                  lower::Lifetime lifetime, KernelContext& context);
  KeyedAggregates(const KeyedAggregates&) = delete;
  KeyedAggregates& operator=(const KeyedAggregates&) = delete;

  const lower::KeyLayout& key_layout() const { return key_layout_; }
  const lower::Aggregation& aggregation() const { return aggregation_; }
  const KeyTable& table() const { return table_; }
  KernelContext& context() const { return context_; }
  std::byte* state(Slot slot) { return table_.payload(slot); }

  /// Emits all that can fail: the row's key, for `slot_of_row`, and its arguments.
  lower::KeyLayout::Words emit_preparation(lower::Expressions& values, ir::Address entry) const;

  /// Starts the key's state if it has none.
  Slot slot_of(const KeyWord* key) {
    const Slot slot = table_.find(key);
    return slot != KeyTable::kAbsent ? slot : start(key);
  }
  Slot slot_of_row() { return slot_of(row_key_.data()); }

  /// A key's value or an aggregate's result. The site's state is in the key's record.
  lower::Scalar emit_part(const lower::AccumulatorSite& site, const plan::Expression& part) const;

  void erase(Slot slot);
  void clear();

  void save(const StateWriter& state, const std::string& role) const;
  /// Replaces the totals of keys that are there already.
  void restore(const StateReader& state, const std::string& role);

 private:
  Slot start(const KeyWord* key);
  void release(Slot slot);
  /// Where rows leave, those rows are saved instead.
  std::span<const lower::Collection> saved_collections() const;

  const std::vector<plan::Expr>& keys_;
  KernelContext& context_;
  lower::KeyLayout key_layout_;
  lower::Aggregation aggregation_;
  KeyTable table_;
  std::vector<KeyWord> row_key_;
  std::vector<std::byte> initial_state_;
};

}  // namespace weir
