// The handlers of the daemon's HTTP routes, and the dispatch to them. They run on the network thread, and
// throw an HttpError to refuse a request.
#pragma once

#include "server/http/exchange.hpp"
#include "server/server_context.hpp"

namespace weir::server {

/// The project, and the stream or table in it, that a URL of the form /v1/ROUTE/PROJECT/PATH names.
struct StreamRef {
  std::shared_ptr<Worker> worker;
  /// The project as it was when the request arrived. A deploy may replace it at any moment.
  CompiledProject project;
  std::shared_ptr<const plan::TimeFacts> times;
  /// The path of the stream or table within the project. It is empty if the URL names only a project.
  std::string path;

  /// Finds the stream that the request names. Throws an HttpError if there is no such project, or it has
  /// failed.
  static StreamRef from_request(const Exchange& exchange, const ServerContext& context);
  void refuse_if_failed() const;
  const plan::Plan& plan() const { return *project.plan; }
  plan::StreamId stream() const;
  plan::InputId input() const;
};

/// Returns a request's target in a form that is safe to log. A parameter that no route takes is masked, as it
/// may be a token.
std::string masked_target(std::string_view target);

/// Checks the request's host, origin and token, and passes it to the handler of its route.
Task<> route(Exchange& exchange, ServerContext& context);

Task<> post_rows(Exchange& exchange, ServerContext& context);
/// Accepts a WebSocket on which another daemon publishes the rows of a binding.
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

/// Returns fresh stats for each project. For a project that is stuck in one input step, it returns the last
/// stats that the project reported.
Task<std::vector<ProjectStats>> stats_of(const Catalog::View& view, const ServerContext& context);

/// Which way a link's rows go, as the status and the metrics say it.
inline std::string_view direction_of(const ConnectorStatus& link) {
  return link.kind == ConnectorStatus::Kind::Source ? "in"
         : link.kind == ConnectorStatus::Kind::Sink ? "out"
                                                    : "both";
}

}  // namespace weir::server
