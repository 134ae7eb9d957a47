#pragma once

#include "operators/core/fast_path.hpp"
#include "project/executor.hpp"

namespace weir {

/// The usual case of `Machine::push`, compiled into one kernel with the lead of an input's only reader. A row
/// that gives no output then costs one call.
class FusedInput {
 public:
  /// What the kernel gives for a row that must go through `Machine::push` instead.
  static constexpr lower::Status kNotRun{-1};

  /// What the kernel is given.
  struct Form {
    bool has_nulls;
    /// If it is a struct and no row: where that has each column.
    std::vector<std::uint32_t> offsets;

    auto operator<=>(const Form&) const = default;
  };

  /// Null if the input has no such reader. The kernel runs no row while the byte at `is_busy` is not 0.
  static std::unique_ptr<FusedInput> of(Executor& executor, const Executor::Port& port, const void* is_busy,
                                        const Form& form);
  FusedInput(Executor& executor, const Executor::Port& port, FastPath& fast_path, const void* is_busy,
             const Form& form);

  const ir::Code& code() const { return kernel_.code(); }
  void* context() const { return &executor_.context_; }

  /// Runs the rest of the input, after any status but kNotRun and Skipped.
  void conclude(lower::Status status, const std::byte* row) {
    status == lower::Status::Done ? reader_.publish_output() : lead_.conclude_lead(status, kernel_, row);
    executor_.settle();
  }

 private:
  Executor& executor_;
  FastPath& lead_;
  Operator& reader_;
  lower::Kernel kernel_;
};

}  // namespace weir
