#pragma once

#include "runtime/config/topology.hpp"
#include "runtime/connector.hpp"

namespace weir {

/// The sources and sinks of a config, in its order.
struct Endpoints {
  struct In {
    ProjectId project;
    plan::InputId input;
    std::unique_ptr<Source> source;
    /// Set by `open_endpoints`: what the marks of its files start with, if it has any.
    std::optional<std::string> series = {};
  };
  struct Out {
    ProjectId project;
    plan::StreamId stream;
    std::unique_ptr<Sink> sink;
    /// Set by `open_endpoints`: how many rows it has, if it can tell.
    std::optional<std::uint64_t> rows = {};
  };
  struct Live {
    ProjectId project;
    /// Its path.
    std::string stream;
    bool is_source = false;
    /// To another daemon.
    bool is_binding = false;
    Location where;
    std::shared_ptr<LiveConnector> connector;
  };

  std::vector<In> sources;
  std::vector<Out> sinks;
  std::vector<Live> live;
};

/// Opens nothing. Throws a diagnostic for a bad setting, and for a sink that would write over a file in use.
Endpoints make_endpoints(const Config& config, const Topology& topology, FileSystem& files, Log& log);

/// Only the bindings of one project to other daemons.
std::vector<Endpoints::Live> remote_bindings_of(ProjectId project, const Config& config,
                                                const Topology& topology, FileSystem& files, Log& log);

}  // namespace weir
