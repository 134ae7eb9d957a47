#include "operators/over/frames.hpp"

#include "operators/over/queued_frame.hpp"

namespace weir {

namespace {

class UnboundedFrame final : public FrameState {
 public:
  explicit UnboundedFrame(const FrameSetup& setup)
      : FrameState(setup.table, setup.frame.keys,
                   keyed_aggregation(setup.frame.aggregates, lower::Lifetime::Growing), setup.context,
                   {.lifetime = setup.expiry, .timer = setup.timer}) {}

  Results emit_row(PipelineBuilder& pipeline, const RowKeyValues& key,
                   const lower::Aggregation::Arguments& arguments) override {
    return emit_add({pipeline.code(), states().emit_state(pipeline, key), {}}, arguments);
  }
};

// Each new row drops the old ones of all keys, so the sweep matters only when no rows arrive. It stays
// scheduled for as long as the frame has a key.
class RangeFrame final : public QueuedFrame {
 public:
  explicit RangeFrame(const FrameSetup& setup)
      : QueuedFrame(setup.table, setup.frame.keys, setup.frame.aggregates, setup.context, setup.backend,
                    [this](std::byte*) { schedule_sweep(); }),
        preceding_(setup.frame.preceding),
        sweep_period_(setup.sweep_period),
        sweep_(setup.timer) {}

  Results emit_row(PipelineBuilder& pipeline, const RowKeyValues& key,
                   const lower::Aggregation::Arguments& arguments) override {
    lower::Emitter& code = pipeline.code();
    emit_drop_before(code, pipeline.time_before(preceding_, kNoTime));
    const ir::Address state = states().emit_state(pipeline, key);
    return emit_fill({code, state, emit_enqueue(code, state, code.now())}, arguments);
  }

  void on_timer() override {
    if (sweep_.fire_if_due(context().now) && drop_before(shifted(context().now, -preceding_)))
      schedule_sweep();
    states().collect();
  }

 private:
  void schedule_sweep() { sweep_.set(shifted(context().now, sweep_period_)); }

  Nanos preceding_;
  Nanos sweep_period_;
  LazyTimer sweep_;
};

}  // namespace

std::unique_ptr<FrameState> make_frame(const FrameSetup& setup) {
  using Extent = ast::Window::Extent;
  if (setup.frame.extent == Extent::Range) return std::make_unique<RangeFrame>(setup);
  if (setup.frame.extent == Extent::Rows) return make_rows_frame(setup);
  return std::make_unique<UnboundedFrame>(setup);
}

}  // namespace weir
