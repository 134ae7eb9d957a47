// Lowers all the aggregates of one GROUP BY or frame: the layout of a key's state, and the code that uses it.
#pragma once

#include <map>

#include "lower/aggregate/accumulator.hpp"
#include "lower/expressions.hpp"

namespace weir::lower {

/// A row's arguments are first computed into an entry, which can fail. Adding the entry to the state cannot
/// fail, so a row error needs no undoing.
class Aggregation {
 public:
  /// Whether distinct counts may use WordSets. If so, the owner must save and free those in `word_sets`.
  enum class WordSets { Disallowed, Allowed };

  Aggregation(const std::vector<plan::Aggregate>& aggregates, Lifetime lifetime,
              WordSets word_sets = WordSets::Disallowed);

  /// The layout of the arguments in an entry. If rows can be removed, they follow a FrameEntry or a
  /// GroupEntry.
  const RowLayout& arguments() const { return argument_layout_; }
  std::size_t entry_size() const { return space_.entry_size; }

  /// The saved part of a key's state. A column's default is its initial value; the rest of the state starts
  /// as zeros.
  const RowLayout& totals() const { return totals_; }
  /// Where a state stores its number of rows.
  const Place& rows() const { return totals_[0].place; }
  const std::vector<SumToRebuild>& sums_to_rebuild() const { return space_.sums_to_rebuild; }
  /// The trees that a state holds besides its totals. Their nodes are allocated from the pool.
  const std::vector<Collection>& collections() const { return space_.collections; }
  const std::vector<std::size_t>& word_sets() const { return space_.word_sets; }
  Lifetime lifetime() const { return lifetime_; }

  void emit_arguments(Expressions& values, Address entry) const;
  void emit_add(const AccumulatorTarget& target) const;
  /// If one of `sums_to_rebuild` has become stale, the code jumps to `stale`, or without that label ends the
  /// kernel with Status::Skipped.
  void emit_remove(const AccumulatorTarget& target, std::optional<ir::Label> stale = {}) const;
  Scalar emit_result(const AccumulatorTarget& target, std::size_t index) const;

 private:
  struct Argument {
    /// The offset of the count of NULLs. Counting NULLs, and not values, keeps the counter off the fast path.
    std::optional<std::size_t> nulls;
    std::map<std::pair<AggregateKind, std::vector<SortOrder>>, std::unique_ptr<Accumulator>> accumulators;
  };

  /// Maps all the kinds that can share an accumulator to one representative kind.
  AggregateKind family_of(const plan::Aggregate& aggregate) const;
  ir::Int emit_count(const AccumulatorTarget& target, const Argument& argument) const;
  /// `change` is called for each accumulator that takes the entry's value.
  template <class Change>
  void emit_change(const AccumulatorTarget& target, std::int64_t step, const Change& change) const;

  const std::vector<plan::Aggregate>& aggregates_;
  Lifetime lifetime_;
  bool hashes_words_;
  std::vector<plan::Expr> argument_values_;
  /// For each aggregate, the index of its argument. count(*) has none.
  std::vector<std::optional<std::size_t>> argument_of_;
  std::vector<Argument> arguments_;
  RowLayout argument_layout_;
  AccumulatorSpace space_;
  RowLayout totals_;
};

}  // namespace weir::lower
