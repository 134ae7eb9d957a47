// What answers each route. They run on the network's thread, and throw an HttpError to refuse.
#pragma once

#include "server/catalog.hpp"
#include "server/exchange.hpp"
#include "server/taps.hpp"

namespace weir::server {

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
struct Site {
  net::Executor executor;
  const ServerSettings& settings;
  Catalog& catalog;
  Log& log;
  /// For what takes too long for the network's thread.
  PumpThreads& background;
  Taps taps;

  std::atomic<std::size_t> connections = 0;
  std::atomic<std::size_t> publishers = 0;
  std::atomic<std::size_t> subscribers = 0;
  std::atomic<std::size_t> queries = 0;
  std::uint64_t refused_connections = 0;
  bool is_stopping = false;

  Task<> in_background(std::function<void()> work) {
    return net::await_elsewhere([this](std::function<void()> step) { background.post(std::move(step)); },
                                std::move(work));
  }
  // These throw an HttpError if the project is held up for longer than request_timeout.
  /// Runs `work` with the project to itself.
  Task<> in_project(Worker& worker, std::function<void()> work) const;
  /// Waits until the subscription is in force.
  Task<> await_start(Outbox& outbox) const;
  /// Throws an HttpError at max_queries.
  void check_room_for_query() const;
};

/// The project that a path names in its third part, and what it names inside that in the rest.
struct Named {
  std::shared_ptr<Worker> worker;
  std::shared_ptr<const plan::TimeFacts> times;
  std::string path;

  /// Throws an HttpError if there is no such project, or it has failed.
  static Named by(const Exchange& exchange, const Site& site);
  plan::StreamId stream() const;
};

/// Checks who asks, and hands the request to its route.
Task<> route(Exchange& exchange, Site& site);

Task<> post_rows(Exchange& exchange, Site& site);
/// Takes a binding's rows from another daemon.
Task<> accept_publisher(Exchange& exchange, Site& site);
Task<> get_stream(Exchange& exchange, Site& site);
Task<> get_table(Exchange& exchange, Site& site);
Task<> post_query(Exchange& exchange, Site& site);
Task<> get_projects(Exchange& exchange, Site& site);
Task<> put_project(Exchange& exchange, Site& site);
Task<> delete_project(Exchange& exchange, Site& site);
Task<> get_metrics(Exchange& exchange, Site& site);
Task<> get_health(Exchange& exchange, Site& site);

/// Of each project. One that is stuck in an input gives its last.
Task<std::vector<ProjectStats>> stats_of(const Catalog::View& view, const net::Executor& executor);

}  // namespace weir::server
