// TICKS: publishes a row at the start of each period of the clock.
#include "functions/scalar/periods.hpp"
#include "operators/core/operator.hpp"

namespace weir {
namespace {

class Ticks final : public Operator {
 public:
  explicit Ticks(const OperatorSetup& setup)
      : Operator(setup), cadence_(node().as<plan::Ticks>()->cadence), row_(outlet().layout().size()) {
    set_timer(kNoTime + 1);
  }

  void receive(const std::byte* /*row*/) override {}

  void on_timer() override {
    const Nanos now = context().now;
    if (next_ == kNoTime) return schedule_from(now);
    outlet().layout()[0].place.store(row_.data(), now);
    outlet().publish_last(row_.data());
    schedule_from(now + 1);
  }

  std::uint64_t ticks_before(Nanos time) const override {
    if (next_ == kNoTime || next_ >= time) return 0;
    return low_half((Int128{time} - next_) / (cadence_.around(next_).end - next_));
  }

  void skip_to(Nanos time) override {
    if (next_ == kNoTime || next_ >= time) return;
    cancel_timers();
    schedule_from(time);
  }

  void on_end_of_input() override {
    has_ended_ = true;
    cancel_timers();
    if (next_ == context().now && next_ != kNoTime) set_timer(next_);
  }

  void save(const StateWriter& state) const override {
    state.add("next", {{"time", Type::Timestamp}}).add(next_);
  }

  void restore(const StateReader& state) override {
    const Nanos next = integer_at(state.rows("next").front(), 0);
    if (next == kNoTime) return;
    cancel_timers();
    schedule_from(next);
  }

 private:
  void schedule_from(Nanos time) {
    const auto [start, end] = cadence_.around(time);
    next_ = start == time ? time : as_timestamp(end).value_or(kEndOfTime);
    if (!has_ended_ && next_ != kEndOfTime) set_timer(next_);
  }

  Cadence cadence_;
  std::vector<std::byte> row_;
  /// The time of the next tick. It is kNoTime until the clock has started.
  Nanos next_ = kNoTime;
  bool has_ended_ = false;
};

}  // namespace

std::unique_ptr<Operator> make_ticks(const OperatorSetup& setup) { return std::make_unique<Ticks>(setup); }

}  // namespace weir
