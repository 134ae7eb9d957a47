// The state of some aggregates for each key: the groups of a GROUP BY, or the partitions of one OVER clause.
#pragma once

#include "lower/aggregate/aggregation.hpp"
#include "operators/keyed/keyed_state.hpp"

namespace weir {

class KeyedAggregates {
 public:
  /// Each state is followed by `extra` bytes for the owner, which start as zeros.
  KeyedAggregates(SharedKeys& table, const std::vector<plan::Expr>& keys, lower::Aggregation aggregation,
                  KernelContext& context, KeyedState::Options options = {}, std::size_t extra = 0);
  KeyedAggregates(const KeyedAggregates&) = delete;
  KeyedAggregates& operator=(const KeyedAggregates&) = delete;

  const lower::KeyLayout& key_layout() const { return states_.key_layout(); }
  const lower::Aggregation& aggregation() const { return aggregation_; }
  KeyedState& states() { return states_; }
  const KeyedState& states() const { return states_; }
  KernelContext& context() const { return context_; }

  /// For an operator that is not inlined. Emits the code that can fail: it computes the row's key, for
  /// `state_of_row`, and writes the aggregates' arguments to `entry`.
  void emit_preparation(lower::Expressions& values, ir::Address entry) const;
  std::byte* state_of_row() { return states_.start(row_key_.data()); }

  /// Emits a read of a key column or of an aggregate's result.
  lower::Scalar emit_part(const lower::AccumulatorTarget& site, const plan::Expression& part) const;

  void save(const StateWriter& state, const std::string& role) const;
  /// Overwrites the totals of keys that exist already.
  void restore(const StateReader& state, const std::string& role);

 private:
  KeyedState::Options with_release(KeyedState::Options options);
  /// The collections to save. There are none if rows can leave the aggregates, as the owner then saves the
  /// rows instead.
  std::span<const lower::Collection> saved_collections() const;

  const std::vector<plan::Expr>& keys_;
  KernelContext& context_;
  lower::Aggregation aggregation_;
  KeyedState states_;
  std::vector<KeyWord> row_key_;
};

/// The Aggregation for a KeyedAggregates, which saves and frees its WordSets.
inline lower::Aggregation keyed_aggregation(const std::vector<plan::Aggregate>& aggregates,
                                            lower::Lifetime lifetime,
                                            lower::RowOrder order = lower::RowOrder::Arrival) {
  return {aggregates, lifetime, lower::Aggregation::WordSets::Allowed, order};
}

}  // namespace weir
