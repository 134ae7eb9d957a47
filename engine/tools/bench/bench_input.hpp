// The input rows of one project, loaded into memory so that a benchmark can run them many times.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "base/null_log.hpp"
#include "journal/events.hpp"
#include "project/executor.hpp"
#include "runtime/admission/input_route.hpp"
#include "runtime/endpoints/endpoints.hpp"

namespace weir::tools {

class BenchInput {
 public:
  /// Adds the rows of one channel. `routes` is indexed by the binding number of each row.
  void add(const std::vector<InputRoute>& routes, std::vector<std::unique_ptr<Batch>> batches);
  /// Merges the channels by time, into the order in which the rows run. Call it after the last `add`.
  void merge();
  std::size_t size() const { return rows_.size(); }

  /// One run of the rows through a new executor, which uses no external store and logs nothing.
  class BenchRun {
   public:
    BenchRun(const BenchInput& bench_input, const CompiledProject& project, Tracer* tracer = nullptr);

    Executor& executor() { return executor_; }
    void run(std::size_t row) {
      const journal::RowEvent& event = bench_input_.rows_[row];
      admissions_[event.source_number].run(executor_, {&event.row, 1}, event.delivery, ack_);
    }
    void run_all();

   private:
    const BenchInput& bench_input_;
    NullLog log_;
    Executor executor_;
    std::deque<Admission> admissions_;
    PublishAck ack_;
  };

 private:
  std::vector<InputRoute> routes_;
  std::vector<std::vector<journal::RowEvent>> unmerged_;
  std::vector<std::unique_ptr<Batch>> batches_;
  std::vector<journal::RowEvent> rows_;
};

/// Returns the input of each project, indexed by ProjectId. It reads up to `max_rows` from each source, and
/// runs each publisher once to get the rows of its subscribers.
std::vector<BenchInput> bench_inputs_of(const Topology& topology, Endpoints& endpoints, std::size_t max_rows,
                                        Log& log);

}  // namespace weir::tools
