// The `tcp` and `websocket` sinks, and the binding that publishes to another daemon.
#pragma once

#include "connectors/network/async.hpp"
#include "runtime/connector.hpp"

namespace weir::net {

std::shared_ptr<LiveConnector> tcp_sink(const IoExecutor& executor, const ConnectorRequest& request);
std::shared_ptr<LiveConnector> web_socket_sink(const IoExecutor& executor, const ConnectorRequest& request);
std::shared_ptr<LiveConnector> remote_output(const IoExecutor& executor, const ConnectorRequest& request);

}  // namespace weir::net
