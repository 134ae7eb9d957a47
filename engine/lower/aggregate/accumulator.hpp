// The pieces of state from which aggregates get their results. Several aggregates may share one.
#pragma once

#include <memory>
#include <vector>

#include "functions/aggregate/sorted_rows.hpp"
#include "lower/emitter.hpp"
#include "plan/plan.hpp"

namespace weir::lower {

/// The start of a row that a sliding frame holds. The row's arguments follow `slot` at once.
struct FrameEntry {
  /// The next of the same key.
  FrameEntry* next;
  Nanos time;
  std::uint32_t slot;
};

/// The start of a key's state in a sliding frame.
struct FrameChain {
  FrameEntry* oldest;
  FrameEntry* newest;
};

/// The start of what a query over a table holds for one of its rows.
struct GroupEntry {
  /// Of the same group.
  GroupEntry* next;
  GroupEntry* previous;
  std::uint32_t group;
  std::uint32_t row;
};

/// The start of a group's state there.
struct GroupHead {
  GroupEntry* first;
  /// Whether it has changed since it was last emitted.
  bool is_touched;
};

/// A SlidingSum in the state, and the argument that it adds up.
struct SumToRebuild {
  std::size_t offset;
  Place argument;
};

/// A SortedRows::Tree in the state.
struct Collection {
  std::size_t offset;
  const SortedRows* rows;

  SortedRows::Tree& in(std::byte* state) const {
    return *reinterpret_cast<SortedRows::Tree*>(state + offset);
  }
};

/// Hands out the memory of a key's state and of a frame's entry.
struct AccumulatorSpace {
  /// A part of the state that is saved. Gives its offset.
  std::size_t add_total(std::string name, const Type& type, Value initial);
  /// Zeroed memory, which is not saved.
  std::size_t add_to_state(std::size_t size);
  std::size_t add_to_entry(std::size_t size);

  /// Each has its initial value as its default.
  std::vector<Column> totals;
  std::vector<SumToRebuild> sums_to_rebuild;
  std::vector<Collection> collections;
  /// The offsets of WordSets.
  std::vector<std::size_t> word_sets;
  std::size_t state_size = 0;
  std::size_t entry_size = 0;
};

/// The state of one key, and the row that joins or leaves it.
struct AccumulatorSite {
  Emitter& code;
  Address state;
  Address entry;
};

class Accumulator {
 public:
  virtual ~Accumulator() = default;

  /// Whether it also takes NULLs. If not, its result is asked for only while it holds a value.
  virtual bool takes_nulls() const { return false; }
  /// Whether its result may be NULL although it holds a value.
  virtual bool may_give_null() const { return false; }
  /// Emits the number of values that were taken before this one.
  using Count = std::function<ir::Int()>;
  virtual void add(const AccumulatorSite& target, const Scalar& value, const Count& earlier) const = 0;
  /// Takes out a value, which in a sliding frame is the oldest.
  virtual void remove(const AccumulatorSite& /*target*/, const Scalar& /*value*/) const {}
  virtual Scalar result(const AccumulatorSite& target, const plan::Aggregate& aggregate,
                        ir::Int count) const = 0;
};

/// Whether rows leave: never, the oldest first, or in any order.
enum class Lifetime { Growing, Sliding, Changing };

/// Each takes an argument as it stands in an entry.
std::unique_ptr<Accumulator> make_sum(const Column& argument, Lifetime lifetime, AccumulatorSpace& space);
/// For an ema that takes its rows as they come, and from which none leaves.
std::unique_ptr<Accumulator> make_ema(AccumulatorSpace& space);
/// For min, max, first and last.
std::unique_ptr<Accumulator> make_choice(const plan::Aggregate& aggregate, const Column& argument,
                                         Lifetime lifetime, AccumulatorSpace& space);
// These two serve make_choice: where the lifetime is Changing, and where it is Growing and there is an order.
std::unique_ptr<Accumulator> make_heap_choice(const plan::Aggregate& aggregate, const Column& argument,
                                              AccumulatorSpace& space);
std::unique_ptr<Accumulator> make_growing_best(const plan::Aggregate& aggregate, const Column& argument,
                                               AccumulatorSpace& space);
std::unique_ptr<Accumulator> make_moments(const Column& argument, Lifetime lifetime, AccumulatorSpace& space);
/// For distinct counts and quantiles.
std::unique_ptr<Accumulator> make_ranks(const Column& argument, AccumulatorSpace& space);
/// For a distinct count of values that are one word each, and never leave.
std::unique_ptr<Accumulator> make_distinct_words(AccumulatorSpace& space);
/// For list, and any other ema.
std::unique_ptr<Accumulator> make_sequence(const plan::Aggregate& aggregate, const Column& argument,
                                           AccumulatorSpace& space);

inline bool is_one_word(const Type& type) {
  return type != Type::Double && type != Type::Tuple && type.width() <= sizeof(std::int64_t);
}

/// The aggregate's order, on the first members of `tuple`. For last it is turned round.
SortKeys sort_keys(const plan::Aggregate& aggregate, const Column& tuple);

}  // namespace weir::lower
