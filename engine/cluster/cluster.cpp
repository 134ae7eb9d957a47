#include "cluster/cluster.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "cluster/ingest/router.hpp"
#include "cluster/membership/membership.hpp"
#include "cluster/partition/code_change.hpp"
#include "cluster/partition/commit_log_reader.hpp"
#include "cluster/streams.hpp"

namespace weir::cluster {
namespace {

std::string host_name() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

// A refusal must come before any partition has changed its code.
void check_takes_code(const PartitionedProject& project, nats::JetStream& jet_stream, Retrier& retrier,
                      Log& log) {
  for (std::size_t partition = 0; partition < project.partitions(); ++partition) {
    const CommitLog::RecoveredState found =
        CommitLog::read(project, partition, jet_stream, retrier, CommitLog::Fetch::OtherCode);
    if (CodeChange::is_due(project, found))
      const CodeChange trial(project, partition, found, jet_stream, retrier, log);
  }
}

/// Makes `kept` the report, except that its counters never go down: a new owner's start at its checkpoint.
void update(PartitionReport& kept, PartitionReport report, const plan::Plan& plan) {
  for (const auto counter : {&PartitionReport::rejected, &PartitionReport::failed, &PartitionReport::late})
    report.*counter = std::max(report.*counter, kept.*counter);
  for (plan::StreamId id = 0; id < kept.rows.size(); ++id) {
    if (plan.streams[id].role != plan::Stream::Role::Table)
      report.rows[id] = std::max(report.rows[id], kept.rows[id]);
  }
  kept = std::move(report);
}

}  // namespace

struct Cluster::Parts {
  /// Returns who holds each partition of a project. Empty if the project is not partitioned.
  std::vector<std::optional<Membership::Holding>> holdings_of(const std::string& name) const {
    const auto project = std::ranges::find(projects, name, &PartitionedProject::name);
    if (project == projects.end()) return {};
    std::vector<std::optional<Membership::Holding>> own((*project)->partitions());
    for (auto& [key, holding] : membership->holdings()) {
      if (std::cmp_equal(key.first, project - projects.begin())) own.at(key.second) = std::move(holding);
    }
    return own;
  }

  ClusterSettings settings;
  nats::Connection connection{settings.servers};
  PartitionedProjects projects = {};
  std::deque<CommitLogReader> readers = {};
  std::optional<Membership> membership = {};
  std::map<std::string, Router> routers = {};

  /// The latest report of each partition of a project, which still counts while the partition has no owner.
  std::map<std::string, std::vector<PartitionReport>> reports = {};
  std::mutex reports_mutex = {};
};

Cluster::Cluster(const Config& config, const Topology& topology,
                 const std::vector<std::shared_ptr<Worker>>& workers, std::string_view port,
                 FileSystem& files, Log& log)
    : parts_(new Parts{ClusterSettings::from(config)}) {
  auto& [settings, connection, projects, readers, membership, routers, reports, reports_mutex] = *parts_;
  if (settings.daemon.empty()) settings.daemon = fmt::format("{}:{}", host_name(), port);
  projects = partitioned_projects(settings, config, topology, workers, files, log);
  Retrier retrier(std::make_shared<Health>(
                      ConnectorStatus{.project = {}, .stream = {}, .peer = "joining the cluster"}, log),
                  {}, 2 * std::min(settings.timeout, kHour));
  nats::JetStream jet_stream(connection);
  std::vector<std::vector<std::uint64_t>> ends;
  for (const auto& project : projects)
    ends.push_back(retrier([&] { return open_streams(*project, jet_stream); }));
  membership.emplace(projects, settings, settings.daemon, connection, log);
  for (const auto& project : projects) check_takes_code(*project, jet_stream, retrier, log);
  for (std::size_t i = 0; i < projects.size(); ++i) {
    retrier([&] { adjust_streams(*projects[i], jet_stream); });
    Worker& output_worker = *workers[projects[i]->id];
    output_worker.post([](RunningProject& project) { project.clock().freeze(); });
    for (std::size_t partition = 0; partition < ends[i].size(); ++partition)
      readers.emplace_back(*projects[i], partition, ends[i][partition], output_worker, connection);
    routers.try_emplace(projects[i]->name(), *projects[i], connection);
  }
}

Cluster::~Cluster() { stop(); }

void Cluster::start() { parts_->membership->start(); }

void Cluster::stop() {
  for (auto& [name, router] : parts_->routers) router.stop();
  parts_->membership->leave();
  for (CommitLogReader& reader : parts_->readers) reader.stop();
  parts_->readers.clear();
}

std::shared_ptr<Waker> Cluster::waker_of(const std::string& project) const {
  return parts_->routers.at(project).waker();
}

void Cluster::add_input(const std::string& project, plan::InputId input, InputChannel channel,
                        std::optional<std::string> key) const {
  parts_->routers.at(project).add(std::move(channel), input, std::move(key));
}

const std::string& Cluster::daemon() const { return parts_->settings.daemon; }
std::size_t Cluster::daemons() const { return parts_->membership->members(); }
bool Cluster::is_connected() const { return parts_->membership->is_connected(); }

std::vector<PartitionStatus> Cluster::partitions_of(const std::string& project) const {
  std::vector<PartitionStatus> partitions;
  for (const auto& holding : parts_->holdings_of(project)) {
    PartitionStatus& status = partitions.emplace_back();
    if (!holding) continue;
    const PartitionReport& report = holding->report;
    status = {report.epoch != 0 || report.has_failed ? holding->daemon : "", report.lag,
              static_cast<Nanos>(report.lag_nanos), report.has_failed, report.fault};
  }
  return partitions;
}

void Cluster::merge_partition_stats(ProjectStats& stats) const {
  const plan::Plan& plan = *stats.plan;
  const auto holdings = parts_->holdings_of(plan.project);
  if (holdings.empty()) return;
  const PartitionedProject& project =
      **std::ranges::find(parts_->projects, plan.project, &PartitionedProject::name);
  std::ranges::fill(stats.stream_rows, 0);
  stats.state_bytes = 0;
  const std::scoped_lock lock(parts_->reports_mutex);
  std::vector<PartitionReport>& reports = parts_->reports[plan.project];
  reports.resize(holdings.size());
  for (std::size_t i = 0; i < holdings.size(); ++i) {
    const PartitionReport& report = reports[i];
    if (holdings[i] && holdings[i]->report.rows.size() == plan.streams.size())
      update(reports[i], holdings[i]->report, plan);
    if (report.rows.empty()) continue;
    for (plan::StreamId id = 0; id < plan.streams.size(); ++id) {
      std::uint64_t& rows = stats.stream_rows[id];
      rows = project.is_shared(id) ? std::max(rows, report.rows[id]) : rows + report.rows[id];
    }
    stats.clock = std::max(stats.clock, report.clock);
    stats.faults.rejected += report.rejected;
    stats.faults.failed += report.failed;
    stats.late_rows += report.late;
    stats.state_bytes += report.state_bytes;
    stats.recent_faults.insert(stats.recent_faults.end(), report.recent_faults.begin(),
                               report.recent_faults.end());
  }
  for (plan::TableId id = 0; id < plan.tables.size(); ++id)
    stats.table_rows[id] = stats.stream_rows[plan.tables[id].stream];
}

}  // namespace weir::cluster
