#include "runtime/endpoints/pacing.hpp"

#include <chrono>
#include <mutex>
#include <thread>

#include "runtime/channel/batch_state.hpp"
#include "runtime/channel/channel.hpp"
#include "runtime/channel/entry_copy.hpp"
#include "runtime/endpoints/source_decorator.hpp"

namespace weir {
namespace {

using Clock = std::chrono::steady_clock;

// Bounds how long a waiting source blocks its thread, and so how far a project's clock can lag.
constexpr std::chrono::milliseconds kMaxSleep{10};

/// The playback clock, which all paced sources share.
class Pace {
 public:
  explicit Pace(double speed) : speed_(speed) {}

  void expect_source() { ++pending_sources_; }
  /// Each source calls this once, with kEndOfTime if it has no timed row.
  void report_first_time(Nanos time) {
    const std::scoped_lock lock(mutex_);
    first_time_ = std::min(first_time_, time);
    if (--pending_sources_ == 0) start_ = Clock::now();
  }

  /// Returns kNoTime until every source has reported its first time.
  Nanos now() const {
    const std::scoped_lock lock(mutex_);
    if (pending_sources_ != 0) return kNoTime;
    const double passed = std::chrono::duration<double, std::nano>(Clock::now() - start_).count() * speed_;
    return passed >= static_cast<double>(kEndOfTime) ? kEndOfTime
                                                     : shifted(first_time_, static_cast<Nanos>(passed));
  }

  void sleep_towards(Nanos time) const {
    const std::chrono::duration<double, std::nano> left(
        (static_cast<double>(time) - static_cast<double>(now())) / speed_);
    std::this_thread::sleep_for(std::min<decltype(left + kMaxSleep)>(left, kMaxSleep));
  }

 private:
  double speed_;
  mutable std::mutex mutex_;
  std::size_t pending_sources_ = 0;
  Nanos first_time_ = kEndOfTime;
  Clock::time_point start_;
};

class PacedSource final : public SourceDecorator {
 public:
  PacedSource(std::shared_ptr<Source> source, RowBatch rows, std::shared_ptr<Pace> pace)
      : SourceDecorator(std::move(source)), rows_ahead_(std::move(rows)), pace_(std::move(pace)) {
    pace_->expect_source();
  }

  bool read(RowBatch& rows) override {
    Batch& batch = batch_of(rows);
    if (next_ == ahead_.entries().size() && has_more_) read_ahead();
    const Nanos now = pace_->now();
    for (; next_ < ahead_.entries().size() && !batch.is_full(); ++next_) {
      const Batch::Entry& entry = ahead_.entries()[next_];
      if (entry.time > now) {
        BatchState::of(rows).watermark = now;
        if (batch.entries().empty()) pace_->sleep_towards(entry.time);
        return true;
      }
      add_copy(entry, *BatchState::of(rows).layout, batch);
    }
    if (has_more_ || next_ < ahead_.entries().size()) return true;
    if (failure_) {
      has_more_ = true;
      std::rethrow_exception(std::exchange(failure_, nullptr));
    }
    return false;
  }

 private:
  void read_ahead() {
    ahead_.clear();
    next_ = 0;
    try {
      has_more_ = inner().read(point(rows_ahead_, ahead_));
    } catch (...) {
      has_more_ = false;
      failure_ = std::current_exception();
    }
    const auto timed =
        std::ranges::find_if(ahead_.entries(), [](const auto& entry) { return entry.time != kNoTime; });
    const bool has_time = timed != ahead_.entries().end();
    if ((has_time || !has_more_) && !std::exchange(has_reported_, true))
      pace_->report_first_time(has_time ? timed->time : kEndOfTime);
  }

  RowBatch rows_ahead_;
  std::shared_ptr<Pace> pace_;
  Batch ahead_{ChannelSize{}.batch_rows};
  std::size_t next_ = 0;
  bool has_more_ = true;
  bool has_reported_ = false;
  std::exception_ptr failure_;
};

}  // namespace

void pace_sources(Endpoints& endpoints, const Topology& topology, double speed) {
  const auto pace = std::make_shared<Pace>(speed);
  for (Endpoints::In& in : endpoints.sources) {
    const plan::Plan& plan = topology.plan(in.project);
    if (plan.inputs[in.input].time_column && !in.source->is_live())
      in.source = std::make_shared<PacedSource>(in.source, rows_for(in, plan), pace);
  }
}

}  // namespace weir
