// A dedicated thread and Budget for one client's read work: a query, a read of a table, or a subscriber that
// catches up from the journal.
#pragma once

#include "base/memory/budget.hpp"
#include "server/server_context.hpp"

namespace weir::server {

/// With a thread of its own, such work never waits for other work, and never delays a deploy. A QueryThread
/// counts towards max_queries while it exists. Its budget is cancelled when the client disconnects or the
/// daemon stops. Only the network thread may use it.
class QueryThread {
 public:
  /// Throws an HttpError at max_queries, or if the daemon is stopping.
  QueryThread(const Exchange& exchange, ServerContext& context);
  QueryThread(const QueryThread&) = delete;
  QueryThread& operator=(const QueryThread&) = delete;
  /// Joins the thread, so the caller must first have ended any work that `start` began.
  ~QueryThread();

  std::shared_ptr<Budget> budget() const { return {shared_, &shared_->budget}; }

  /// Runs the work under the budget. Throws Interrupted if the budget is cancelled or exceeded, or an
  /// HttpError if the daemon is stopping.
  Task<> run(std::function<void()> work);
  /// Starts a live query's work, which must not throw. From then on the caller must detect a client that
  /// disconnects.
  void start(std::function<void()> work);
  bool is_live() const { return shared_->is_live; }
  /// Runs the work after all earlier work, even if the budget is spent. Use it to free a large state, which
  /// would stall the network thread.
  Task<> clean_up(std::function<void()> work) { return context_.run_in_pool(*thread_, std::move(work)); }

 private:
  struct Shared {
    explicit Shared(const net::IoExecutor& executor) : ended(executor) {}

    Budget budget;
    bool is_live = false;
    bool has_ended = false;
    /// Wakes `watch_client`, so that it does not outlive the QueryThread and keep the socket.
    net::Signal ended;
  };

  static Task<> watch_client(std::shared_ptr<net::Socket> socket, std::shared_ptr<Shared> shared);

  ServerContext& context_;
  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>(context_.executor);
  std::optional<ThreadPool> thread_;
};

}  // namespace weir::server
