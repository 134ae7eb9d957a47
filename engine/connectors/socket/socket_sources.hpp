// The `tcp` and `websocket` sources, and the binding that subscribes to another daemon.
#pragma once

#include "connectors/network/async.hpp"
#include "runtime/connector.hpp"

namespace weir::net {

std::shared_ptr<LiveConnector> tcp_source(const IoExecutor& executor, const ConnectorRequest& request);
std::shared_ptr<LiveConnector> web_socket_source(const IoExecutor& executor, const ConnectorRequest& request);
std::shared_ptr<LiveConnector> remote_input(const IoExecutor& executor, const ConnectorRequest& request);

}  // namespace weir::net
