#pragma once

#include <deque>

#include "runtime/endpoints.hpp"
#include "runtime/pumps.hpp"
#include "runtime/worker.hpp"

namespace weir {

/// Workers and pumps, each in the order of the config.
struct Network {
  std::vector<std::shared_ptr<Worker>> workers;
  std::deque<SourcePump> sources;
  std::deque<SinkPump> sinks;
};

/// Joins the workers and pumps that `network` has, and the live connectors.
void lay_channels(Network& network, const Topology& topology, const Endpoints& endpoints,
                  const ChannelSize& size);

/// The same for one more project, while the others run. The endpoints are only its own, and all live.
void lay_channels_of(ProjectId project, Network& network, const Topology& topology,
                     const Endpoints& endpoints, const ChannelSize& size);

/// For rows from the network, which nothing has checked against the stream's constraints.
Inflow unchecked_inflow(const Worker& worker, plan::InputId input, std::string name);

}  // namespace weir
