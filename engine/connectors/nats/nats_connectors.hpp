// The `nats` source and sink, which read and write a JetStream subject.
#pragma once

#include "runtime/config/connector_request.hpp"

namespace weir::nats {

std::unique_ptr<Source> nats_source(const ConnectorRequest& request);
std::unique_ptr<Sink> nats_sink(const ConnectorRequest& request);

}  // namespace weir::nats
