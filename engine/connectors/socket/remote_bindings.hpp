// A project's bindings to other daemons, as a source and a sink.
#pragma once

#include "runtime/config/connector_request.hpp"

namespace weir::net {

/// Subscribes to a stream of another daemon, and resumes at its offset after each reconnection.
std::unique_ptr<Source> remote_input(const ConnectorRequest& request);
/// Publishes a stream to an input of another daemon.
std::unique_ptr<Sink> remote_output(const ConnectorRequest& request);

}  // namespace weir::net
