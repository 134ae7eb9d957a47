// The /metrics route, in Prometheus's text format.
#include <fmt/core.h>

#include "formats/utf8.hpp"
#include "server/routes.hpp"

namespace weir::server {
namespace {

std::string label(std::string_view name, std::string_view value) {
  std::string text = fmt::format("{}=\"", name);
  for (const char c : value)
    text += c == '\n' ? "\\n" : c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return text + '"';
}

class MetricsPage {
 public:
  MetricsPage(const Catalog::View& view, const std::vector<ProjectStats>& stats)
      : view_(view), stats_(stats) {
    for (const auto& worker : view.workers)
      std::ranges::move(worker->health().all_statuses(), std::back_inserter(links_));
  }

  const std::string& text() const { return text_; }

  void family(std::string_view name, std::string_view type, std::string_view help) {
    family_ = name;
    text_ += fmt::format("# HELP weir_{0} {1}\n# TYPE weir_{0} {2}\n", name, help, type);
  }

  template <class Number>
  void sample(const std::string& labels, Number value, std::string_view suffix = "") {
    text_ +=
        fmt::format("weir_{}{}{} {}\n", family_, suffix, labels.empty() ? "" : "{" + labels + "}", value);
  }

  /// Calls `add` with each project's label, plan and stats.
  template <class Add>
  void for_each_project(const Add& add) {
    for (ProjectId id = 0; id < stats_.size(); ++id) add(project_label(id), *stats_[id].plan, stats_[id]);
  }

  template <class Read>
  void of_projects(std::string_view name, std::string_view type, std::string_view help, const Read& read) {
    family(name, type, help);
    for (ProjectId id = 0; id < stats_.size(); ++id) sample(project_label(id), std::invoke(read, stats_[id]));
  }

  /// Adds up `read` over the links that have the same labels. It may return nothing, to leave a link out.
  template <class Read>
  void of_links(std::string_view name, std::string_view type, std::string_view help, const Read& read) {
    family(name, type, help);
    std::map<std::string, std::uint64_t> totals;
    for (const ConnectorStatus& link : links_) {
      if (const std::optional<std::uint64_t> value = std::invoke(read, link))
        totals[fmt::format("{},{},{},{}", label("project", link.project), label("stream", link.stream),
                           label("direction", direction_of(link)), label("peer", as_utf8(link.peer)))] +=
            *value;
    }
    for (const auto& [labels, total] : totals) sample(labels, total);
  }

  std::size_t failed_links_of(const std::string& project) const {
    return std::ranges::count_if(links_, [&](const ConnectorStatus& link) {
      return link.project == project && link.state == ConnectorStatus::State::Failed;
    });
  }

 private:
  std::string project_label(ProjectId id) const { return label("project", view_.topology.plan(id).project); }

