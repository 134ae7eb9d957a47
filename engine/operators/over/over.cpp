// The operator for window functions: aggregates with an OVER clause.
#include "operators/core/idle_keys.hpp"
#include "operators/core/operator.hpp"
#include "operators/over/frames.hpp"

namespace weir {
namespace {

using lower::Status;

// Runs all the OVER clauses of one SELECT. A row enters every frame or none.
class Over final : public Operator, public FastPath {
 public:
  explicit Over(const OperatorSetup& setup) : Operator(setup) {
    for (const plan::Frame& frame : over().frames) {
      frames_.push_back(make_frame(frame, context(), [&](lower::Emitter& code) { return compile(code); }));
      if (frame.extent == ast::Window::Extent::Range) {
        sweep_period_ = std::max({sweep_period_, frame.preceding, kSecond});
      } else if (node().expiry) {
        const KeyedAggregates& keys = frames_.back()->partitions();
        expiring_.push_back(
            {frames_.size() - 1, {*node().expiry, keys.table(), keys.key_layout(), context(), new_timer()}});
      }
    }
    fast_path_ = compile_fast_path(*this);
    lower::Emitter code;
    emit_update(code, [&](std::size_t frame) { return frames_[frame]->emit_site(code); });
    update_ = compile(code);
  }

  void receive(const std::byte* row) override { run_fast_path(*this, fast_path_, row); }

  // The fast path need not schedule the sweep: it handles only existing keys, and the sweep stays scheduled
  // for as long as a RANGE frame has a key.
  void emit_fast_path(lower::Emitter& code) override {
    lower::Expressions values(code, lower::input_columns(code, input()));
    values.filter(over().filter);
    std::vector<lower::KeyLayout::Words> keys;
    for (const auto& frame : frames_) keys.push_back(frame->emit_preparation(values));
    const ir::Label slow_path = code.exit(kSlowPath);
    if (!expiring_.empty() || !std::ranges::all_of(frames_, &FrameState::admits_in_kernel))
      return code.jump(slow_path);
    std::vector<ir::Address> states;
    for (std::size_t i = 0; i < frames_.size(); ++i)
      states.push_back(frames_[i]->emit_room(code, keys[i], slow_path));
    emit_update(code, [&](std::size_t frame) { return frames_[frame]->emit_admission(code, states[frame]); });
  }

  std::vector<plan::Expr> expressions() const override {
    std::vector<plan::Expr> all{over().filter};
    for (const plan::Frame& frame : over().frames) {
      all.insert(all.end(), frame.keys.begin(), frame.keys.end());
      for (const plan::Aggregate& aggregate : frame.aggregates) all.push_back(aggregate.argument);
    }
    return all;
  }
  Operator& owner() override { return *this; }

  void run_slow_path(Status status, const lower::Kernel& kernel, const std::byte* row) override {
    if (status != kSlowPath) return drop(status, kernel, input(), row);
    if (!sweep_.is_set() && sweep_period_ != 0) [[unlikely]] {
      if (!has_time_for(row)) return;
      schedule_sweep();
    }
    for (const auto& frame : frames_) frame->admit();
    for (auto& [frame, idle] : expiring_) idle.touch(frames_[frame]->slot_of_row());
    publish_or_drop(update_.run(context(), &row), update_, row);
  }

  void on_timer() override {
    if (sweep_.fire_if_due(context().now)) sweep();
    for (auto& [frame, idle] : expiring_) {
      for (const Slot slot : idle.take_due()) frames_[frame]->forget(slot);
    }
  }

  void save(const StateWriter& state) const override {
    for (std::size_t i = 0; i < frames_.size(); ++i) frames_[i]->save(state, role_of(i));
    for (const auto& [frame, idle] : expiring_) idle.save(state, role_of(frame) + ":idle");
  }

  void restore(const StateReader& state) override {
    for (std::size_t i = 0; i < frames_.size(); ++i) frames_[i]->restore(state, role_of(i));
    for (auto& [frame, idle] : expiring_) idle.restore(state, role_of(frame) + ":idle");
    sweep();
  }

 private:
  struct ExpiringFrame {
    std::size_t frame;
    IdleKeys idle;
  };

  static std::string role_of(std::size_t frame) { return "frame" + std::to_string(frame + 1); }

  const plan::Over& over() const { return *node().as<plan::Over>(); }

  void emit_update(lower::Emitter& code,
                   const std::function<lower::AccumulatorTarget(std::size_t)>& site_in) {
    std::vector<std::function<lower::Scalar()>> results;
    for (std::size_t i = 0; i < frames_.size(); ++i) {
      const lower::Aggregation& aggregation = frames_[i]->aggregation();
      const lower::AccumulatorTarget site = site_in(i);
      aggregation.emit_add(site);
      for (std::size_t j = 0; j < over().frames[i].aggregates.size(); ++j) {
        results.emplace_back([&aggregation, site, j] { return aggregation.emit_result(site, j); });
      }
    }
    const lower::Supplier columns = lower::input_columns(code, input());
    lower::Expressions values(code, [&](const plan::Expression& part) {
      return part.kind == plan::Expression::Kind::Result ? results[part.index]() : columns(part);
    });
    emit_output(values);
  }

  // Each new row expires older ones, so the sweep matters only when no rows arrive.
  void sweep() {
    bool holds_rows = false;
    for (const auto& frame : frames_) holds_rows = frame->expire() || holds_rows;
    if (holds_rows) schedule_sweep();
  }

  void schedule_sweep() { sweep_.set(shifted(context().now, sweep_period_)); }

  std::vector<std::unique_ptr<FrameState>> frames_;
  std::vector<ExpiringFrame> expiring_;
  lower::Kernel fast_path_;
  lower::Kernel update_;
  /// It is 0 if there is no RANGE frame.
  Nanos sweep_period_ = 0;
  LazyTimer sweep_ = new_timer();
};

}  // namespace

std::unique_ptr<Operator> make_over(const OperatorSetup& setup) { return std::make_unique<Over>(setup); }

}  // namespace weir
