#pragma once

#include "kernel/backend.hpp"

namespace weir::ir {

std::unique_ptr<Backend> make_interpreter();

}  // namespace weir::ir
