#pragma once

#include "base/memory/budget.hpp"
#include "server/server_context.hpp"

namespace weir::server {

/// The thread and the Budget of one reader's work: a query, a read of a table, or a subscriber's catching up.
/// With a thread of its own, such work never waits for other work, and never holds up a deploy.
///
/// It counts towards max_queries while it lives. Its budget is cancelled when the client leaves or the daemon
/// stops. Only the network's thread may use it.
class QueryThread {
 public:
  /// Throws an HttpError at max_queries, or if the daemon is stopping.
  QueryThread(const Exchange& exchange, ServerContext& context);
  QueryThread(const QueryThread&) = delete;
  QueryThread& operator=(const QueryThread&) = delete;
  /// Waits for the thread, so work that `start` has begun must have been ended.
  ~QueryThread();

  std::shared_ptr<Budget> budget() const { return {shared_, &shared_->budget}; }

  /// Runs the work under the budget. Throws Interrupted if that is spent, or an HttpError if the daemon
  /// stops.
  Task<> run(std::function<void()> work);
  /// Begins a live query's work, which must not throw. From then on the caller watches the client.
  void start(std::function<void()> work);
  bool is_live() const { return shared_->is_live; }
  /// Runs the work after any other, even if the budget is spent. It is for freeing a large state, which would
  /// hold up the network's thread.
  Task<> clean_up(std::function<void()> work) { return site_.in_threads(*thread_, std::move(work)); }

 private:
  struct Shared {
    Budget budget;
    bool is_live = false;
  };

  static Task<> watch_client(std::shared_ptr<net::Socket> socket, std::weak_ptr<Shared> watched);

  ServerContext& site_;
  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
  std::optional<DriverPool> thread_;
};

}  // namespace weir::server
