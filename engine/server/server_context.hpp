// The state that all routes share, and their means of running work off the network thread.
#pragma once

#include <set>

#include "server/asset.hpp"
#include "server/catalog.hpp"
#include "server/http/exchange.hpp"
#include "server/settings.hpp"
#include "server/subscribers/broadcasters.hpp"
#include "server/thread_pool.hpp"

namespace weir::server {

class QueryThread;

constexpr std::string_view kDaemonIsStopping = "the daemon is stopping";

/// Increments a counter for as long as it exists.
class ScopedCount {
 public:
  ScopedCount(std::atomic<std::size_t>& count, Notifier& ends) : count_(count), ends_(ends) { ++count_; }
  ScopedCount(const ScopedCount&) = delete;
  ScopedCount& operator=(const ScopedCount&) = delete;
  ~ScopedCount() {
    --count_;
    ends_.notify();
  }

 private:
  std::atomic<std::size_t>& count_;
  Notifier& ends_;
};

/// Only the network thread may use the counters and flags that are not atomic.
struct ServerContext {
  net::IoExecutor executor;
  const ServerSettings& settings;
  Catalog& catalog;
  Log& log;
  /// The threads for deploys and other bounded work that is too slow for the network thread. Queries and
  /// other reads each have a QueryThread instead.
  ThreadPool& background;
  Broadcasters broadcasters;
  std::span<const Asset> assets;

  std::atomic<std::size_t> connections = 0;
  std::atomic<std::size_t> publishers = 0;
  std::atomic<std::size_t> subscribers = 0;
  std::atomic<std::size_t> queries = 0;
  /// Notified when a connection, a publisher, a subscriber or a query ends.
  Notifier ends = {};
  std::set<QueryThread*> query_threads = {};
  std::uint64_t refused_connections = 0;
  bool is_stopping = false;

  Task<> run_in_pool(ThreadPool& threads, std::function<void()> work) const;
  Task<> run_in_background(std::function<void()> work) const {
    return run_in_pool(background, std::move(work));
  }
  // `run_in_project` and `await_start` throw an HttpError if the project stays busy for longer than
  // request_timeout.
  /// Runs `work` between the project's input steps, with exclusive access to the project.
  Task<> run_in_project(Worker& worker, Worker::Command work) const;
  /// Waits until the outbox's subscription has started.
  Task<> await_start(Outbox& outbox) const;
};

}  // namespace weir::server
