#pragma once

#include <set>

#include "server/asset.hpp"
#include "server/catalog.hpp"
#include "server/http/exchange.hpp"
#include "server/settings.hpp"
#include "server/subscribers/broadcasters.hpp"

namespace weir::server {

class QueryThread;

constexpr std::string_view kDaemonIsStopping = "the daemon is stopping";

/// Counts one more of something while it lives.
class Counted {
 public:
  explicit Counted(std::atomic<std::size_t>& count) : count_(count) { ++count_; }
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;
  ~Counted() { --count_; }

 private:
  std::atomic<std::size_t>& count_;
};

/// What the routes share.
struct ServerContext {
  net::Executor executor;
  const ServerSettings& settings;
  Catalog& catalog;
  Log& log;
  /// For deploys and other bounded work that takes too long for the network's thread. Readers have their own.
  DriverPool& background;
  Broadcasters broadcasters;
  std::span<const Asset> assets;

  std::atomic<std::size_t> connections = 0;
  std::atomic<std::size_t> publishers = 0;
  std::atomic<std::size_t> subscribers = 0;
  std::atomic<std::size_t> queries = 0;
  std::set<QueryThread*> query_threads = {};
  std::uint64_t refused_connections = 0;
  bool is_stopping = false;

  Task<> in_threads(DriverPool& threads, std::function<void()> work) const;
  Task<> in_background(std::function<void()> work) const { return in_threads(background, std::move(work)); }
  // These throw an HttpError if the project is held up for longer than request_timeout.
  /// Runs `work` with the project to itself.
  Task<> in_project(Worker& worker, std::function<void()> work) const;
  /// Waits until the subscription is in force.
  Task<> await_start(Outbox& outbox) const;
};

}  // namespace weir::server
