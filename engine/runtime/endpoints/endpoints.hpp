// Creates the sources and sinks that a config asks for.
#pragma once

#include "runtime/config/connector_request.hpp"
#include "runtime/config/topology.hpp"
#include "runtime/endpoints/send_settings.hpp"

namespace weir {

/// What a source and a sink have in common.
struct Endpoint {
  ProjectId project;
  /// The stream's path.
  std::string stream;
  /// The config key that chose the connector, or "host" for a host program's own. It is empty for a binding
  /// to another daemon.
  std::string kind;
  Location where;

  bool is_binding() const { return kind.empty(); }
};

/// The sources and sinks of a config, in its order, and then its bindings to other daemons. The sources of
/// `[connections]` follow its other sources.
struct Endpoints {
  struct In : Endpoint {
    plan::InputId input;
    std::shared_ptr<Source> source;
    /// The key `warm_up`, if the config has it.
    std::optional<bool> warm_up = {};
    /// For a connection that feeds several streams: the inputs of the rows whose binding is 1, 2 and so on.
    std::vector<plan::InputId> other_inputs = {};
  };
  struct Out : Endpoint {
    std::shared_ptr<Sink> sink;
    /// Set for a sink that has a SendPolicy.
    std::optional<SendSettings> sending = {};
  };

  std::vector<In> sources;
  std::vector<Out> sinks;
};

/// Returns a handle for the rows that the source reads; see BatchState::handle.
RowBatch rows_for(const Endpoints::In& in, const plan::Plan& plan);

/// Creates the connectors, but does not open them. `journal_disk` is null if the projects will have no
/// journal. Throws a diagnostic for a bad setting, and for a sink that would overwrite a file in use.
Endpoints make_endpoints(const Config& config, const Topology& topology, FileSystem& files, Log& log,
                         const std::shared_ptr<Disk>& journal_disk = {});

/// Adds the connectors for one project's bindings to other daemons.
void add_remote_bindings(Endpoints& endpoints, ProjectId project, const Config& config,
                         const Topology& topology, FileSystem& files, Log& log);

/// Throws a diagnostic if the config has something that only a live run can do.
void check_is_recorded(const Topology& topology, const Endpoints& endpoints);

}  // namespace weir
