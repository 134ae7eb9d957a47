#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "base/log.hpp"
#include "jit/ir.hpp"

namespace weir::ir {

/// A Program made runnable. It is valid as long as its Backend, and must not be entered twice at once.
struct Code {
  using Entry = std::int64_t (*)(void* context, const std::byte* const* rows, void* self) noexcept;

  Entry entry = nullptr;
  void* self = nullptr;

  std::int64_t run(void* context, const std::byte* const* rows) const { return entry(context, rows, self); }
  bool is_native() const { return self == nullptr; }
};

class Backend {
 public:
  virtual ~Backend() = default;
  virtual Code compile(const Program& program) = 0;
};

enum class BackendKind { Native, Interpreted };

/// What WEIR_KERNELS names; by default, native.
BackendKind backend_from_environment();

/// On a processor with no native back end, both kinds are the interpreter. So they are where the system
/// refuses executable memory, which the log is told. All its code must be run with that context.
std::unique_ptr<Backend> make_backend(BackendKind kind, const void* context, Log& log);

}  // namespace weir::ir
