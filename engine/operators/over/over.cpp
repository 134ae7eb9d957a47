// The operator for window functions: aggregates with an OVER clause.

#include "operators/over/frames.hpp"
#include "operators/pipeline/pipeline.hpp"

namespace weir {

namespace {

// Runs all the OVER clauses of one SELECT. A row enters every frame or none.
class Over final : public InlineOperator {
 public:
  explicit Over(const OperatorSetup& setup) : InlineOperator(setup) {
    for (const plan::Frame& frame : over().frames) {
      if (frame.extent == ast::Window::Extent::Range)
        sweep_period_ = std::max({sweep_period_, frame.preceding, kSecond});
    }
    for (const plan::Frame& frame : over().frames) {
      frames_.push_back(
          make_frame({frame, *setup.keys[frames_.size()], context(), setup.execution_context.backend,
                      frame.counts_ids ? std::nullopt : node().expiry, new_timer(), sweep_period_}));
      for (std::size_t i = 0; i < frame.aggregates.size(); ++i) results_.emplace_back(frames_.size() - 1, i);
    }
  }

  void emit_row(PipelineBuilder& pipeline, std::size_t /*port*/) override {
    const lower::Supplier columns = pipeline.columns();
    std::vector<FrameState::Results> results;
    const auto supply = [&](const plan::Expression& part) {
      if (part.kind != plan::Expression::Kind::Result) return columns(part);
      return results[results_[part.index].first](results_[part.index].second);
    };
    lower::Expressions values(pipeline.code(), supply, [&](std::size_t result) {
      return frames_[results_[result].first]->aggregation().has_cheap_result(results_[result].second);
    });
    pipeline.filter(values, over().filter);
    std::vector<RowKeyValues> keys;
    std::vector<lower::Aggregation::Arguments> arguments;
    for (std::size_t i = 0; i < frames_.size(); ++i) {
      keys.push_back(pipeline.key(values, over().frames[i].keys));
      arguments.push_back(frames_[i]->aggregation().emit_arguments(values));
    }
    if (sweep_period_ != 0) pipeline.require_time();
    for (std::size_t i = 0; i < frames_.size(); ++i)
      results.push_back(frames_[i]->emit_row(pipeline, keys[i], arguments[i]));
    pipeline.publish(pipeline.outputs(values, PipelineBuilder::Strings::InState));
  }

  void on_timer() override {
    for (const auto& frame : frames_) frame->on_timer();
  }

  void save(const StateWriter& state) const override {
    for (std::size_t i = 0; i < frames_.size(); ++i) frames_[i]->save(state, role_of_frame(i));
    for (std::size_t i = 0; i < frames_.size(); ++i)
      frames_[i]->states().save_stamps(state, role_of_frame(i) + ":idle");
  }

  void restore(const StateReader& state) override {
    for (std::size_t i = 0; i < frames_.size(); ++i) {
      frames_[i]->restore(state, role_of_frame(i));
      frames_[i]->states().restore_stamps(state, role_of_frame(i) + ":idle");
    }
  }

 private:
  const plan::Over& over() const { return *node().as<plan::Over>(); }

  std::vector<std::unique_ptr<FrameState>> frames_;
  /// For each Result, its frame and its index there.
  std::vector<std::pair<std::size_t, std::size_t>> results_;
  /// It is 0 if there is no RANGE frame.
  Nanos sweep_period_ = 0;
};

}  // namespace

std::unique_ptr<Operator> make_over(const OperatorSetup& setup) { return std::make_unique<Over>(setup); }

}  // namespace weir
