// Describes a partitioned project: its plan, sources, sinks, bindings, and names in JetStream.
#pragma once

#include "cluster/settings.hpp"
#include "connectors/nats/nats_sink.hpp"
#include "runtime/config/topology.hpp"
#include "runtime/worker/worker.hpp"

namespace weir::cluster {

/// Immutable once its streams are open, so any thread may read it. Only the owner of a partition calls that
/// partition's sinks, and only the owner of the first calls the sources.
struct PartitionedProject {
  struct Source {
    plan::InputId input;
    std::string subject;
    std::string format;
    std::shared_ptr<weir::Source> connector;
  };
  struct Sink {
    plan::StreamId stream;
    std::string subject;
    std::string format;
    /// One for each partition.
    std::vector<std::shared_ptr<nats::NatsSink>> connectors = {};
  };
  /// A binding to another partitioned project.
  struct Downstream {
    plan::StreamId stream;
    const PartitionedProject* project;
    plan::InputId input;
    ColumnMapping columns;
  };

  const plan::Plan& plan() const { return *compiled.plan; }
  const std::string& name() const { return plan().project; }
  const plan::PartitionPlan& partition_plan() const { return *compiled.partition_plan; }
  std::size_t partitions() const { return compiled.settings.partitioning->count; }
  bool is_broadcast(plan::InputId input) const {
    return compiled.settings.partitioning->column && !partition_plan().key_columns[input];
  }
  /// Whether the stream is the same in every partition, so that only the first one publishes it.
  bool is_shared(plan::StreamId stream) const {
    return partition_plan().is_shared[plan().streams[stream].node];
  }

  // The project's streams and subjects in JetStream. `part` is a partition's number, or a word.
  std::string input_stream() const { return cluster.name + "~" + name() + "~in"; }
  std::string input_subject(const std::string& part) const {
    return cluster.name + "." + name() + ".in." + part;
  }
  std::string key_stream() const { return cluster.name + "~" + name() + "~keys"; }
  std::string key_subject(const std::string& part) const {
    return cluster.name + "." + name() + ".key." + part;
  }
  std::string log_stream(std::size_t partition) const {
    return cluster.name + "~" + name() + "~" + std::to_string(partition);
  }
  std::string log_subject(std::size_t partition, const std::string& kind) const {
    return cluster.name + "." + name() + ".log." + std::to_string(partition) + "." + kind;
  }

  const ClusterSettings& cluster;
  ProjectId id;
  CompiledProject compiled;
  /// A hash of all the code and settings that decide what the partitions compute from their input.
  std::uint64_t code_hash = 0;
  /// The `code_hash` with which the streams were made, which holds for a log whose checkpoint names none.
  std::uint64_t first_code_hash = code_hash;
  // For a change from other code; see Config.
  Registry registry = {};
  std::vector<std::string> drops = {};
  RebuildPolicy rebuild = RebuildPolicy::Exact;
  std::vector<Source> sources = {};
  std::vector<Sink> sinks = {};
  std::vector<Downstream> downstream = {};
  /// The largest message that all the project's streams take.
  std::size_t max_message_size = 0;
  /// The worker that shows the project's output in this daemon, and has the health of its links.
  std::shared_ptr<Worker> worker = {};
  /// Returns the Health of a new link of the project to NATS. A source or a sink also names its stream.
  std::shared_ptr<Health> new_link(std::string peer,
                                   ConnectorStatus::Kind kind = ConnectorStatus::Kind::Cluster,
                                   std::string stream = {}) const {
    return worker->health().add({.project = {},
                                 .kind = kind,
                                 .stream = std::move(stream),
                                 .peer = std::move(peer),
                                 .is_remote = true});
  }
};

/// The last part of the subject of broadcast rows.
inline const std::string kAllPartitions = "all";

/// Sorted by name, so that a project has the same index on every daemon.
using PartitionedProjects = std::vector<std::unique_ptr<PartitionedProject>>;
PartitionedProjects partitioned_projects(const ClusterSettings& settings, const Config& config,
                                         const Topology& topology,
                                         const std::vector<std::shared_ptr<Worker>>& workers,
                                         FileSystem& files, Log& log);

/// Returns a hash of all that the daemons of a cluster must agree on while they run together.
std::uint64_t fingerprint_of(const PartitionedProjects& projects);

}  // namespace weir::cluster
