#pragma once

#include <deque>
#include <map>

#include "runtime/endpoints/connector_drivers.hpp"
#include "runtime/endpoints/endpoints.hpp"
#include "runtime/worker/worker.hpp"

namespace weir {

/// Workers and pumps, each in the order of the config.
struct WorkerGraph {
  std::vector<std::shared_ptr<Worker>> workers;
  std::deque<SourceDriver> sources;
  std::deque<SinkDriver> sinks;
  /// By the names of the publisher and the subscriber.
  std::map<std::pair<std::string, std::string>, std::shared_ptr<Channel>> bindings;
};

/// Opens the sources, and then the sinks. Under a journal they go on from where they were.
void open_endpoints(const WorkerGraph& network, Endpoints& endpoints);
/// Joins the workers and pumps that `network` has, and the live connectors.
void lay_channels(WorkerGraph& network, const Topology& topology, const Endpoints& endpoints,
                  const ChannelSize& size);
/// The same for the bindings of one project, while it and those at their other ends are held. Its earlier
/// channels to them must be empty. `added` are its new connectors.
void lay_channels_of(ProjectId project, WorkerGraph& network, const Topology& topology,
                     const std::vector<Endpoints::Live>& added, const ChannelSize& size);

}  // namespace weir
