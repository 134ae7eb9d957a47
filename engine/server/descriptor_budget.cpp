#include "server/descriptor_budget.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>
#include <sys/resource.h>

#include "base/text.hpp"
#include "runtime/worker/running_project.hpp"

namespace weir::server {
namespace {

// The maximum number of descriptors that each part of the daemon holds at one time.
/// The daemon needs these for modules and time zones that are being read, DNS lookups, and the cluster's own
/// connection.
constexpr std::size_t kDescriptorsOfDaemon = 24;
/// At a checkpoint, a journal holds the old and the new segment, the checkpoint, and the folder being synced.
constexpr std::size_t kDescriptorsOfJournal = 4;
/// A connector holds a file or a socket, its replacement or its watch, and the journal that it catches up
/// from.
constexpr std::size_t kDescriptorsOfConnector = 4;
/// A socket's connector also has an event loop of its own.
constexpr std::size_t kDescriptorsOfEventLoop = 3;
/// A shared table has one connection for writes, and one that receives changes. Each has an event loop.
constexpr std::size_t kDescriptorsOfSharedTable = 2 * (1 + kDescriptorsOfEventLoop);
/// A subscriber that catches up from the journal holds a checkpoint and a segment. max_queries bounds the
/// number of such subscribers.
constexpr std::size_t kDescriptorsOfReplay = 2;

constexpr std::size_t kMaxRefusals = 64;
/// However low the limit is, an operator must be able to ask for the status and to undeploy.
constexpr std::size_t kMinConnections = 4;

std::size_t descriptor_limit() {
  rlimit limit{};
  return ::getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

std::size_t open_descriptors() {
  std::error_code no_proc;
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd", no_proc), {});
}

std::size_t needed_by_projects(const Config& config, const Topology& topology) {
  std::size_t needed = kDescriptorsOfDaemon + (config.connections.size() * kDescriptorsOfEventLoop);
  for (const std::vector<ConnectorConfig>* connectors : {&config.sources, &config.sinks}) {
    for (const ConnectorConfig& connector : *connectors) {
      if (connector.settings.find("tcp") != nullptr || connector.settings.find("websocket") != nullptr)
        needed += kDescriptorsOfEventLoop;
    }
  }
  if (config.storage) needed += topology.bindings.size() * kDescriptorsOfReplay;
  for (const CompiledProject& project : topology.projects) {
    const plan::Plan& plan = *project.plan;
    const auto count_own = [&](const std::vector<ConnectorConfig>& connectors) -> std::size_t {
      return std::ranges::count(connectors, plan.project, &ConnectorConfig::project);
    };
    // Each partition connects to the project's sinks by itself.
    const std::size_t copies = project.partition_plan ? project.settings.partitioning->count : 1;
    needed += (count_own(config.sources) + count_own(config.sinks) * copies) * kDescriptorsOfConnector;
    if (config.storage) needed += kDescriptorsOfJournal;
    for (const plan::ExternalBinding& link : plan.external_bindings) {
      if (!link.other.host.empty()) needed += kDescriptorsOfConnector + kDescriptorsOfEventLoop;
    }
    for (const plan::Table& table : plan.tables) {
      if (table.store.text != plan::kMemoryStore) needed += kDescriptorsOfSharedTable * copies;
    }
  }
  return needed;
}

}  // namespace

DescriptorBudget::DescriptorBudget(const ServerSettings& settings, Log& log)
    : max_connections_(settings.max_connections),
      max_queries_(settings.max_queries),
      log_(log),
      limit_(descriptor_limit()),
      open_at_start_(open_descriptors()) {}

std::size_t DescriptorBudget::needed_by_clients(std::size_t connections) const {
  return connections + std::min(connections, max_queries_) * kDescriptorsOfReplay;
}

DescriptorBudget::Ceiling DescriptorBudget::ceiling() const {
  std::size_t spare = limit_ - std::min(limit_, open_at_start_ + std::max<std::size_t>(reserved_, claimed_));
  const std::size_t refusals = std::min(kMaxRefusals, spare / 8);
  spare -= refusals;
  // `fitting` is the number of connections that `spare` allows: the inverse of needed_by_clients.
  const std::size_t replays = std::min(max_queries_, spare / (1 + kDescriptorsOfReplay));
  const std::size_t fitting = replays < max_queries_ ? replays : spare - replays * kDescriptorsOfReplay;
  return {std::min(max_connections_, std::max(fitting, kMinConnections)), refusals};
}

void DescriptorBudget::reserve_for(const Config& config, const Topology& topology) {
  reserved_ = needed_by_projects(config, topology);
  const std::size_t connections = ceiling().connections;
  if (connections == max_connections_ || has_warned_.exchange(true)) return;
  const std::size_t wanted = open_at_start_ + reserved_ + needed_by_clients(max_connections_) + kMaxRefusals;
  log_.warning(fmt::format(
      "max_connections is lowered from {} to {}, as the limit of open files is {} and the projects may need "
      "{}"
      "\n  hint: raise the limit to {} with ulimit -n or LimitNOFILE, or set a lower max_connections",
      with_thousands(max_connections_), with_thousands(connections), with_thousands(limit_),
      with_thousands(reserved_), wanted));
}

DescriptorBudget::Claim::Claim(DescriptorBudget& budget, const Config& config, const Topology& topology)
    : budget_(budget) {
  const std::size_t needed = needed_by_projects(config, topology);
  budget.claimed_ = needed;
  const std::size_t sockets = budget.open_sockets_;
  if (needed <= budget.reserved_ ||
      budget.open_at_start_ + needed + budget.needed_by_clients(sockets) <= budget.limit_)
    return;
  budget.claimed_ = 0;
  throw ProjectBusy(fmt::format("the limit of open files is {}, which is too low for this deploy beside {}",
                                with_thousands(budget.limit_), counted(sockets, "open connection")));
}

}  // namespace weir::server
