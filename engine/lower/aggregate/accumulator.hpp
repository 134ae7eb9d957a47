// Accumulators: the pieces of state from which aggregates compute their results, and the code that updates
// them. Several aggregates may share one accumulator, as sum and avg do.
#pragma once

#include <memory>
#include <vector>

#include "functions/aggregate/sorted_rows.hpp"
#include "lower/emitter.hpp"
#include "plan/plan.hpp"

namespace weir::lower {

/// The header of an entry: a row that a sliding frame stores. The aggregates' arguments follow it.
struct FrameEntry {
  /// The next newer entry with the same key.
  FrameEntry* next;
};

/// The header of a key's state in a sliding frame: the ends of its list of entries.
struct FrameChain {
  FrameEntry* oldest;
  FrameEntry* newest;
};

/// The header of the entry that a query over a table stores for each of the table's rows.
struct GroupEntry {
  /// The neighbours in the list of the group's entries.
  GroupEntry* next;
  GroupEntry* previous;
  std::uint32_t group;
  std::uint32_t row;
};

/// The header of a group's state in a query over a table.
struct GroupHead {
  GroupEntry* first;
  /// Whether the group has changed since it was last emitted.
  bool is_touched;
};

/// The offset of a SlidingSum in a key's state, and the place in each entry of the argument that it sums.
struct SumToRebuild {
  std::size_t offset;
  Place argument;
};

/// The offset of a SortedRows::Tree in a key's state, and the object that operates on it.
struct Collection {
  std::size_t offset;
  const SortedRows* rows;

  SortedRows::Tree& in(std::byte* state) const {
    return *reinterpret_cast<SortedRows::Tree*>(state + offset);
  }
};

/// The order by which first and last choose among rows that are never removed. Rows of equal time go by
/// arrival.
enum class RowOrder { Arrival, OwnTime };

/// Lays out a key's state and a frame's entry. Each `add_` function reserves space, and returns its offset.
struct AccumulatorSpace {
  /// Reserves a total: a column of the state that is included in saved state.
  std::size_t add_total(std::string name, const Type& type, Value initial);
  /// Under RowOrder::OwnTime, reserves a place for the own time of the row that first or last has chosen.
  std::optional<std::size_t> add_own_time();
  /// Reserves state that starts as zeros, and is not saved.
  std::size_t add_to_state(std::size_t size);
  std::size_t add_to_entry(std::size_t size);

  RowOrder order = RowOrder::Arrival;
  /// The `default_value` of each total is its initial value.
  std::vector<Column> totals;
  /// Like the totals, but saved apart from them.
  std::vector<Column> own_times;
  std::vector<SumToRebuild> sums_to_rebuild;
  std::vector<Collection> collections;
  /// The offsets of WordSets.
  std::vector<std::size_t> word_sets;
  std::size_t state_size = 0;
  std::size_t entry_size = 0;
};

/// The own time of the row being added.
struct OwnTime {
  ir::Int time;
  /// If false, no row in the state has a later time.
  bool may_be_late = false;
};

/// What an accumulator's code operates on: one key's state, and the entry of the row being added or removed.
struct AccumulatorTarget {
  Emitter& code;
  Address state;
  Address entry;
  /// Needed only under RowOrder::OwnTime.
  OwnTime own_time = {};
};

/// Emits the code that updates and reads one piece of a key's state. Its methods run when a kernel is
/// compiled, not for each row.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  /// Whether `add` and `remove` also receive NULLs. If not, `result` runs only while the state holds a value.
  virtual bool takes_nulls() const { return false; }
  /// Whether the result may be NULL even though the state holds a value.
  virtual bool may_return_null() const { return false; }
  /// Emits the number of values that were added before the current one.
  using Count = std::function<ir::Int()>;
  virtual void add(const AccumulatorTarget& target, const Scalar& value, const Count& earlier) const = 0;
  /// Removes a value. In a sliding frame it is always the oldest.
  virtual void remove(const AccumulatorTarget& /*target*/, const Scalar& /*value*/) const {}
  /// In a sliding frame: whether values must be added in the order in which they will be removed.
  virtual bool follows_frame_order() const { return false; }
  /// If so, this removes the newest value. The values that are taken back are all added again, in another
  /// order, before anything else happens.
  virtual void take_back(const AccumulatorTarget& /*target*/, const Scalar& /*value*/) const {}
  virtual Scalar result(const AccumulatorTarget& target, const plan::Aggregate& aggregate,
                        ir::Int count) const = 0;
};

/// How rows are removed from an aggregate: never (Growing), oldest first (Sliding), or in any order
/// (Changing).
enum class Lifetime { Growing, Sliding, Changing };

/// For sum and avg. In all these factories, `argument` is the aggregate's column in an entry.
std::unique_ptr<Accumulator> make_sum(const Column& argument, Lifetime lifetime, AccumulatorSpace& space);
/// For an ema that has no ORDER BY, and from which no row is removed.
std::unique_ptr<Accumulator> make_ema(const Column& argument, AccumulatorSpace& space);
/// For min, max, first and last.
std::unique_ptr<Accumulator> make_choice(const plan::Aggregate& aggregate, const Column& argument,
                                         Lifetime lifetime, AccumulatorSpace& space);
// make_choice uses the first of the next two for Lifetime::Changing, and the second for Lifetime::Growing
// with an ORDER BY.
std::unique_ptr<Accumulator> make_heap_choice(const plan::Aggregate& aggregate, const Column& argument,
                                              AccumulatorSpace& space);
std::unique_ptr<Accumulator> make_growing_best(const plan::Aggregate& aggregate, const Column& argument,
                                               AccumulatorSpace& space);
/// For the statistics of moments, and for product and decayed_avg.
std::unique_ptr<Accumulator> make_summary(AggregateKind kind, Lifetime lifetime, AccumulatorSpace& space);
std::unique_ptr<Accumulator> make_mode(const Column& argument, Lifetime lifetime, AccumulatorSpace& space);
/// For distinct counts, quantiles and mad.
std::unique_ptr<Accumulator> make_order_statistics(const Column& argument, AccumulatorSpace& space);
/// For a distinct count of one-word values that are never removed.
std::unique_ptr<Accumulator> make_distinct_words(AccumulatorSpace& space);
/// For list, and for any ema that make_ema does not cover.
std::unique_ptr<Accumulator> make_ordered_values(const plan::Aggregate& aggregate, const Column& argument,
                                                 AccumulatorSpace& space);

inline bool is_one_word(const Type& type) {
  return type != Type::Double && type != Type::Tuple && type.width() <= sizeof(std::int64_t);
}

/// The aggregate's ORDER BY, as keys on the first members of `tuple`. For last, the order is reversed.
SortKeys sort_keys(const plan::Aggregate& aggregate, const Column& tuple);

}  // namespace weir::lower
