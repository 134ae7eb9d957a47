// The state of mode: values, ranked by how often they occur and then by which came first.
#pragma once

#include "functions/aggregate/sorted_rows.hpp"

namespace weir {

/// Works on rows of one tuple, (count, arrival, value). One object serves any number of states.
class ValueRanking {
 public:
  struct Trees {
    /// Sorted by value. The rows' counts are 0.
    SortedRows::Tree values;
    /// One row for each distinct value, with its count and its earliest arrival. The mode comes first.
    SortedRows::Tree ranks;
  };
  enum class Change { Add, RemoveOldest, RemoveNewest };

  /// With Ties::Kept, each arrival is stored, so that the next takes over when a value's earliest is removed.
  ValueRanking(const Type& type, SortedRows::Ties ties);

  const RowLayout& layout() const { return layout_; }
  const Column& value() const { return member(kValue); }
  const SortedRows& values() const { return values_; }
  const SortedRows& ranks() const { return ranks_; }

  /// Adds or removes the value in `row`, and overwrites the row's other members.
  void change(Trees& trees, Change change, std::byte* row, std::int64_t arrival, Pool& pool) const;

 private:
  static constexpr std::size_t kCount = 0;
  static constexpr std::size_t kArrival = 1;
  static constexpr std::size_t kValue = 2;

  const Column& member(std::size_t index) const { return layout_[0].members[index]; }
  void fill(std::byte* row, std::int64_t count, std::int64_t arrival) const;
  /// Gives the row the count and the earliest arrival of its value. Returns false if the value does not
  /// occur.
  bool fill_rank(const Trees& trees, std::byte* row) const;

  RowLayout layout_;
  SortedRows values_;
  SortedRows ranks_;
};

}  // namespace weir
