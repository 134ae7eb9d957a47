// The state of some aggregates for each key: the groups of a GROUP BY, or the partitions of one OVER clause.
#pragma once

#include "lower/aggregate/aggregation.hpp"
#include "operators/core/state_io.hpp"
#include "store/key_table.hpp"

namespace weir {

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

  /// Emits the code that can fail: it computes the row's key, for `slot_of_row`, and writes the aggregates'
  /// arguments to `entry`.
  lower::KeyLayout::Words emit_preparation(lower::Expressions& values, ir::Address entry) const;

  /// Finds the key, or inserts it with the initial state.
  Slot slot_of(const KeyWord* key) {
    const Slot slot = table_.find(key);
    return slot != KeyTable::kAbsent ? slot : start(key);
  }
  Slot slot_of_row() { return slot_of(row_key_.data()); }

  /// Emits a read of a key column or of an aggregate's result. `site.state` must be the payload of the key's
  /// record.
  lower::Scalar emit_part(const lower::AccumulatorTarget& site, const plan::Expression& part) const;

  void erase(Slot slot);
  void clear();

  void save(const StateWriter& state, const std::string& role) const;
  /// Overwrites the totals of keys that exist already.
  void restore(const StateReader& state, const std::string& role);

 private:
  Slot start(const KeyWord* key);
  void release(Slot slot);
  /// The collections to save. There are none if rows can leave the aggregates, as the owner then saves the
  /// rows instead.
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
