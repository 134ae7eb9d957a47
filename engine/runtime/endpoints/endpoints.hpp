// Creates the sources and sinks that a config asks for.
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
    /// Set by `open_endpoints`, if the source can be resumed: the prefix of the names of its files' marks.
    std::optional<std::string> mark_prefix = {};
  };
  struct Out {
    ProjectId project;
    plan::StreamId stream;
    std::unique_ptr<Sink> sink;
    /// Set by `open_endpoints`: how many rows the sink already has, if it can tell.
    std::optional<std::uint64_t> rows = {};
  };
  struct Live {
    ProjectId project;
    /// The stream's path.
    std::string stream;
    bool is_source = false;
    /// Whether this is a binding to another daemon.
    bool is_binding = false;
    Location where;
    std::shared_ptr<LiveConnector> connector;
  };

  std::vector<In> sources;
  std::vector<Out> sinks;
  std::vector<Live> live;
};

/// Creates the connectors, but does not open them. Throws a diagnostic for a bad setting, and for a sink that
/// would overwrite a file in use.
Endpoints make_endpoints(const Config& config, const Topology& topology, FileSystem& files, Log& log);

/// Creates only the connectors for one project's bindings to other daemons.
std::vector<Endpoints::Live> remote_bindings_of(ProjectId project, const Config& config,
                                                const Topology& topology, FileSystem& files, Log& log);

}  // namespace weir
