#include "functions/aggregate/value_ranking.hpp"

namespace weir {

ValueRanking::ValueRanking(const Type& type, SortedRows::Ties ties)
    : layout_({{"value", Type::tuple({{"count", Type::Long}, {"arrival", Type::Long}, {"value", type}})}}),
      values_(layout_, {{value(), {}}}, ties),
      ranks_(layout_, {{member(kCount), {.is_descending = true}}, {member(kArrival), {}}, {value(), {}}},
             SortedRows::Ties::Counted) {}

void ValueRanking::change(Trees& trees, Change change, std::byte* row, std::int64_t arrival,
                          Pool& pool) const {
  using Age = SortedRows::Age;
  if (fill_rank(trees, row)) ranks_.remove(trees.ranks, row, pool);
  if (change == Change::Add) {
    fill(row, 0, arrival);
    values_.add(trees.values, row, 1, pool);
  } else {
    values_.remove(trees.values, row, pool, change == Change::RemoveOldest ? Age::Oldest : Age::Newest);
  }
  if (fill_rank(trees, row)) ranks_.add(trees.ranks, row, 1, pool);
}

void ValueRanking::fill(std::byte* row, std::int64_t count, std::int64_t arrival) const {
  member(kCount).place.store(row, count);
  member(kArrival).place.store(row, arrival);
}

bool ValueRanking::fill_rank(const Trees& trees, std::byte* row) const {
  const auto [first, end] = values_.equal_range(trees.values, row);
  if (first == end) return false;
  fill(row, end - first, member(kArrival).place.load<std::int64_t>(SortedRows::row_at(trees.values, first)));
  return true;
}

}  // namespace weir
