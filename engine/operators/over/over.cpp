// The operator for window functions: aggregates with an OVER clause.

#include <map>

#include "operators/over/frames.hpp"
#include "operators/over/held_rows.hpp"
#include "operators/pipeline/pipeline.hpp"

namespace weir {

namespace {

// Runs all the OVER clauses of one SELECT. A row enters every frame or none.
class Over : public InlineOperator {
 public:
  explicit Over(const OperatorSetup& setup) : InlineOperator(setup) {
    Nanos sweep_period = kSecond;
    for (const plan::Frame& frame : over().frames) {
      const bool is_range = frame.extent == ast::Window::Extent::Range;
      if (is_range) sweep_period = std::max(sweep_period, frame.preceding);
      needs_time_ |= is_range || frame.gap != 0;
      max_depth_ = std::max(max_depth_, frame.depth);
    }
    for (std::size_t i = 0; i < over().frames.size(); ++i) {
      const plan::Frame& frame = over().frames[i];
      if (frame.waits()) continue;
      frames_[i] = make_frame({frame, *setup.keys[i], context(), setup.execution_context.backend,
                               frame.counts_ids ? std::nullopt : node().expiry, new_timer(), sweep_period});
    }
  }

  // The arguments of a frame with a depth cannot fail, as they only pick among the results of lag.
  void emit_row(PipelineBuilder& pipeline, std::size_t /*port*/) override {
    const lower::Supplier columns = pipeline.columns();
    std::map<std::size_t, FrameState::Results> results;
    const auto supply = [&](const plan::Expression& part) {
      if (part.kind != plan::Expression::Kind::Result) return columns(part);
      const auto [frame, aggregate] = over().results[part.index];
      return results.at(frame)(aggregate);
    };
    lower::Expressions values(pipeline.code(), supply, [&](std::size_t result) {
      const auto [frame, aggregate] = over().results[result];
      return frames_.at(frame)->aggregation().has_cheap_result(aggregate);
    });
    pipeline.filter(values, over().filter);
    std::map<std::size_t, RowKeyValues> keys;
    std::map<std::size_t, lower::Aggregation::Arguments> arguments;
    for (const auto& [i, frame] : frames_) {
      keys[i] = pipeline.key(values, over().frames[i].keys);
      if (over().frames[i].depth == 0) arguments[i] = frame->aggregation().emit_arguments(values);
    }
    if (needs_time_) pipeline.require_time();
    emit_admission(pipeline, values);
    for (std::size_t depth = 0; depth <= max_depth_; ++depth) {
      for (const auto& [i, frame] : frames_) {
        if (over().frames[i].depth != depth) continue;
        if (depth != 0) arguments[i] = frame->aggregation().emit_arguments(values);
        results[i] = frame->emit_row(pipeline, keys[i], arguments[i]);
      }
    }
    emit_results(pipeline, values);
  }

  void on_timer() override {
    for (const auto& [i, frame] : frames_) frame->on_timer();
  }

  void save(const StateWriter& state) const override {
    for (const auto& [i, frame] : frames_) frame->save(state, role_of_frame(i));
    for (const auto& [i, frame] : frames_) frame->states().save_stamps(state, role_of_frame(i) + ":idle");
  }

  void restore(const StateReader& state) override {
    for (const auto& [i, frame] : frames_) {
      frame->restore(state, role_of_frame(i));
      frame->states().restore_stamps(state, role_of_frame(i) + ":idle");
    }
  }

 protected:
  const plan::Over& over() const { return *node().as<plan::Over>(); }

  /// Emits the last code that may refuse the row, before any frame has it.
  virtual void emit_admission(PipelineBuilder& /*pipeline*/, lower::Expressions& /*values*/) {}
  virtual void emit_results(PipelineBuilder& pipeline, lower::Expressions& values) {
    pipeline.publish(pipeline.outputs(values, PipelineBuilder::Strings::InState));
  }

