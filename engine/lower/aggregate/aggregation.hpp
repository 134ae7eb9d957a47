#pragma once

#include <map>

#include "lower/aggregate/accumulator.hpp"
#include "lower/expressions.hpp"

namespace weir::lower {

/// The aggregates of one group or frame: the layout of a key's state, and the code that works on it.
///
/// A row's arguments are first computed into an entry, which can fail. Adding that entry cannot.
class Aggregation {
 public:
  /// Whether its owner sees to `word_sets`.
  enum class WordSets { Unwanted, Allowed };

  Aggregation(const std::vector<plan::Aggregate>& aggregates, Lifetime lifetime,
              WordSets word_sets = WordSets::Unwanted);

  /// The arguments, which follow a FrameEntry or a GroupEntry where rows leave.
  const RowLayout& arguments() const { return argument_layout_; }
  std::size_t entry_size() const { return space_.entry_size; }

  /// What is saved of a key's state. A column's default is its initial value; the rest starts as zeros.
  const RowLayout& totals() const { return totals_; }
  /// The number of rows that a state holds.
  const Place& rows() const { return totals_[0].place; }
  const std::vector<SumToRebuild>& sums_to_rebuild() const { return space_.sums_to_rebuild; }
  /// What a state holds beside its totals, in memory of the pool.
  const std::vector<Collection>& collections() const { return space_.collections; }
  const std::vector<std::size_t>& word_sets() const { return space_.word_sets; }
  Lifetime lifetime() const { return lifetime_; }

  void emit_arguments(Expressions& values, Address entry) const;
  void emit_add(const AccumulatorSite& target) const;
  /// If one of `sums_to_rebuild` has become stale, it goes to that label, or else ends the kernel as skipped.
  void emit_remove(const AccumulatorSite& target, std::optional<ir::Label> stale = {}) const;
  Scalar emit_result(const AccumulatorSite& target, std::size_t index) const;

 private:
  struct Argument {
    /// Counting NULLs, and not values, keeps the count off the usual path.
    std::optional<std::size_t> nulls;
    std::map<std::pair<AggregateKind, std::vector<SortOrder>>, std::unique_ptr<Accumulator>> accumulators;
  };

  /// One kind stands for all that can share an accumulator.
  AggregateKind family_of(const plan::Aggregate& aggregate) const;
  ir::Int emit_count(const AccumulatorSite& target, const Argument& argument) const;
  /// `change` is called for each accumulator that takes the entry's value.
  template <class Change>
  void emit_change(const AccumulatorSite& target, std::int64_t step, const Change& change) const;

  const std::vector<plan::Aggregate>& aggregates_;
  Lifetime lifetime_;
  bool hashes_words_;
  std::vector<plan::Expr> argument_values_;
  /// For each aggregate; count(*) has none.
  std::vector<std::optional<std::size_t>> argument_of_;
  std::vector<Argument> arguments_;
  RowLayout argument_layout_;
  AccumulatorSpace space_;
  RowLayout totals_;
};

}  // namespace weir::lower
