// Creates and updates the JetStream streams of a partitioned project.
#pragma once

#include "cluster/partitioned_project.hpp"

namespace weir::cluster {

/// Creates the project's streams, unless they exist, and sets its `max_message_size` and `first_code_hash`.
/// Returns the sequence number of the last record in each commit log. Throws an Error if the streams have
/// another number of partitions, and a NatsError if NATS fails.
std::vector<std::uint64_t> open_streams(PartitionedProject& project, nats::JetStream& jet_stream);
/// Applies `replicas` and `keep_journal`, which only a daemon that has joined the cluster may do.
void adjust_streams(const PartitionedProject& project, nats::JetStream& jet_stream);

}  // namespace weir::cluster
