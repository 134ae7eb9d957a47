// The JIT compiler from IR to x86-64. It uses asmjit and not LLVM, because kernels are small and simple, and
// a project should start in milliseconds.
#pragma once

#include "jit/backend.hpp"

namespace weir::ir {

/// Defined only on x86-64.
std::unique_ptr<Backend> make_x86_backend(const void* context, Log& log);

}  // namespace weir::ir
