// The sink that sends each row as an HTTP request.
#pragma once

#include "runtime/config/connector_request.hpp"

namespace weir::net {

std::unique_ptr<Sink> http_sink(const ConnectorRequest& request);

}  // namespace weir::net
