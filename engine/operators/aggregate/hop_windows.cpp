// HOP slides one frame along, and reads it at the end of each window. So a row costs the same however many
// windows it is in.
#include "operators/aggregate/grouping.hpp"
#include "operators/aggregate/hop_frame.hpp"

namespace weir {
namespace {

class Hop final : public Grouping {
 public:
  explicit Hop(const OperatorSetup& setup)
      : Grouping(setup),
        steps_(group().window->cadence.periods),
        size_(group().window->length),
        frame_(setup, group()) {
    compile_closing(frame_.partitions());
  }

  void emit_row(PipelineBuilder& pipeline, std::size_t /*port*/) override {
    lower::Emitter& code = pipeline.code();
    const Prepared row = emit_preparation(pipeline, frame_.aggregation());
    emit_bounds_check(pipeline, size_, size_);
    const lower::OwnTime time = emit_placement(pipeline);
    const auto branch_if_closed = [&](ir::Label label) {
      code.branch_if(code.load(code.fixed(&start_)), ir::Condition::Equal, code.constant(kNoTime), label);
    };
    const ir::Label is_closed = code.label();
    branch_if_closed(is_closed);
    code.cold_block(is_closed, [&] {
      code.call_out<open_first_window>(code.pointer(this));
      branch_if_closed(pipeline.skip());
    });
    frame_.emit_row_at(pipeline, row.key, row.arguments, time.time);
  }

  void on_timer() override {
    frame_.for_each_key([&](const std::byte* state, const std::byte* newest) {
      close(frame_.partitions(), state, start_, newest);
    });
    start_ = shifted(start_, steps_.length);
    if (frame_.slide_to(start_)) return set_timer(next_rows_due());
    start_ = kNoTime;
  }

  void skip_to(Nanos time) override {
    if (next_rows_due() >= time) return;
    cancel_timers();
    start_ = low_half(first_start(time));
    if (frame_.slide_to(start_)) return set_timer(next_rows_due());
    start_ = kNoTime;
  }

  Nanos next_rows_due() const override { return start_ == kNoTime ? kEndOfTime : start_ + size_ - 1; }

  void save(const StateWriter& state) const override { frame_.save(state, "groups"); }

  void restore(const StateReader& state) override {
    frame_.restore(state, "groups");
    if (frame_.states().size() != 0) open_first_window(this);
  }

 private:
  /// The start of the first window that ends after `time`.
  Int128 first_start(Nanos time) const { return steps_.around(shifted(time, -size_)).end; }

  OpenWindows place_late_row(Nanos time, std::byte* /*state*/) override {
    const Int128 first_open = first_start(context().now);
    if (first_start(time) > time) return OpenWindows::InGap;
    if (first_open > time) return OpenWindows::None;
    frame_.note_late_row(time);
    return first_start(time) == first_open ? OpenWindows::All : OpenWindows::Some;
  }

  /// Does nothing if the clock is in a gap between two windows.
  static void open_first_window(Hop* hop) {
    const Nanos now = hop->context().now;
    const Int128 start = hop->first_start(now);
    if (start > now) return;
    hop->start_ = low_half(start);
    hop->set_timer(hop->next_rows_due());
  }

  Periods steps_;
  Nanos size_;
  HopFrame frame_;
  /// The start of the earliest open window, or kNoTime while there are no rows.
  Nanos start_ = kNoTime;
};

}  // namespace

std::unique_ptr<Operator> make_hop(const OperatorSetup& setup) { return std::make_unique<Hop>(setup); }

}  // namespace weir
