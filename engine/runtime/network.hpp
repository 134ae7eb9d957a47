#pragma once

#include <deque>

#include "runtime/endpoints.hpp"
#include "runtime/pumps.hpp"
#include "runtime/worker.hpp"

namespace weir {

/// Workers and pumps, each in the order of the config, and the channels between them.
struct Network {
  std::deque<Worker> workers;
  std::deque<SourcePump> sources;
  std::deque<SinkPump> sinks;
  std::deque<Channel> channels;
};

/// Joins the workers and pumps that `network` has.
void lay_channels(Network& network, const Topology& topology, const Endpoints& endpoints,
                  const ChannelSize& size);

}  // namespace weir
