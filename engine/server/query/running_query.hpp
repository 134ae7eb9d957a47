#pragma once

#include "plan/ad_hoc_query.hpp"
#include "plan/passes/time_check.hpp"
#include "runtime/worker/worker_thread.hpp"
#include "server/query/row_set.hpp"
#include "server/settings.hpp"

namespace weir::server {

/// An ad-hoc query: a project of its own, which has copies of the tables that it reads. A live one is fed
/// through a channel that breaks off rather than hold the running project back.
///
/// It is compiled and run under its Budget, on which it sets max_query_memory.
class RunningQuery {
 public:
  /// Compiles it, or throws a diagnostic.
  RunningQuery(std::string sql, std::shared_ptr<Worker> source, const CompiledProject& running,
               const plan::TimeFacts& times, const Registry& registry, const ServerSettings& settings,
               std::shared_ptr<Budget> budget, Log& log);
  RunningQuery(const RunningQuery&) = delete;
  RunningQuery& operator=(const RunningQuery&) = delete;

  bool is_live() const { return is_live_; }
  const std::shared_ptr<Worker>& worker() const { return worker_; }
  plan::StreamId result() const { return result_; }

  /// With the running project to itself: copies the tables, and has all that follows sent on. Gives false if
  /// its code has changed since.
  bool attach();
  /// Then either of these. The first gives all the rows, and throws a diagnostic for a row that fails.
  std::unique_ptr<RowSet> run_once();
  void load_tables();
  /// After `load_tables`. Returns when the query has ended, and its subscriber is told why.
  void run_live();
  /// Any thread may end the query so, even within a row. It must come before the query is destroyed.
  void stop();

 private:
  std::shared_ptr<Worker> source_;
  std::shared_ptr<const plan::Plan> running_;
  std::size_t max_backlog_;
  std::shared_ptr<Budget> budget_;
  std::vector<plan::AdHocQuery::CopiedStream> streams_;
  std::vector<plan::AdHocQuery::CopiedTable> tables_;
  plan::StreamId result_;
  /// The project's clock when its tables were copied.
  Nanos first_time_ = kNoTime;
  bool is_live_;
  std::deque<RowSet> copies_;
  std::shared_ptr<Worker> worker_;
  std::shared_ptr<Channel> channel_;
};

}  // namespace weir::server
