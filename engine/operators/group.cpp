// GROUP BY with no window, and with a TUMBLE by time.
#include "operators/grouping.hpp"

namespace weir {
namespace {

class RunningGroup final : public GrowingGroups {
 public:
  explicit RunningGroup(const OperatorSetup& setup) : GrowingGroups(setup, setup.node.expiry) {
    lower::Emitter code;
    const lower::AccumulatorSite site = site_in(code);
    groups().aggregation().emit_add(site);
    lower::Expressions values(code,
                              [&](const plan::Expression& part) { return groups().emit_part(site, part); });
    emit_output(values);
    update_ = compile(code);
  }

  void receive(const std::byte* row) override {
    if (!prepare(row)) return;
    const Slot slot = groups().slot_of_row();
    if (idle()) idle()->touch(slot);
    conclude(run_on(update_, slot), update_, row);
  }

  void on_timer() override {
    for (const Slot slot : idle()->take_due()) groups().erase(slot);
  }

 private:
  lower::Kernel update_;
};

// Rows come in time order, so one window is open at most.
class Tumble final : public GrowingGroups {
 public:
  explicit Tumble(const OperatorSetup& setup)
      : GrowingGroups(setup, std::nullopt), cadence_(group().window->cadence) {
    lower::Emitter adding;
    groups().aggregation().emit_add(site_in(adding));
    add_ = compile(adding);
    compile_closing();
  }

  void receive(const std::byte* row) override {
    if (prepare(row) && (start_ != kNoTime || open_window(row))) run_on(add_, groups().slot_of_row());
  }

  void on_timer() override {
    groups().table().for_each([&](Slot slot) { close(groups(), slot, start_); });
    groups().clear();
    start_ = kNoTime;
  }

  Nanos next_rows_due() const override { return start_ == kNoTime ? kEndOfTime : last_; }

  void save(const StateWriter& state) const override {
    GrowingGroups::save(state);
    const StateRows windows = state.add("window", {{"start", Type::Timestamp}});
    if (start_ != kNoTime) windows.add({start_});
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
    if (!is_within_time(window, row)) return false;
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
  lower::Kernel add_;
};

}  // namespace

std::unique_ptr<Operator> make_group(const OperatorSetup& setup) {
  using Kind = plan::GroupWindow::Kind;
  const std::optional<plan::GroupWindow>& window = setup.node.as<plan::Group>()->window;
  if (!window) return std::make_unique<RunningGroup>(setup);
  if (window->kind == Kind::Tumble) return std::make_unique<Tumble>(setup);
  return window->kind == Kind::Hop ? make_hop(setup) : make_windows_of_keys(setup);
}

}  // namespace weir
