// Checks that a config's bindings, sources and sinks can run in a cluster.
#pragma once

#include "runtime/endpoints/endpoints.hpp"

namespace weir::cluster {

/// Every daemon runs the whole config. So this throws a diagnostic for whatever would then bring a row to a
/// partitioned project, or take one from it, more than once; and for anything else that a cluster cannot do.
void check_bindings_and_connectors(const Config& config, const Topology& topology);
void check_binding(const Config& config, const Topology& topology, const Binding& binding);

/// Throws a diagnostic if the project is partitioned, and the stream's rows stay in their partitions.
void check_can_be_read(const CompiledProject& project, plan::StreamId stream, const Location& where = {});

/// Removes the `nats` connectors of partitioned projects, which the cluster runs. What remains is for each
/// daemon to run by itself.
Endpoints local_part_of(Endpoints endpoints, const Topology& topology);

}  // namespace weir::cluster