 private:
  /// The frames that do not wait, by their indexes.
  std::map<std::size_t, std::unique_ptr<FrameState>> frames_;
  bool needs_time_ = false;
  std::size_t max_depth_ = 0;
};

// An Over with a cross-section or a lead. It holds each row, with the results of the other frames, until
// those frames have settled it.
class WaitingOver final : public Over {
 public:
  explicit WaitingOver(const OperatorSetup& setup)
      : Over(setup), rows_(node(), context().pool), arrived_(rows_.layout().size()) {
    for (std::size_t i = 0; i < over().frames.size(); ++i) {
      const plan::Frame& frame = over().frames[i];
      if (!frame.waits()) continue;
      const WaitingFrameSetup own{*this, frame, i, rows_, *setup.keys[i]};
      waiting_[i] = frame.cross_section ? make_cross_section(own) : make_lead_frame(own);
    }
    lower::Emitter code;
    lower::Expressions values(code, [&](const plan::Expression& leaf) {
      return rows_.emit_leaf(code, {ir::Program::kFirst}, leaf);
    });
    emit_output(values);
    output_ = compile(code);
  }

  Outlet* inline_outlet(std::size_t /*port*/) override { return nullptr; }

  void on_end_of_input() override { ask_for_last_turn(); }

  void on_timer() override {
    Over::on_timer();
    for (const auto& [i, frame] : waiting_) frame->on_timer(/*is_last_turn=*/false);
    if (is_last_turn(frames_due())) {
      for (const auto& [i, frame] : waiting_) frame->on_timer(/*is_last_turn=*/true);
    }
    publish_settled();
  }

  Nanos next_rows_due() const override { return std::min(frames_due(), last_turn_due()); }

  void save(const StateWriter& state) const override {
    Over::save(state);
    rows_.save(state);
    for (const auto& [i, frame] : waiting_) frame->save(state, role_of_frame(i));
  }

  void restore(const StateReader& state) override {
    Over::restore(state);
    const std::vector<std::byte*> held = rows_.restore(state);
    for (const auto& [i, frame] : waiting_) {
      std::vector<std::byte*> own;
      std::ranges::copy_if(held, std::back_inserter(own), [this, index = i](const std::byte* row) {
        return rows_.status(index, row) == HeldRows::Status::Waiting;
      });
      frame->restore(state, role_of_frame(i), own);
    }
  }

 private:
  void emit_admission(PipelineBuilder& pipeline, lower::Expressions& values) override {
    for (const plan::Expr& value : rows_.values()) {
      if (!value->contains(plan::Expression::Kind::Result)) values.value_of(value);
    }
    for (const auto& [i, frame] : waiting_) frame->emit_admission(pipeline, values);
  }

  void emit_results(PipelineBuilder& pipeline, lower::Expressions& values) override {
    lower::Emitter& code = pipeline.code();
    values.write_row(rows_.values(), rows_.layout(), code.fixed(arrived_.data()));
    pipeline.call_publisher([&] { code.call_out<hold>(code.pointer(this)); });
  }

  static void hold(WaitingOver* self) {
    std::byte* const row = self->rows_.add(self->arrived_.data());
    for (const auto& [i, frame] : self->waiting_) frame->add(row);
    self->publish_settled();
  }

  void publish_settled() {
    rows_.release_settled([this](const std::byte* row) {
      const Arena::Scope scratch = scratch_of_row();
      const lower::Status status = output_.run_on(context(), row, nullptr);
      status == lower::Status::Done ? publish_output() : drop(status, output_, rows_.layout(), row);
    });
  }

  Nanos frames_due() const {
    Nanos earliest = kEndOfTime;
    for (const auto& [i, frame] : waiting_) earliest = std::min(earliest, frame->next_due());
    return earliest;
  }

  HeldRows rows_;
  /// The values of the row that is arriving.
  std::vector<std::byte> arrived_;
  std::map<std::size_t, std::unique_ptr<WaitingFrame>> waiting_;
  lower::Kernel output_;
};

}  // namespace

std::unique_ptr<Operator> make_over(const OperatorSetup& setup) {
  if (setup.node.as<plan::Over>()->waits()) return std::make_unique<WaitingOver>(setup);
  return std::make_unique<Over>(setup);
}

}  // namespace weir
