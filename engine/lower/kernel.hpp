// A kernel: one compiled function that an operator runs for a row, such as a filter or an aggregate's update.
#pragma once

#include <string>
#include <vector>

#include "functions/kernel_context.hpp"
#include "jit/backend.hpp"

namespace weir::lower {

/// A kernel's result, since an exception cannot pass through generated code. Each value from FirstFailure up
/// is a row error, whose text `Kernel::message_of` returns.
/// With Threw, the context has the exception of an Emitter::call_out.
enum class Status : std::int64_t { Threw = -1, Done, Skipped, FirstFailure };

/// Compiled code, with the messages of its row errors.
class Kernel {
 public:
  Kernel() = default;
  /// `owned_objects` are the objects that the code and `failures` point to.
  Kernel(ir::Code code, std::vector<const std::string*> failures,
         std::vector<std::shared_ptr<void>> owned_objects)
      : entry_(code.entry),
        self_(code.self),
        code_(std::move(code)),
        failures_(std::move(failures)),
        owned_objects_(std::move(owned_objects)) {}

  /// Makes `run` throw Interrupted if the thread's Budget is spent when the code returns. Other kernels pay
  /// nothing for that check.
  void make_interruptible();

  /// For a kernel that reads `Emitter::row`.
  Status run(KernelContext& context, const std::byte* const* rows = nullptr) const {
    return run_on(context, static_cast<const void*>(rows), nullptr);
  }
  /// For a kernel that reads its arguments directly.
  Status run_on(KernelContext& context, const void* first, const void* second) const {
    return static_cast<Status>(entry_(&context, first, second, self_));
  }

  const std::string& message_of(Status failure) const {
    return *failures_[static_cast<std::size_t>(failure) - static_cast<std::size_t>(Status::FirstFailure)];
  }

  const ir::Code& code() const { return code_; }
  bool is_native() const { return code_.is_native(); }

 private:
  /// What `run` calls: the code itself, or a wrapper that checks the Budget.
  std::int64_t (*entry_)(void* context, const void* first, const void* second, void* self) = nullptr;
  void* self_ = nullptr;
  ir::Code code_;
  std::vector<const std::string*> failures_;
  std::vector<std::shared_ptr<void>> owned_objects_;
};

}  // namespace weir::lower
