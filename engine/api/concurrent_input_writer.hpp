// The writer behind weir::RuntimeInput, which queues rows from any thread for a project's worker.
#pragma once

#include "api/hosted_project.hpp"
#include "runtime/supervisor.hpp"

namespace weir::detail {

/// The writer keeps `supervisor` alive.
std::shared_ptr<ConcurrentInputWriter> make_writer(std::shared_ptr<Supervisor> supervisor,
                                                   HostedProject& project, std::string_view stream,
                                                   MatchTarget target, std::size_t queue_size);

}  // namespace weir::detail
