#include "server/routes.hpp"

#include <ranges>

#include <fmt/core.h>

#include "base/text.hpp"
#include "connectors/common/format_choice.hpp"
#include "connectors/file_connectors.hpp"
#include "connectors/socket/binding_protocol.hpp"
#include "server/http/access.hpp"

namespace weir::server {
namespace {

struct Route {
  std::string_view method;
  /// The segments of the path. `*` matches any one segment, and `...` one or more.
  std::vector<std::string_view> path;
  Access access;
  Task<> (*handler)(Exchange&, ServerContext&);
  bool (*takes_parameter)(std::string_view) = [](std::string_view /*name*/) { return false; };

  bool has_path(const std::vector<std::string>& given) const {
    const auto [own, other] = std::ranges::mismatch(
        path, given,
        [](std::string_view part, const std::string& name) { return part == name || part == "*"; });
    return own == path.end() ? other == given.end() : *own == "..." && other != given.end();
  }
};

const std::vector<Route>& routes() {
  static const std::vector<Route> all{
      {"POST",
       {"v1", "streams", "*", "..."},
       Access::Write,
       post_rows,
       [](std::string_view name) { return is_key_of_a_format(file_connectors(), name); }},
      {"GET",
       {"v1", "streams", "*", "..."},
       Access::Read,
       get_stream,
       [](std::string_view name) { return name == "after" || name == "sample" || name == "spreadsheet"; }},
      {"GET",
       {"v1", "tables", "*", "..."},
       Access::Read,
       get_table,
       [](std::string_view name) { return name == "follow" || name == "limit" || name == "spreadsheet"; }},
      {"POST",
       {"v1", "query", "*"},
       Access::Read,
       post_query,
       [](std::string_view name) { return name == "sample" || name == "spreadsheet"; }},
      {"GET", {"v1", "projects"}, Access::Read, get_projects},
      {"GET", {"v1", "projects", "*"}, Access::Read, get_projects},
      {"GET", {"v1", "projects", "*", "dataflow"}, Access::Read, get_dataflow},
      {"GET", {"v1", "projects", "*", "faults"}, Access::Read, get_faults},
      {"PUT",
       {"v1", "projects", "*"},
       Access::Write,
       put_project,
       [](std::string_view name) {
         return name == "dry_run" || name == "accept_short_history" || name == "no_rebuild";
       }},
      {"DELETE", {"v1", "projects", "*"}, Access::Write, delete_project},
      {"GET", {"metrics"}, Access::Read, get_metrics},
      {"GET", {"healthz"}, Access::Open, get_health},
      {"GET", {}, Access::Open, get_asset},
      {"GET", {"console", "*"}, Access::Open, get_asset},
  };
  return all;
}

Route route_of(Exchange& exchange) {
  std::vector<std::string> methods;
  for (const Route& route : routes()) {
    if (!route.has_path(exchange.path())) continue;
    methods.emplace_back(route.method);
    if (route.method == "GET") methods.emplace_back("HEAD");
    if (route.method == "GET" && exchange.is_head()) return route;
    if (route.method != exchange.request().method()) continue;
    const bool publishes = route.handler == get_stream &&
                           exchange.header_contains("sec-websocket-protocol", net::kPublishProtocol);
    return publishes ? Route{route.method, route.path, Access::Write, accept_publisher} : route;
  }
  if (methods.empty())
    throw HttpError(404,
                    fmt::format("there is no route {}", excerpt(masked_target(exchange.request().target()))));
  exchange.headers.emplace_back("Allow", joined(methods));
  throw HttpError(405, "this route takes " + joined(methods));
}

}  // namespace

std::string masked_target(std::string_view target) {
  if (!target.starts_with('/')) return masked_url(target);
  const std::size_t query = target.find('?');
  if (query == std::string_view::npos) return std::string(target);
  std::vector<std::string> pairs;
  for (const auto part : target.substr(query + 1) | std::views::split('&')) {
    const std::string_view pair(part.begin(), part.end());
    const std::string_view name = pair.substr(0, pair.find('='));
    const bool is_known =
        std::ranges::any_of(routes(), [&](const Route& route) { return route.takes_parameter(name); });
    pairs.push_back(is_known       ? std::string(pair)
                    : name == pair ? std::string(kMask)
                                   : fmt::format("{}={}", name, kMask));
  }
  return fmt::format("{}?{}", target.substr(0, query), joined(pairs, "&"));
}

Task<> route(Exchange& exchange, ServerContext& context) {
  check_host(exchange.request(), context.settings);
  // Any site may link to the console's page, which holds no data until it makes requests of its own.
  if (!exchange.path().empty()) check_origin(exchange.request());
  const Route chosen = route_of(exchange);
  check_token(exchange, context.settings, chosen.access);
  // A plug-in's format has keys of its own, which the route checks.
  exchange.allow_parameters([&](std::string_view name) {
    return chosen.takes_parameter(name) ||
           (chosen.handler == post_rows && is_key_of_a_format(context.catalog.registry(), name));
  });
  if (context.is_stopping) throw HttpError(503, "the daemon is stopping");
  return chosen.handler(exchange, context);
}

StreamRef StreamRef::from_request(const Exchange& exchange, const ServerContext& context) {
  const std::shared_ptr view = context.catalog.view();
  const std::vector<std::string>& path = exchange.path();
  const ProjectId project = view->project_named(path[2]);
  StreamRef stream_ref{view->workers[project], view->topology.projects[project],
                       view->topology.times[project], joined({path.begin() + 3, path.end()}, "/")};
  stream_ref.refuse_if_failed();
  return stream_ref;
}

void StreamRef::refuse_if_failed() const {
  if (worker->has_failed()) throw HttpError(503, worker->status().stats().failure);
}

plan::StreamId StreamRef::stream() const {
  return with_error_status(404, [this] { return plan().stream_at(path, {}); });
}

plan::InputId StreamRef::input() const {
  const plan::StreamId id = stream();
  return with_error_status(400, [&] { return plan().input_of(id, {}); });
}

Task<std::vector<ProjectStats>> stats_of(const Catalog::View& view, const ServerContext& context) {
  // A project that is held up in an input step shows its earlier stats.
  constexpr std::chrono::milliseconds kMaxWait{250};
  struct Refresh {
    net::Signal done;
    std::size_t workers_left;
  };
  const std::shared_ptr<Refresh> refresh(new Refresh{net::Signal(context.executor), view.workers.size()});
  const std::function<void()> count_down = [refresh] {
    if (--refresh->workers_left == 0) refresh->done.notify();
  };
  const std::function<void()> on_published = [executor = context.executor, count_down] {
    net::post(executor, count_down);
  };
  for (const auto& worker : view.workers) worker->refresh_stats(on_published);
  if (refresh->workers_left != 0) co_await refresh->done.wait_for(kMaxWait);
  std::vector<ProjectStats> stats;
  for (const auto& worker : view.workers) {
    stats.push_back(worker->status().stats());
    if (context.catalog.cluster() != nullptr) context.catalog.cluster()->merge_partition_stats(stats.back());
  }
  co_return stats;
}

}  // namespace weir::server
