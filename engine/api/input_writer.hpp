#pragma once

#include "api/struct_matching.hpp"

namespace weir::detail {

std::shared_ptr<Door> make_door(std::shared_ptr<Host> host, const MatchedInput& input, Target target);

}  // namespace weir::detail
