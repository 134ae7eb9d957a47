// GROUP BY with no window, and with a TUMBLE by time.
#include "operators/aggregate/grouping.hpp"

namespace weir {
namespace {

// GROUP BY with no window: each row updates its group, and publishes the group's new results.
class RunningGroup final : public Grouping {
 public:
  explicit RunningGroup(const OperatorSetup& setup)
      : Grouping(setup),
        groups_(*setup.keys.front(), group().keys,
                keyed_aggregation(group().aggregates, lower::Lifetime::Growing), context(),
                {.lifetime = node().expiry, .timer = new_timer()}) {}

  void emit_row(PipelineBuilder& pipeline, std::size_t /*port*/) override {
    lower::Emitter& code = pipeline.code();
    const lower::Aggregation& aggregation = groups_.aggregation();
    const Prepared row = emit_preparation(pipeline, aggregation);
    const lower::AccumulatorTarget site{code, groups_.states().emit_state(pipeline, row.key), {}};
    const lower::Aggregation::Emptiness emptiness = aggregation.emit_add(site, row.arguments);
    lower::Expressions values(code, [&](const plan::Expression& part) {
      return part.kind == plan::Expression::Kind::Result
                 ? aggregation.emit_result(site, part.index, emptiness)
                 : groups_.states().emit_key_column(code, row.key, part.index, site.state);
    });
    pipeline.publish(pipeline.outputs(values, PipelineBuilder::Strings::InState, row.key));
  }

  void on_timer() override { groups_.states().sweep_if_due(); }

  void save(const StateWriter& state) const override {
    groups_.save(state, "groups");
    groups_.states().save_stamps(state, "idle");
  }

  void restore(const StateReader& state) override {
    groups_.restore(state, "groups");
    groups_.states().restore_stamps(state, "idle");
  }

 private:
  KeyedAggregates groups_;
};

// TUMBLE by time. Only the window that the clock is in can be open.
class Tumble final : public Grouping {
 public:
  explicit Tumble(const OperatorSetup& setup)
      : Grouping(setup),
        groups_(*setup.keys.front(), group().keys,
                keyed_aggregation(group().aggregates, lower::Lifetime::Growing, lower::RowOrder::OwnTime),
                context(), {.keeps_order = true}) {
    compile_closing(groups_);
  }

  // While no window is open no key is present, so only a new key has to look.
  void emit_row(PipelineBuilder& pipeline, std::size_t /*port*/) override {
    lower::Emitter& code = pipeline.code();
    const Prepared row = emit_preparation(pipeline, groups_.aggregation());
    const lower::OwnTime time = emit_placement(pipeline);
    const ir::Address state = groups_.states().emit_state(pipeline, row.key, [&] {
      const ir::Label is_open = code.label();
      code.branch_if(code.load(code.fixed(&start_)), ir::Condition::NotEqual, code.constant(kNoTime),
                     is_open);
      pipeline.require_time();
      code.call_out<open_if_valid>(code.pointer(this));
      code.branch_if(code.load(code.fixed(&start_)), ir::Condition::Equal, code.constant(kNoTime),
                     code.failure(std::string(kWindowOutOfRange)));
      code.bind(is_open);
    });
    groups_.aggregation().emit_add({code, state, {}, time}, row.arguments);
  }

  void on_timer() override {
    groups_.states().for_each([&](const std::byte* state) { close(groups_, state, start_); });
    groups_.states().clear();
    start_ = kNoTime;
  }

  Nanos next_rows_due() const override { return start_ == kNoTime ? kEndOfTime : last_; }

  void save(const StateWriter& state) const override {
    groups_.save(state, "groups");
    StateRows windows = state.add("window", {{"start", Type::Timestamp}});
    if (start_ != kNoTime) windows.add(start_);
  }

  void restore(const StateReader& state) override {
    groups_.restore(state, "groups");
    for (const StateRow& window : state.rows("window")) open({integer_at(window, 0), present_window().end});
  }

 private:
  Periods::Span present_window() const { return group().window->cadence.around(context().now); }

  OpenWindows place_late_row(Nanos time, std::byte* /*state*/) override {
    return time >= (start_ != kNoTime ? start_ : present_window().start) ? OpenWindows::All
                                                                         : OpenWindows::None;
  }

  static void open_if_valid(Tumble* tumble) {
    if (const Periods::Span window = tumble->present_window();
        window.start > kNoTime && window.end < kEndOfTime)
      tumble->open(window);
  }

  void open(const Periods::Span& window) {
    start_ = low_half(window.start);
    last_ = low_half(window.end - 1);
    set_timer(last_);
  }

  KeyedAggregates groups_;
  Nanos start_ = kNoTime;
  Nanos last_ = kNoTime;
};

}  // namespace

std::unique_ptr<Operator> make_group(const OperatorSetup& setup) {
  using Kind = plan::GroupWindow::Kind;
  const std::optional<plan::GroupWindow>& window = setup.node.as<plan::Group>()->window;
  if (!window) return std::make_unique<RunningGroup>(setup);
  if (window->is_by_completion()) return make_buckets(setup);
  if (window->kind == Kind::Tumble) return std::make_unique<Tumble>(setup);
  return window->kind == Kind::Hop ? make_hop(setup) : make_keyed_windows(setup);
}

}  // namespace weir
