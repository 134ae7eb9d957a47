#pragma once

#include "api/struct_matching.hpp"

namespace weir::detail {

std::shared_ptr<InputWriter> make_writer(std::shared_ptr<ExecutorSession> host, const MatchedInput& input,
                                         Target target);

}  // namespace weir::detail
