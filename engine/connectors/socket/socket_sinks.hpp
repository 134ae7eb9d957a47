// The `tcp` and `websocket` sinks.
#pragma once

#include "runtime/config/connector_request.hpp"

namespace weir::net {

std::unique_ptr<Sink> tcp_sink(const ConnectorRequest& request);
std::unique_ptr<Sink> web_socket_sink(const ConnectorRequest& request);

}  // namespace weir::net
