#include "operators/over/frames.hpp"

#include "operators/core/row_queue.hpp"
#include "operators/over/queued_frame.hpp"
#include "operators/pipeline/pipeline.hpp"

namespace weir {

namespace {

class UnboundedFrame : public FrameState {
 public:
  explicit UnboundedFrame(const FrameSetup& setup)
      : FrameState(setup.table, setup.frame.keys,
                   keyed_aggregation(setup.frame.aggregates, lower::Lifetime::Growing), setup.context,
                   {.lifetime = setup.expiry, .timer = setup.timer}) {}

  Results emit_row(PipelineBuilder& pipeline, const RowKeyValues& key,
                   const lower::Aggregation::Arguments& arguments) override {
    return emit_add({pipeline.code(), states().emit_state(pipeline, key), {}}, arguments);
  }

 protected:
  // For LaggingFrame.
  static bool make_room(Nanos /*time*/) { return true; }
  static std::byte* append(std::byte* /*state*/, Nanos /*time*/) { return nullptr; }
  static ir::Address emit_newest(lower::Emitter& /*code*/, ir::Address /*state*/) { return {}; }
  void emit_fill(const lower::AccumulatorTarget& site, const lower::Aggregation::Arguments& arguments) const {
    emit_add(site, arguments);
  }
};

// Each new row drops the old ones of all keys, so the sweep matters only when no rows arrive. It stays
// scheduled for as long as the frame has a key.
class RangeFrame : public QueuedFrame {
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

 protected:
  // For LaggingFrame.
  /// Drops the rows that have left the frame, and returns whether a row of this time is in it.
  bool make_room(Nanos time) {
    const Nanos oldest = shifted(context().now, -preceding_);
    drop_before(oldest);
    return time >= oldest;
  }
  static ir::Address emit_newest(lower::Emitter& code, ir::Address state) {
    return {code.load(state + offsetof(lower::FrameChain, newest))};
  }

 private:
  void schedule_sweep() { sweep_.set(shifted(context().now, sweep_period_)); }

  Nanos preceding_;
  Nanos sweep_period_;
  LazyTimer sweep_;
};

// A RANGE frame that ends before the current row. A row waits in a queue until it is old enough to enter the
// Base. A key may so have no rows, but every argument of such a frame can be NULL, so its aggregates cope.
template <class Base>
class LaggingFrame final : public Base {
 public:
  explicit LaggingFrame(const FrameSetup& setup)
      : Base(setup),
        gap_(setup.frame.gap),
        layout_(concatenated(this->states().key_layout().schema(), this->aggregation().arguments().schema())),
        waiting_(layout_, setup.context.pool),
        row_(layout_.size()),
        key_(this->states().key_layout().words()) {
    const auto emit_columns = [&](lower::Emitter& code, std::span<const Column> columns) {
      std::vector<lower::Scalar> values;
      for (const Column& column : columns)
        values.push_back(code.load_column(code.fixed(row_.data()), column, nullable_if(!column.not_null)));
      return values;
    };
    const std::span columns(layout_.columns());
    lower::Emitter encoding;
    lower::KeyLayout::emit_store(
        encoding,
        this->states().key_layout().emit_encoding(
            encoding, emit_columns(encoding, columns.first(setup.frame.keys.size()))),
        encoding.fixed(key_.data()));
    encode_key_ = encoding.finish(setup.backend);
    lower::Emitter adding;
    this->emit_fill({adding, {ir::Program::kFirst}, {ir::Program::kSecond}},
                    emit_columns(adding, columns.subspan(setup.frame.keys.size())));
    add_ = adding.finish(setup.backend);
  }

  FrameState::Results emit_row(PipelineBuilder& pipeline, const RowKeyValues& key,
                               const lower::Aggregation::Arguments& arguments) override {
    lower::Emitter& code = pipeline.code();
    lower::RowWriter row(code, layout_, code.fixed(row_.data()));
    for (const lower::Scalar& value : concatenated(key.values, arguments)) row.write(value);
    code.call_out<advance>(code.pointer(this));
    const ir::Address state = this->states().emit_place(pipeline, key);
    const lower::AccumulatorTarget site{code, state, Base::emit_newest(code, state)};
    return [this, site](std::size_t index) { return this->aggregation().emit_result(site, index); };
  }

  void save(const StateWriter& state, const std::string& role) const override {
    Base::save(state, role);
    waiting_.save(state, role + ":waiting");
  }

  void restore(const StateReader& state, const std::string& role) override {
    Base::restore(state, role);
    waiting_.restore(state, role + ":waiting");
  }

 private:
  static void advance(LaggingFrame* self) {
    KernelContext& context = self->context();
    RowQueue& waiting = self->waiting_;
    waiting.push(context.now, self->row_.data());
    self->make_room(context.now);
    for (const Nanos newest = shifted(context.now, -self->gap_); waiting.front_time() <= newest;
         waiting.pop()) {
      if (!self->make_room(waiting.front_time())) continue;
      copy_words(self->row_.data(), waiting.front(), self->layout_.size());
      self->encode_key_.run(context);
      std::byte* const state = self->states().start(self->key_.data());
      rethrow_if_threw(self->add_.run_on(context, state, self->append(state, waiting.front_time())), context);
    }
  }

  Nanos gap_;
  /// The key's columns, and then the arguments.
  RowLayout layout_;
  RowQueue waiting_;
  /// The row that the kernels write or read.
  std::vector<std::byte> row_;
  std::vector<KeyWord> key_;
  lower::Kernel encode_key_;
  lower::Kernel add_;
};

}  // namespace

std::unique_ptr<FrameState> make_frame(const FrameSetup& setup) {
  using Extent = ast::Window::Extent;
  if (setup.frame.gap != 0 && setup.frame.extent == Extent::Range)
    return std::make_unique<LaggingFrame<RangeFrame>>(setup);
  if (setup.frame.gap != 0) return std::make_unique<LaggingFrame<UnboundedFrame>>(setup);
  if (setup.frame.extent == Extent::Range) return std::make_unique<RangeFrame>(setup);
  if (setup.frame.extent == Extent::Rows) return make_rows_frame(setup);
  return std::make_unique<UnboundedFrame>(setup);
}

}  // namespace weir