  const Catalog::View& view_;
  const std::vector<ProjectStats>& stats_;
  std::vector<ConnectorStatus> links_;
  std::string_view family_;
  std::string text_;
};

void add_projects(MetricsPage& page) {
  using Stats = const ProjectStats&;
  page.of_projects("project_up", "gauge", "Whether the project runs.",
                   [](Stats stats) { return stats.has_ended ? 0 : 1; });
  page.of_projects("failed_connectors", "gauge", "Sources, sinks and stores that have failed.",
                   [&](Stats stats) { return page.failed_links_of(stats.plan->project); });
  page.family("rows_total", "counter", "Rows of a stream.");
  page.for_each_project([&](const std::string& project, const plan::Plan& plan, Stats stats) {
    for (plan::StreamId id = 0; id < plan.streams.size(); ++id) {
      if (plan.streams[id].role != plan::Stream::Role::Table)
        page.sample(project + "," + label("stream", plan.streams[id].path), stats.stream_rows[id]);
    }
  });
  page.family("table_rows", "gauge", "Rows in a table.");
  page.for_each_project([&](const std::string& project, const plan::Plan& plan, Stats stats) {
    for (plan::TableId id = 0; id < plan.tables.size(); ++id)
      page.sample(project + "," + label("table", plan.tables[id].name), stats.table_rows[id]);
  });
  page.of_projects("rejects_total", "counter", "Rows that went to a REJECT stream.",
                   [](Stats stats) { return stats.faults.rejected; });
  page.of_projects("errors_total", "counter", "Rows that went to ERRORS.",
                   [](Stats stats) { return stats.faults.failed; });
  page.of_projects("late_rows_total", "counter", "Late rows that were accepted.", &ProjectStats::late_rows);
  page.of_projects("queue_rows", "gauge", "Rows that wait for the project.", &ProjectStats::waiting_rows);
  page.of_projects("state_bytes", "gauge", "Memory of the project's statements and tables.",
                   &ProjectStats::state_bytes);
  page.of_projects("checkpoints_total", "counter", "Checkpoints taken by time or by size.",
                   [](Stats stats) { return stats.checkpoints.count; });
  page.of_projects("checkpoint_pause_seconds", "gauge", "For how long the latest held the project up.",
                   [](Stats stats) { return static_cast<double>(stats.checkpoints.pause) / kSecond; });
}

void add_latency(MetricsPage& page) {
  page.family("latency_seconds", "histogram",
              "From when a live row was queued for the project to when its batch had run.");
  page.for_each_project([&](const std::string& project, const plan::Plan&, const ProjectStats& stats) {
    const auto& bounds = LatencyHistogram::kBounds;
    std::uint64_t rows = 0;
    for (std::size_t i = 0; i <= bounds.size(); ++i) {
      const std::string bound =
          i < bounds.size() ? fmt::format("{}", static_cast<double>(bounds[i]) / kSecond) : "+Inf";
      page.sample(project + "," + label("le", bound), rows += stats.latency.rows[i], "_bucket");
    }
    page.sample(project, stats.latency.total_seconds, "_sum");
    page.sample(project, rows, "_count");
  });
}

void add_network(MetricsPage& page, const ServerContext& context) {
  using Link = const ConnectorStatus&;
  using State = ConnectorStatus::State;
  page.of_links(
      "peer_healthy", "gauge", "Whether a link has neither failed nor been stuck for 10 s.",
      [](Link link) { return link.state == State::Ended ? std::nullopt : std::optional(link.is_healthy); });
  page.of_links(
      "peer_connected", "gauge", "Whether a source, sink, binding or store is connected.",
      [](Link link) { return link.is_remote ? std::optional(link.state == State::Running) : std::nullopt; });
  page.of_links("peer_connections_total", "counter", "How often it has connected.",
                [](Link link) { return link.is_remote ? std::optional(link.connections) : std::nullopt; });
  page.of_links("peer_gaps_total", "counter", "How often it has lost rows, or may have.",
                &ConnectorStatus::gaps);
  page.of_links("peer_missed_rows_total", "counter", "The rows of those gaps that are known of.",
                &ConnectorStatus::missed_rows);
  page.of_links("peer_unmatched_total", "counter", "The messages of its connection that no stream took.",
                &ConnectorStatus::unmatched);
  const auto add = [&](std::string_view name, std::string_view type, std::string_view help,
                       std::uint64_t value) {
    page.family(name, type, help);
    page.sample("", value);
  };
  add("connections", "gauge", "Clients that are connected.", context.connections);
  add("subscribers", "gauge", "Clients that follow a stream or a table.", context.subscribers);
  add("queries", "gauge", "Ad-hoc queries that are running.", context.queries);
  add("refused_connections_total", "counter", "Clients refused at max_connections.",
      context.refused_connections);
  add("dropped_subscribers_total", "counter", "Subscribers dropped at max_backlog.",
      context.broadcasters.dropped());
}

void add_cluster(MetricsPage& page, const cluster::Cluster& cluster) {
  page.family("cluster_connected", "gauge", "Whether this daemon hears its own heartbeats.");
  page.sample("", cluster.is_connected() ? 1 : 0);
  page.family("cluster_daemons", "gauge", "The daemons that it knows of, with itself.");
  page.sample("", cluster.daemons());
  std::vector<std::pair<std::string, cluster::PartitionStatus>> partitions;
  page.for_each_project(
      [&](const std::string& project, const plan::Plan& plan, const ProjectStats& /*stats*/) {
        std::size_t number = 0;
        for (cluster::PartitionStatus& status : cluster.partitions_of(plan.project))
          partitions.emplace_back(project + "," + label("partition", std::to_string(number++)),
                                  std::move(status));
      });
  page.family("partition_owner", "gauge", "Whether the partition runs, and on which daemon.");
  for (const auto& [labels, status] : partitions)
    page.sample(labels + "," + label("owner", status.owner),
                status.owner.empty() || status.has_failed ? 0 : 1);
  page.family("partition_lag_messages", "gauge", "Batches of rows that wait for the partition.");
  for (const auto& [labels, status] : partitions) page.sample(labels, status.lag);
  page.family("partition_lag_seconds", "gauge", "For how long they have.");
  for (const auto& [labels, status] : partitions)
    page.sample(labels, static_cast<double>(status.lag_time) / kSecond);
}

}  // namespace

Task<> get_metrics(Exchange& exchange, ServerContext& context) {
  const std::shared_ptr view = context.catalog.view();
  const std::vector<ProjectStats> stats = co_await stats_of(*view, context);
  MetricsPage page(*view, stats);
  add_projects(page);
  add_latency(page);
  add_network(page, context);
  if (context.catalog.cluster() != nullptr) add_cluster(page, *context.catalog.cluster());
  co_await exchange.respond(200, "text/plain; version=0.0.4; charset=utf-8", page.text());
}

}  // namespace weir::server
