// The routes that report the daemon's status, recent faults and health, in JSON.
#include <fmt/core.h>

#include "formats/utf8.hpp"
#include "formats/value/value_text.hpp"
#include "plan/operator_text.hpp"
#include "server/routes.hpp"
#include "weir/version.hpp"

namespace weir::server {
namespace {

namespace json = boost::json;

json::array streams_of(const plan::Plan& plan, const ProjectStats& stats) {
  std::map<std::string_view, std::uint64_t> failures;
  for (const auto& [node, rows] : stats.failures_by_node) failures[plan.nodes[node].target] += rows;
  json::array streams;
  for (plan::StreamId id = 0; id < plan.streams.size(); ++id) {
    const plan::Stream& stream = plan.streams[id];
    json::array columns;
    for (const Field& field : plan.schema_of(id))
      columns.push_back(
          json::object{{"name", field.name}, {"type", field.type.name()}, {"not_null", field.not_null}});
    const auto table = std::ranges::find(plan.tables, id, &plan::Table::stream);
    streams.push_back(
        json::object{{"name", stream.path},
                     {"uri", plan.uri_of(id)},
                     {"role", role_text(stream.role)},
                     {"rows", table == plan.tables.end() ? stats.stream_rows[id]
                                                         : stats.table_rows[table - plan.tables.begin()]},
                     {"failed", failures[stream.path]},
                     {"node", stream.node},
                     {"columns", std::move(columns)}});
  }
  return streams;
}

json::array graph_of(const plan::Plan& plan) {
  json::array nodes;
  for (const plan::Node& node : plan.nodes) {
    json::array inputs;
    for (const plan::Edge& edge : node.inputs) inputs.push_back(edge.from);
    nodes.push_back(json::object{
        {"action", as_utf8(describe_operator(node, plan).action)},
        {"target", node.target},
        {"statement", node.statement.file ? json::value(as_utf8(node.statement.file_and_line())) : nullptr},
        {"inputs", std::move(inputs)}});
  }
  return nodes;
}

json::array bindings_of(const Topology& topology, ProjectId project) {
  json::array bindings;
  for (const Binding& binding : topology.bindings) {
    if (binding.subscriber != project) continue;
    bindings.push_back(json::object{{"from", topology.publisher_uri(binding)},
                                    {"to", topology.subscriber_uri(binding)},
                                    {"columns", binding.columns.changes()}});
  }
  return bindings;
}

json::array connections_of(std::vector<ConnectorStatus> links) {
  std::ranges::stable_partition(links, &ConnectorStatus::is_remote);
  json::array connections;
  for (const ConnectorStatus& link : links) {
    connections.push_back(
        json::object{{"kind", text_of(link.kind)},
                     {"stream", link.stream},
                     {"direction", direction_of(link)},
                     {"peer", as_utf8(link.peer)},
                     {"remote", link.is_remote},
                     {"connected", link.state == ConnectorStatus::State::Running},
                     {"state", text_of(link.state)},
                     {"reason", link.reason.empty() ? nullptr : json::value(as_utf8(link.reason))},
                     {"since", timestamp_text(link.since.time_since_epoch().count())},
                     {"healthy", link.is_healthy},
                     {"gaps", link.gaps},
                     {"missed_rows", link.missed_rows},
                     {"unmatched", link.unmatched}});
  }
  return connections;
}

json::array partitions_of(const cluster::Cluster& cluster, const std::string& project) {
  json::array partitions;
  for (const auto& [owner, lag, lag_time, has_failed, fault] : cluster.partitions_of(project)) {
    partitions.push_back(json::object{{"partition", partitions.size()},
                                      {"owner", owner.empty() ? nullptr : json::value(as_utf8(owner))},
                                      {"lag", lag},
                                      {"lag_seconds", static_cast<double>(lag_time) / kSecond},
                                      {"failed", has_failed},
                                      {"error", fault.empty() ? nullptr : json::value(as_utf8(fault))}});
  }
  return partitions;
}

json::object status_of(const Catalog::View& view, ProjectId project, const ProjectStats& stats,
                       const cluster::Cluster* cluster) {
  const plan::Plan& plan = *stats.plan;
  const double rebuilt = view.workers[project]->status().rebuilt_share;
  json::array failures;
  const std::vector<ConnectorStatus> links = view.workers[project]->health().statuses();
  for (const ConnectorStatus& link : links) {
    if (link.state == ConnectorStatus::State::Failed) failures.emplace_back(as_utf8(link.reason));
  }
  return {{"name", plan.project},
          {"state", !stats.has_ended        ? "running"
                    : stats.failure.empty() ? "ended"
                                            : "failed"},
          {"error", stats.failure.empty() ? nullptr : json::value(as_utf8(stats.failure))},
          {"connector_errors", std::move(failures)},
          {"clock", stats.clock == kNoTime ? nullptr : json::value(timestamp_text(stats.clock))},
          {"rejected", stats.faults.rejected},
          {"failed", stats.faults.failed},
          {"late", stats.late_rows},
          {"rebuilt", rebuilt < 0 ? nullptr : json::value(rebuilt)},
          {"queued", stats.waiting_rows},
          {"state_bytes", stats.state_bytes},
          {"streams", streams_of(plan, stats)},
          {"bindings", bindings_of(view.topology, project)},
          {"connections", connections_of(links)},
          {"partitions", cluster == nullptr ? json::array() : partitions_of(*cluster, plan.project)},
          {"graph", graph_of(plan)}};
}

}  // namespace

Task<> get_projects(Exchange& exchange, ServerContext& context) {
  const std::shared_ptr view = context.catalog.view();
  const auto only =
      exchange.path().size() == 3 ? std::optional(view->project_named(exchange.path().back())) : std::nullopt;
  const std::vector<ProjectStats> stats = co_await stats_of(*view, context);
  const cluster::Cluster* cluster = context.catalog.cluster();
  json::value answer;
  if (only) {
    answer = status_of(*view, *only, stats[*only], cluster);
  } else {
    json::array projects;
    for (ProjectId id = 0; id < stats.size(); ++id)
      projects.push_back(status_of(*view, id, stats[id], cluster));
    answer = json::object{{"version", kVersion}, {"projects", std::move(projects)}};
    if (cluster != nullptr)
      answer.get_object()["cluster"] = {{"daemon", as_utf8(cluster->daemon())},
                                        {"daemons", cluster->daemons()},
                                        {"connected", cluster->is_connected()}};
  }
  co_await exchange.respond(200, answer);
}

Task<> get_faults(Exchange& exchange, ServerContext& context) {
  const std::shared_ptr view = context.catalog.view();
  const ProjectId project = view->project_named(exchange.path()[2]);
  const std::vector<ProjectStats> stats = co_await stats_of(*view, context);
  json::value answer = json::array();
  for (const auto& [time, stream, place, message, row] : stats[project].recent_faults) {
    answer.get_array().push_back(
        json::object{{"time", time == kNoTime ? nullptr : json::value(timestamp_text(time))},
                     {"rejected_by", stream.empty() ? nullptr : json::value(as_utf8(stream))},
                     {"place", as_utf8(place)},
                     {"message", as_utf8(message)},
                     {"row", as_utf8(row)}});
  }
  co_await exchange.respond(200, answer);
}

// This route needs no token, so its messages reveal no names.
Task<> get_health(Exchange& exchange, ServerContext& context) {
  const std::shared_ptr view = context.catalog.view();
  for (const auto& worker : view->workers) {
    if (worker->has_failed()) throw HttpError(503, "a project has failed");
    if (worker->is_stalled()) throw HttpError(503, "a project has been held up for 10 s");
    for (const ConnectorStatus& link : worker->health().statuses()) {
      if (link.is_healthy) continue;
      const bool is_endpoint =
          link.kind == ConnectorStatus::Kind::Source || link.kind == ConnectorStatus::Kind::Sink;
      throw HttpError(
          503,
          fmt::format(
              "{} {}", is_endpoint ? "a source or a sink" : fmt::format("a link to a {}", text_of(link.kind)),
              link.state == ConnectorStatus::State::Failed ? "has failed"
                                                           : "has been unable to move rows for 10 s"));
    }
    if (const cluster::Cluster* cluster = context.catalog.cluster()) {
      if (!cluster->is_connected()) throw HttpError(503, "the cluster is out of reach");
      if (std::ranges::any_of(cluster->partitions_of(worker->name()), &cluster::PartitionStatus::has_failed))
        throw HttpError(503, "a partition has failed");
    }
  }
  return exchange.respond(200, json::object{{"status", "ok"}});
}

}  // namespace weir::server
