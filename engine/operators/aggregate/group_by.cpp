// GROUP BY with no window, and with a TUMBLE by time.
#include "operators/aggregate/grouping.hpp"

namespace weir {
namespace {

// The base of the GROUP BY operators that have a fast path.
class FastPathGroups : public GrowingGroups, public FastPath {
 public:
  std::vector<plan::Expr> expressions() const override {
    std::vector<plan::Expr> all = concatenated(group().keys, {group().filter});
    for (const plan::Aggregate& aggregate : group().aggregates) all.push_back(aggregate.argument);
    return all;
  }
  Operator& owner() override { return *this; }

 protected:
  using GrowingGroups::GrowingGroups;

  lower::KeyLayout::Words emit_key(lower::Emitter& code) const {
    lower::KeyLayout::Words key;
    emit_preparation(code, [&](lower::Expressions& values) { key = emit_key_and_entry(values); });
    return key;
  }
  lower::AccumulatorTarget emit_site(lower::Emitter& code, const lower::KeyLayout::Words& key) const {
    return site_at(code, groups().table().emit_find(code, key, code.exit(kSlowPath)));
  }
};

// GROUP BY with no window: each row updates its group, and publishes the group's new results.
class RunningGroup final : public FastPathGroups {
 public:
  explicit RunningGroup(const OperatorSetup& setup)
      : FastPathGroups(setup, setup.node.expiry), fast_path_(compile_fast_path(*this)) {
    lower::Emitter code;
    emit_update(site_in(code));
    update_ = compile(code);
  }

  void receive(const std::byte* row) override { run_fast_path(*this, fast_path_, row); }

  void emit_fast_path(lower::Emitter& code) override {
    const lower::KeyLayout::Words key = emit_key(code);
    idle() ? code.jump(code.exit(kSlowPath)) : emit_update(emit_site(code, key));
  }

  void run_slow_path(lower::Status status, const lower::Kernel& kernel, const std::byte* row) override {
    if (status != kSlowPath) return drop(status, kernel, input(), row);
    const Slot slot = groups().slot_of_row();
    if (idle()) idle()->touch(slot);
    publish_or_drop(run_on(update_, slot), update_, row);
  }

  void on_timer() override {
    for (const Slot slot : idle()->take_due()) groups().erase(slot);
  }

 private:
  void emit_update(const lower::AccumulatorTarget& site) {
    groups().aggregation().emit_add(site);
    lower::Expressions values(site.code,
                              [&](const plan::Expression& part) { return groups().emit_part(site, part); });
    emit_output(values);
  }

  lower::Kernel fast_path_;
  lower::Kernel update_;
};

// TUMBLE by time. Rows arrive in time order, so at most one window is open.
class Tumble final : public FastPathGroups {
 public:
  explicit Tumble(const OperatorSetup& setup)
      : FastPathGroups(setup, std::nullopt),
        cadence_(group().window->cadence),
        fast_path_(compile_fast_path(*this)) {
    lower::Emitter adding;
    groups().aggregation().emit_add(site_in(adding));
    add_ = compile(adding);
    compile_closing();
  }

  void receive(const std::byte* row) override { run_fast_path(*this, fast_path_, row); }

  // While no window is open the table is empty, so the row takes the slow path, which opens one.
  void emit_fast_path(lower::Emitter& code) override {
    groups().aggregation().emit_add(emit_site(code, emit_key(code)));
    code.emit_return(code.constant(ir::to_word(lower::Status::Skipped)));
  }

  void run_slow_path(lower::Status status, const lower::Kernel& kernel, const std::byte* row) override {
    if (status != kSlowPath) return drop(status, kernel, input(), row);
    if (start_ != kNoTime || open_window(row)) run_on(add_, groups().slot_of_row());
  }

  void on_timer() override {
    groups().table().for_each([&](Slot slot) { close(groups(), slot, start_); });
    groups().clear();
    start_ = kNoTime;
  }

  Nanos next_rows_due() const override { return start_ == kNoTime ? kEndOfTime : last_; }

  void save(const StateWriter& state) const override {
    GrowingGroups::save(state);
    StateRows windows = state.add("window", {{"start", Type::Timestamp}});
    if (start_ != kNoTime) windows.add(start_);
  }

  void restore(const StateReader& state) override {
    GrowingGroups::restore(state);
    for (const StateRow& window : state.rows("window"))
      open({integer_at(window, 0), cadence_.around(context().now).end});
  }

 private:
  bool open_window(const std::byte* row) {
    if (!has_time_for(row)) return false;
    const Periods::Span window = cadence_.around(context().now);
    if (!check_window_bounds(window, row)) return false;
    open(window);
    return true;
  }

  void open(const Periods::Span& window) {
    start_ = low_half(window.start);
    last_ = low_half(window.end - 1);
    set_timer(last_);
  }

  Cadence cadence_;
  Nanos start_ = kNoTime;
  Nanos last_ = kNoTime;
  lower::Kernel fast_path_;
  lower::Kernel add_;
};

}  // namespace

std::unique_ptr<Operator> make_group(const OperatorSetup& setup) {
  using Kind = plan::GroupWindow::Kind;
  const std::optional<plan::GroupWindow>& window = setup.node.as<plan::Group>()->window;
  if (!window) return std::make_unique<RunningGroup>(setup);
  if (window->kind == Kind::Tumble) return std::make_unique<Tumble>(setup);
  return window->kind == Kind::Hop ? make_hop(setup) : make_keyed_windows(setup);
}

}  // namespace weir
