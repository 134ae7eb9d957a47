#pragma once

#include "jit/backend.hpp"

namespace weir::ir {

/// Exists only on x86-64.
std::unique_ptr<Backend> make_x86_backend(const void* context, Log& log);

}  // namespace weir::ir
