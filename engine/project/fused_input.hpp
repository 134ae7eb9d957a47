// Fuses the fast path of `Executor::push` with the fast path of an input's only reader, in one kernel.
#pragma once

#include "operators/core/fast_path.hpp"
#include "project/executor.hpp"

namespace weir {

/// A pushed row that produces no output costs a single call of the kernel.
class FusedInput {
 public:
  /// The kernel's status for a row that must go through `Executor::push` instead.
  static constexpr lower::Status kNotRun{-1};

  /// The form of the rows that the kernel receives. Without `has_nulls`, it is compiled with no NULL checks.
  struct Form {
    bool has_nulls;
    /// The offset of each column if the kernel reads a C++ struct in place. It is empty for a flat row.
    std::vector<std::uint32_t> offsets;

    auto operator<=>(const Form&) const = default;
  };

  /// Compiles the fused kernel for a port. Returns null if the input cannot be fused. The kernel returns
  /// kNotRun while the byte at `is_busy` is not 0.
  static std::unique_ptr<FusedInput> of(Executor& executor, const Executor::Port& port, const void* is_busy,
                                        const Form& form);
  FusedInput(Executor& executor, const Executor::Port& port, FastPath& fast_path, const void* is_busy,
             const Form& form);

  const ir::Code& code() const { return kernel_.code(); }
  void* context() const { return &executor_.context_; }

  /// Runs the rest of the input step, after the kernel has returned any status but kNotRun and Skipped.
  void complete_row(lower::Status status, const std::byte* row) {
    status == lower::Status::Done ? reader_.publish_output() : fast_path_.run_slow_path(status, kernel_, row);
    executor_.run_until_idle();
  }

 private:
  Executor& executor_;
  FastPath& fast_path_;
  Operator& reader_;
  lower::Kernel kernel_;
};

}  // namespace weir
