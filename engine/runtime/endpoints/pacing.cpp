#include "runtime/endpoints/pacing.hpp"

#include <chrono>
#include <mutex>
#include <thread>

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
  PacedSource(std::unique_ptr<Source> source, RowLayout layout, std::shared_ptr<Pace> pace)
      : SourceDecorator(std::move(source)), layout_(std::move(layout)), pace_(std::move(pace)) {
    pace_->expect_source();
  }

  Nanos watermark() const override { return watermark_; }

  bool read(Batch& batch) override {
    if (next_ == ahead_.entries().size() && has_more_) read_ahead();
    const Nanos now = pace_->now();
    for (; next_ < ahead_.entries().size() && !batch.is_full(); ++next_) {
      const Batch::Entry& entry = ahead_.entries()[next_];
      if (entry.time > now) {
        watermark_ = now;
        if (batch.entries().empty()) pace_->sleep_towards(entry.time);
        return true;
      }
      add_copy(entry, layout_, batch);
    }
    if (has_more_ || next_ < ahead_.entries().size()) return true;
    if (failure_) std::rethrow_exception(failure_);
    return false;
  }

 private:
  void read_ahead() {
    ahead_.clear();
    next_ = 0;
    try {
      has_more_ = inner().read(ahead_);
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

  RowLayout layout_;
  std::shared_ptr<Pace> pace_;
  Batch ahead_{ChannelSize{}.batch_rows};
  std::size_t next_ = 0;
  bool has_more_ = true;
  bool has_reported_ = false;
  std::exception_ptr failure_;
  Nanos watermark_ = kNoTime;
};

}  // namespace

void pace_sources(Endpoints& endpoints, const Topology& topology, double speed) {
  const auto pace = std::make_shared<Pace>(speed);
  for (auto& [project, input, source, mark_prefix] : endpoints.sources) {
    const plan::Plan& plan = topology.plan(project);
    if (plan.inputs[input].time_column && !source->is_live())
      source = std::make_unique<PacedSource>(std::move(source), input_layout(plan, input), pace);
  }
}

}  // namespace weir
