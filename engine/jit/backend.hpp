// The interface of back ends, which make IR programs runnable: the JIT compiler and the interpreter.
#pragma once

#include <cstdint>
#include <memory>

#include "base/log.hpp"
#include "jit/ir.hpp"

namespace weir::ir {

/// A compiled Program. It is neither reentrant nor thread-safe.
struct Code {
  using Entry = std::int64_t (*)(void* context, const void* first, const void* second, void* self) noexcept;

  Entry entry = nullptr;
  void* self = nullptr;
  /// Frees the code.
  std::shared_ptr<void> owner = {};

  bool is_native() const { return self == nullptr; }
};

class Backend {
 public:
  virtual ~Backend() = default;
  virtual Code compile(Program program) = 0;
};

/// Plain is Native with no optimization at all, which the other two are tested against.
enum class BackendKind { Native, Interpreted, Plain };

/// The back end that the environment variable WEIR_KERNELS names. The default is Native.
BackendKind backend_from_environment();

/// Native falls back to the interpreter on a processor with no JIT compiler, and, with a warning in the log,
/// if the system refuses executable memory. All the back end's code must be run with `context`.
std::unique_ptr<Backend> make_backend(BackendKind kind, const void* context, Log& log);

}  // namespace weir::ir
