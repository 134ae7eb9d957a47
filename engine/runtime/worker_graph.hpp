// Connects a runtime's workers, sources and sinks with channels.
#pragma once

#include <deque>
#include <map>

#include "runtime/endpoints/connector_drivers.hpp"
#include "runtime/endpoints/endpoints.hpp"
#include "runtime/worker/worker.hpp"

namespace weir {

/// Workers and connector drivers, each in the order of the config.
struct WorkerGraph {
  std::vector<std::shared_ptr<Worker>> workers;
  std::deque<SourceDriver> sources;
  std::deque<SinkDriver> sinks;
  /// The channels between projects, by the names of the publisher and the subscriber.
  std::map<std::pair<std::string, std::string>, std::shared_ptr<Channel>> bindings;
};

/// Opens the sources, and then the sinks. With a journal, they resume where they stopped.
void open_endpoints(const WorkerGraph& graph, Endpoints& endpoints);
/// Creates the channels between the workers and drivers of `graph`, and the live connectors.
void connect_channels(WorkerGraph& graph, const Topology& topology, const Endpoints& endpoints,
                      const ChannelSize& size);
/// Replaces the channels of one project's bindings. The project and its neighbours must be paused, and the
/// old channels must be empty. `added` are the project's new connectors.
void reconnect_channels_of(ProjectId project, WorkerGraph& graph, const Topology& topology,
                           const std::vector<Endpoints::Live>& added, const ChannelSize& size);

}  // namespace weir
