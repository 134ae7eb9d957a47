// A kernel: one compiled function that an operator runs for a row, such as a filter or an aggregate's update.
#pragma once

#include <string>
#include <vector>

#include "functions/kernel_context.hpp"
#include "jit/backend.hpp"

namespace weir::lower {

/// A kernel's result, since an exception cannot pass through generated code. Each value from FirstFailure up
/// is a row error, whose text `Kernel::message_of` returns.
enum class Status : std::int64_t { Done, Skipped, FirstFailure };

/// Compiled code, with the messages of its row errors.
class Kernel {
 public:
  Kernel() = default;
  /// `owned_objects` are the objects that the code and `failures` point to.
  Kernel(ir::Code code, std::vector<const std::string*> failures,
         std::vector<std::shared_ptr<void>> owned_objects)
      : entry_(code.entry),
        self_(code.self),
        code_(code),
        failures_(std::move(failures)),
        owned_objects_(std::move(owned_objects)) {}

  /// Makes `run` throw Interrupted if the thread's Budget is spent when the code returns. Other kernels pay
  /// nothing for that check.
  void make_interruptible();

  Status run(KernelContext& context, const std::byte* const* rows = nullptr) const {
    return static_cast<Status>(entry_(&context, rows, self_));
  }

  const std::string& message_of(Status failure) const {
    return *failures_[static_cast<std::size_t>(failure) - static_cast<std::size_t>(Status::FirstFailure)];
  }

  const ir::Code& code() const { return code_; }
  bool is_native() const { return code_.is_native(); }

 private:
  /// What `run` calls: the code itself, or a wrapper that checks the Budget.
  std::int64_t (*entry_)(void* context, const std::byte* const* rows, void* self) = nullptr;
  void* self_ = nullptr;
  ir::Code code_;
  std::vector<const std::string*> failures_;
  std::vector<std::shared_ptr<void>> owned_objects_;
};

}  // namespace weir::lower
