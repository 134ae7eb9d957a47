// The writers behind weir::Input, which run a pushed row on the caller's thread.
#pragma once

#include "api/stream_matching.hpp"

namespace weir::detail {

std::shared_ptr<InputWriter> make_writer(std::shared_ptr<ExecutorSession> session, const MatchedInput& input,
                                         MatchTarget target);

}  // namespace weir::detail
