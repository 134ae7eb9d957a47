// The writer behind weir::RuntimeInput, which queues rows from any thread for a project's worker.
#pragma once

#include "api/stream_matching.hpp"
#include "runtime/supervisor.hpp"

namespace weir::detail {

std::shared_ptr<ConcurrentInputWriter> make_writer(std::shared_ptr<Supervisor> supervisor, Worker& worker,
                                                   const MatchedInput& input, std::size_t queue_size);

}  // namespace weir::detail
