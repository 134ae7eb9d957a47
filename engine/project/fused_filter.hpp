#pragma once

#include "operators/select.hpp"
#include "project/machine.hpp"

namespace weir {

/// The usual case of `Machine::push`, compiled into one kernel with the filter that is an input's only
/// reader. A row that the filter drops then costs one call.
class FusedFilter {
 public:
  /// What the kernel gives for a row that must go through `Machine::push` instead.
  static constexpr lower::Status kNotRun{-1};

  /// Null if the input has no such reader. The kernel runs no row while the byte at `is_busy` is not 0.
  static std::unique_ptr<FusedFilter> of(Machine& machine, const Machine::Port& port, const void* is_busy);

  FusedFilter(Machine& machine, const Machine::Port& port, Select& filter, const void* is_busy);

  const ir::Code& code() const { return kernel_.code(); }
  void* context() const { return &machine_.context_; }

  /// Runs the rest of the input, after any status but kNotRun and Skipped.
  void conclude(lower::Status status, const std::byte* row) {
    filter_.conclude(status, kernel_, row);
    machine_.settle();
  }

 private:
  Machine& machine_;
  Select& filter_;
  lower::Kernel kernel_;
};

}  // namespace weir
