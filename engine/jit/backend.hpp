// The interface of back ends, which make IR programs runnable: the JIT compiler and the interpreter.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "base/log.hpp"
#include "jit/ir.hpp"

namespace weir::ir {

/// A compiled Program. It is valid as long as its Backend, and is neither reentrant nor thread-safe.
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

/// The back end that the environment variable WEIR_KERNELS names. The default is Native.
BackendKind backend_from_environment();

/// Native falls back to the interpreter on a processor with no JIT compiler, and, with a warning in the log,
/// if the system refuses executable memory. All the back end's code must be run with `context`.
std::unique_ptr<Backend> make_backend(BackendKind kind, const void* context, Log& log);

}  // namespace weir::ir
