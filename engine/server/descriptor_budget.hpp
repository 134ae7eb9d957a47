#pragma once

#include <atomic>

#include "base/log.hpp"
#include "runtime/config/topology.hpp"
#include "server/settings.hpp"

namespace weir::server {

/// Shares the process's file descriptors (RLIMIT_NOFILE) between the projects and the clients. The projects
/// come first, as one whose journal cannot open a file stops for good. Any thread may use it.
class DescriptorBudget {
 public:
  /// How many clients fit.
  struct Ceiling {
    std::size_t connections;
    /// The clients past `connections` that can be told why they are refused. Any more are just closed.
    std::size_t refusals;
  };

  /// Takes the descriptors that are open now as spent.
  DescriptorBudget(const ServerSettings& settings, Log& log);

  /// Sets aside what these projects and their connectors may open, in place of the earlier reserve. Warns if
  /// that lowers max_connections.
  void reserve_for(const Config& config, const Topology& topology);

  /// Holds the reserve of a deploy, from when it is compiled until it is in force or has failed.
  class Claim {
   public:
    /// Throws an HttpError if the clients that are connected leave too few descriptors.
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
  /// What that many connections may hold, with the files that they read.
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
