// The IR interpreter. It runs kernels where there is no JIT compiler, lets sanitizers see their loads and
// stores, and is the reference that generated code is tested against.
#pragma once

#include "jit/backend.hpp"

namespace weir::ir {

std::unique_ptr<Backend> make_interpreter();

}  // namespace weir::ir
