// The operator through whose outlet the rows of one stream of a native module leave.
#pragma once

#include "operators/core/operator.hpp"

namespace weir {

class NativeOutput final : public Operator {
 public:
  explicit NativeOutput(const OperatorSetup& setup) : Operator(setup) {}

  void receive(const std::byte* row) override { outlet().publish(row); }

  /// Works out whether a row would have any effect besides being counted. Call it when the wiring has
  /// changed.
  void find_readers();
  bool is_read() const { return counters_.empty(); }
  /// Counts a row in every stream that it would have reached.
  void count_unread_row() const {
    for (Outlet* counter : counters_) counter->count_unread_row();
  }

 private:
  /// The outlets that an unread row would pass. It is empty if the rows are read.
  std::vector<Outlet*> counters_;
};

}  // namespace weir
