// An ad-hoc query over a running project, from compiling it to its end.
#pragma once

#include <atomic>

#include "plan/ad_hoc_query.hpp"
#include "plan/passes/time_check.hpp"
#include "runtime/worker/worker_loop.hpp"
#include "server/query/row_set.hpp"
#include "server/settings.hpp"

namespace weir::server {

/// The query runs as a project of its own, with copies of the tables that it reads. A live query receives its
/// rows through a channel that breaks off when it is too full, so it puts no backpressure on the running
/// project. The query is compiled and run under its Budget, on which it sets max_query_memory.
class RunningQuery : private RowReceiver {
 public:
  /// Compiles the query, or throws a diagnostic. `source` is the worker of the running project.
  RunningQuery(std::string sql, std::shared_ptr<Worker> source, const CompiledProject& running,
               const plan::TimeFacts& times, const Registry& registry, const ServerSettings& settings,
               std::shared_ptr<Budget> budget, Log& log);
  RunningQuery(const RunningQuery&) = delete;
  RunningQuery& operator=(const RunningQuery&) = delete;

  bool is_live() const { return is_live_; }
  /// Whether a live query has given all the rows of its LIMIT. It then ends by itself.
  bool is_complete() const { return rows_left_ == 0; }
  const std::shared_ptr<Worker>& worker() const { return worker_; }
  const std::shared_ptr<const plan::Plan>& plan() const { return plan_; }
  plan::StreamId result() const { return result_; }

  /// Copies the tables and, for a live query, subscribes to all later rows and changes. Returns false if a
  /// deploy has changed the project's code.
  bool attach(RunningProject& source);
  /// Runs a one-shot query after `attach`, and returns all its rows. Throws a diagnostic if a row fails.
  std::unique_ptr<RowSet> run_once();
  /// Loads the copied rows into the query's own tables. For a live query, call this after `attach`.
  void load_tables();
  /// Runs a live query after `load_tables`. Returns when the query has ended, and its subscriber is told why.
  void run_live();
  /// Ends the query, even in the middle of a row. Any thread may call this, and one must before the query is
  /// destroyed.
  void stop();

 private:
  /// Counts a row of the result towards the LIMIT.
  void receive(const std::byte* row) override;

  std::shared_ptr<Worker> source_;
  std::shared_ptr<const plan::Plan> running_;
  std::shared_ptr<const plan::Plan> plan_;
  std::size_t max_backlog_;
  std::shared_ptr<Budget> budget_;
  std::vector<plan::AdHocQuery::CopiedStream> streams_;
  std::vector<plan::AdHocQuery::CopiedTable> tables_;
  plan::StreamId result_;
  /// The project's clock when its tables were copied.
  Nanos first_time_ = kNoTime;
  bool is_live_;
  /// It is negative if there is no LIMIT.
  std::atomic<std::int64_t> rows_left_;
  std::deque<RowSet> copies_;
  std::shared_ptr<Worker> worker_;
  std::shared_ptr<Channel> channel_;
};

}  // namespace weir::server
