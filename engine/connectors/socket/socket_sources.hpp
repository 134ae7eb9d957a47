// The `tcp` and `websocket` sources.
#pragma once

#include "runtime/config/connector_request.hpp"

namespace weir::net {

std::unique_ptr<Source> tcp_source(const ConnectorRequest& request);
std::unique_ptr<Source> web_socket_source(const ConnectorRequest& request);

}  // namespace weir::net
