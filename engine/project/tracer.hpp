// Support for a sampling profiler: exposes the rank of the running operator to another thread.
#pragma once

#include <atomic>
#include <deque>

#include "operators/core/operator.hpp"

namespace weir {

class Tracer {
 public:
  static constexpr Rank kNone = ~Rank{0};

  Rank running() const { return running_.load(std::memory_order_relaxed); }

  /// Where pipelines store the rank.
  std::atomic<Rank>* place() { return &running_; }

  /// Intercepts the operator's rows and timers. Must be called before the operator is wired to its inputs.
  void trace(Operator& traced, Rank rank, Scheduler& scheduler);

 private:
  class Traced final : public RowReceiver, public Schedulable {
   public:
    Traced(Tracer& tracer, Rank rank, RowReceiver& receiver, Schedulable& schedulable)
        : tracer_(tracer), rank_(rank), receiver_(receiver), schedulable_(schedulable) {}

    void receive(const std::byte* row) override;
    void take_waiting_rows() override;
    void on_timer() override;
    void hold_back(std::size_t rows) override { schedulable_.hold_back(rows); }

   private:
    template <class Work>
    void run(const Work& work);

    Tracer& tracer_;
    Rank rank_;
    RowReceiver& receiver_;
    Schedulable& schedulable_;
  };

  std::atomic<Rank> running_ = kNone;
  std::deque<Traced> traced_;
};

}  // namespace weir
