// What answers each route. They run on the network's thread, and throw an HttpError to refuse.
#pragma once

#include "server/http/exchange.hpp"
#include "server/server_context.hpp"

namespace weir::server {

/// The project that a path names in its third part, and what it names inside that in the rest.
struct StreamRef {
  std::shared_ptr<Worker> worker;
  /// As it was when the request came. A deploy may change it at any moment.
  CompiledProject project;
  std::shared_ptr<const plan::TimeFacts> times;
  std::string path;

  /// Throws an HttpError if there is no such project, or it has failed.
  static StreamRef by(const Exchange& exchange, const ServerContext& context);
  void refuse_if_failed() const;
  const plan::Plan& plan() const { return *project.plan; }
  plan::StreamId stream() const;
  plan::InputId input() const;
};

/// A request's target for a message. A parameter that no route takes is masked, as it may be a token.
std::string masked_target(std::string_view target);

/// Checks who asks, and hands the request to its route.
Task<> route(Exchange& exchange, ServerContext& context);

Task<> post_rows(Exchange& exchange, ServerContext& context);
/// Takes a binding's rows from another daemon.
Task<> accept_publisher(Exchange& exchange, ServerContext& context);
Task<> get_stream(Exchange& exchange, ServerContext& context);
Task<> get_table(Exchange& exchange, ServerContext& context);
Task<> post_query(Exchange& exchange, ServerContext& context);
Task<> get_projects(Exchange& exchange, ServerContext& context);
Task<> get_dataflow(Exchange& exchange, ServerContext& context);
Task<> get_faults(Exchange& exchange, ServerContext& context);
Task<> put_project(Exchange& exchange, ServerContext& context);
Task<> delete_project(Exchange& exchange, ServerContext& context);
Task<> get_metrics(Exchange& exchange, ServerContext& context);
Task<> get_health(Exchange& exchange, ServerContext& context);
Task<> get_asset(Exchange& exchange, ServerContext& context);

/// Of each project. One that is stuck in an input gives its last.
Task<std::vector<ProjectStats>> stats_of(const Catalog::View& view, const ServerContext& context);

}  // namespace weir::server
