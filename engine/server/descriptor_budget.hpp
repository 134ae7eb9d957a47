// Divides the process's file descriptors (RLIMIT_NOFILE) between the projects and the clients.
#pragma once

#include <atomic>

#include "base/log.hpp"
#include "runtime/config/topology.hpp"
#include "server/settings.hpp"

namespace weir::server {

/// Projects have priority over clients, because a project whose journal cannot open a file stops for good.
/// Any thread may use the budget.
class DescriptorBudget {
 public:
  /// How many client connections the descriptors allow.
  struct Ceiling {
    std::size_t connections;
    /// How many clients beyond `connections` can be sent an error that says why they are refused. Any further
    /// connection is just closed.
    std::size_t refusals;
  };

  /// The descriptors that are already open count as used for good.
  DescriptorBudget(const ServerSettings& settings, Log& log);

  /// Reserves the descriptors that these projects and their connectors may open, replacing the earlier
  /// reservation. Logs a warning, once, if that lowers max_connections.
  void reserve_for(const Config& config, const Topology& topology);

  /// Reserves the descriptors of a deploy, from when it is compiled until it has taken effect or failed.
  class Claim {
   public:
    /// Throws ProjectBusy if the clients that are connected leave too few descriptors.
    Claim(DescriptorBudget& budget, const Config& config, const Topology& topology);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim() { budget_.claimed_ = 0; }

   private:
    DescriptorBudget& budget_;
  };

  Ceiling ceiling() const;
  void set_open_sockets(std::size_t count) { open_sockets_ = count; }

 private:
  /// Returns the descriptors that this many connections may hold, including the journal files that they read.
  std::size_t needed_by_clients(std::size_t connections) const;

  const std::size_t max_connections_;
  const std::size_t max_queries_;
  Log& log_;
  const std::size_t limit_;
  const std::size_t open_at_start_;
  std::atomic<std::size_t> reserved_ = 0;
  std::atomic<std::size_t> claimed_ = 0;
  std::atomic<std::size_t> open_sockets_ = 0;
  std::atomic<bool> has_warned_ = false;
};

}  // namespace weir::server
