// The queue in which out-of-order rows wait under `max_delay`.
#pragma once

#include <algorithm>
#include <tuple>
#include <vector>

#include "base/time/nanos.hpp"
#include "plan/plan.hpp"

namespace weir {

/// Rows leave in order of time, then of priority, then of arrival.
class ReorderBuffer {
 public:
  struct Row {
    Nanos time;
    Nanos claimed_time;
    std::uint32_t priority;
    plan::InputId input;
    std::byte* bytes;
    std::uint64_t tag = 0;
    bool is_warm_up = false;
    std::uint64_t arrival = 0;
  };

  bool empty() const { return heap_.empty(); }
  std::size_t size() const { return heap_.size(); }
  const Row& first() const { return heap_.front(); }

  void add(Row row) {
    row.arrival = arrivals_++;
    heap_.push_back(row);
    std::ranges::push_heap(heap_, std::greater{}, order_of);
  }

  Row take_first() {
    std::ranges::pop_heap(heap_, std::greater{}, order_of);
    const Row row = heap_.back();
    heap_.pop_back();
    return row;
  }

  /// `move` gives the new address of each row's bytes.
  template <class Move>
  void move_rows(const Move& move) {
    heap_.shrink_to_fit();
    for (Row& row : heap_) row.bytes = move(row);
  }

  std::vector<Row> in_order() const {
    std::vector<Row> rows = heap_;
    std::ranges::sort(rows, {}, order_of);
    return rows;
  }

 private:
  static constexpr auto order_of = [](const Row& row) {
    return std::tie(row.time, row.priority, row.arrival);
  };

  std::vector<Row> heap_;
  std::uint64_t arrivals_ = 0;
};

}  // namespace weir
