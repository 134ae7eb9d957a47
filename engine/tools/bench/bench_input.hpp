#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "project/executor.hpp"
#include "runtime/admission/input_channel.hpp"
#include "runtime/endpoints/endpoints.hpp"

namespace weir::tools {

/// The inputs of one project, in memory and in the order in which they run.
class Rehearsal {
 public:
  /// The rows of one channel, by its bindings.
  void add(const std::vector<Inflow>& inflows, std::vector<std::unique_ptr<Batch>> batches);
  /// After the last.
  void merge();
  std::size_t size() const { return rows_.size(); }

  /// A new machine, which touches no store and logs nothing.
  class Performance {
   public:
    Performance(const Rehearsal& rehearsal, const CompiledProject& project, Tracer* tracer = nullptr);

    Machine& machine() { return machine_; }
    void run(std::size_t row) {
      const journal::RowEvent& event = rehearsal_.rows_[row];
      gateways_[event.way].run(machine_, event, receipt_);
    }
    void run_all();

   private:
    class Silence final : public Log {
      void write(Level /*level*/, std::string_view /*message*/) override {}
    };

    const Rehearsal& rehearsal_;
    Silence log_;
    Machine machine_;
    std::deque<Gateway> gateways_;
    Receipt receipt_;
  };

 private:
  std::vector<Inflow> inflows_;
  std::vector<std::vector<journal::RowEvent>> unmerged_;
  std::vector<std::unique_ptr<Batch>> batches_;
  std::vector<journal::RowEvent> rows_;
};

/// By project. It reads up to `most_rows` of each source, and runs each publisher once for its subscribers.
std::vector<Rehearsal> rehearsals_of(const Topology& topology, Endpoints& endpoints, std::size_t most_rows);

}  // namespace weir::tools
