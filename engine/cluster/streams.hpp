#pragma once

#include "cluster/partitioned_project.hpp"

namespace weir::cluster {

/// Makes the project's streams in JetStream, unless they are there. Gives the number of the last record in
/// each commit log. Throws an Error if they belong to other code or to another number of partitions, or a
/// Fault.
std::vector<std::uint64_t> open_streams(const PartitionedProject& project, nats::JetStream& jet_stream);
/// Applies `replicas` and `keep_journal`, which only a daemon that has been admitted may do.
void adjust_streams(const PartitionedProject& project, nats::JetStream& jet_stream);

}  // namespace weir::cluster
