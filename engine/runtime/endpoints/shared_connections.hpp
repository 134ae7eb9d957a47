// Creates the connectors of a config's `[connections]`, each of which several sources and sinks share.
#pragma once

#include "runtime/endpoints/endpoints.hpp"

namespace weir {

/// All the sources of a connection become one endpoint, so that their rows share a channel and keep the order
/// of the messages. Its functions throw a diagnostic for a bad setting.
class SharedConnections {
 public:
  explicit SharedConnections(const Config& config) : config_(config) {}

  /// Whether the source or sink names a connection. A plug-in's connector may have its own use for that key.
  bool has(const ConnectorConfig& wanted) const;

  /// `in` describes the source's stream, and has no connector yet.
  void add_source(Endpoints::In in, ConnectorRequest request);
  /// Adds an endpoint for each connection. Call it after the last `add_source`, and before `make_sink`.
  void make_sources(std::vector<Endpoints::In>& sources);
  /// Sets the connector and the kind of `out`.
  void make_sink(Endpoints::Out& out, const ConnectorRequest& request);

 private:
  struct Connection {
    const NamedSettings* declared;
    Endpoints::In in;
    std::vector<ConnectorRequest> members = {};
  };

  const NamedSettings& declaration_for(const ConnectorRequest& request) const;
  /// Returns null if the connection has no source so far.
  Connection* connection_for(const Endpoint& endpoint, const ConnectorRequest& request);

  const Config& config_;
  std::vector<Connection> connections_;
};

}  // namespace weir
