#pragma once

#include "runtime/connector.hpp"
#include "runtime/topology.hpp"

namespace weir {

/// The sources and sinks of a config, in its order.
struct Endpoints {
  struct In {
    ProjectId project;
    plan::InputId input;
    std::unique_ptr<Source> source;
  };
  struct Out {
    ProjectId project;
    plan::StreamId stream;
    std::unique_ptr<Sink> sink;
  };

  std::vector<In> sources;
  std::vector<Out> sinks;
};

/// Opens nothing. Throws a diagnostic for a bad setting, and for a sink that would write over a file in use.
Endpoints make_endpoints(const Config& config, const Topology& topology, const ConnectorKinds& kinds,
                         FileSystem& files, Log& log);

}  // namespace weir
