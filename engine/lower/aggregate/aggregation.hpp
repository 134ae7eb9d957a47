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
              WordSets word_sets = WordSets::Disallowed, RowOrder order = RowOrder::Arrival);

  /// The layout of the arguments in an entry. If rows can be removed, they follow a FrameEntry or a
  /// GroupEntry.
  const RowLayout& arguments() const { return argument_layout_; }
  const std::vector<plan::Expr>& argument_values() const { return argument_values_; }
  std::size_t entry_size() const { return space_.entry_size; }

  /// The saved part of a key's state. A column's default is its initial value; the rest of the state starts
  /// as zeros.
  const RowLayout& totals() const { return totals_; }
  /// The times of the rows that first and last have chosen, under RowOrder::OwnTime. They too have defaults.
  const RowLayout& own_times() const { return own_times_; }
  /// Where a state stores its number of rows.
  const Place& rows() const { return totals_[0].place; }
  const std::vector<SumToRebuild>& sums_to_rebuild() const { return space_.sums_to_rebuild; }
  /// The trees that a state holds besides its totals. Their nodes are allocated from the pool.
  const std::vector<Collection>& collections() const { return space_.collections; }
  const std::vector<std::size_t>& word_sets() const { return space_.word_sets; }
  Lifetime lifetime() const { return lifetime_; }

  using Arguments = std::vector<Scalar>;
  /// For each argument, whether the state holds no value of it.
  using Emptiness = std::vector<MaybeNull>;

  Arguments emit_arguments(Expressions& values) const;
  void emit_entry(Emitter& code, const Arguments& arguments, Address entry) const;
  void emit_arguments(Expressions& values, Address entry) const {
    emit_entry(values.code(), emit_arguments(values), entry);
  }
  Arguments loaded_arguments(const AccumulatorTarget& target) const;
  /// Adds the arguments in the target's entry.
  void emit_add(const AccumulatorTarget& target) const { emit_add(target, loaded_arguments(target)); }
  /// With Lifetime::Growing, the target needs no entry.
  Emptiness emit_add(const AccumulatorTarget& target, const Arguments& arguments) const;
  /// If one of `sums_to_rebuild` has become stale, the code jumps to `stale`, or without that label ends the
  /// kernel with Status::Skipped.
  void emit_remove(const AccumulatorTarget& target, std::optional<ir::Label> stale = {}) const;
  // These two let a sliding frame reorder its newest entries. It takes them back, newest first, and then puts
  // them all back in their new order. Counts and sums stay as they are.
  void emit_take_back(const AccumulatorTarget& target) const;
  void emit_put_back(const AccumulatorTarget& target) const;
  /// `emptiness` is what `emit_add` has just returned, if anything.
  Scalar emit_result(const AccumulatorTarget& target, std::size_t index,
                     const Emptiness& emptiness = {}) const;
  /// Whether the result takes only a few instructions, and cannot fail.
  bool has_cheap_result(std::size_t index) const;
  /// The index of the aggregate's argument. count(*) has none.
  std::optional<std::size_t> argument_of(std::size_t index) const { return argument_of_[index]; }
  /// The offset in a state of its count of the argument's NULLs, if that can be NULL.
  std::optional<std::size_t> nulls_of(std::size_t argument) const { return arguments_[argument].nulls; }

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
  Emptiness emit_change(const AccumulatorTarget& target, const Arguments& arguments, std::int64_t step,
                        const Change& change) const;
  /// `change` is called for each accumulator that follows the frame's order, and holds the entry's value.
  template <class Change>
  void emit_reordering(const AccumulatorTarget& target, const Change& change) const;

  const std::vector<plan::Aggregate>& aggregates_;
  Lifetime lifetime_;
  bool hashes_words_;
  std::vector<plan::Expr> argument_values_;
  std::vector<std::optional<std::size_t>> argument_of_;
  std::vector<Argument> arguments_;
  RowLayout argument_layout_;
  AccumulatorSpace space_;
  RowLayout totals_;
  RowLayout own_times_;
};

}  // namespace weir::lower
