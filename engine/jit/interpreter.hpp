#pragma once

#include "jit/backend.hpp"

namespace weir::ir {

std::unique_ptr<Backend> make_interpreter();

}  // namespace weir::ir
