// Windows that each key opens and closes for itself: SESSION, and TUMBLE by rows or by volume.
#include <algorithm>

#include "operators/aggregate/grouping.hpp"
#include "operators/keyed/idle_keys.hpp"

namespace weir {
namespace {

// Each group's state is followed by an Opening. A window closes at an exact time, so these operators keep a
// list of their idle keys.
class KeyedWindows : public Grouping {
 public:
  void save(const StateWriter& state) const override {
    groups_.save(state, "groups");
    if (idle_) idle_->save(state, "idle");
    lower::KeyCodec keys(groups_.key_layout(), context());
    StateRows rows =
        state.add("windows", concatenated(groups_.key_layout().schema(), {{"start", Type::Timestamp}}));
    for (const Slot slot : open_in_order())
      rows.add(RowPart(keys, states().table().key(slot)), opening_in(states().at(slot)).start);
  }

  void restore(const StateReader& state) override {
    groups_.restore(state, "groups");
    if (idle_) idle_->restore(state, "idle");
    lower::KeyCodec keys(groups_.key_layout(), context());
    for (const StateRow& row : state.rows("windows"))
      opening_in(groups_.states().start(keys.encode(row))) = {integer_at(row, row.size() - 1), opened_++};
  }

 protected:
  /// When, and in what order, a window was opened.
  struct Opening {
    Nanos start;
    std::uint64_t number;
  };

  /// Each Opening is followed by `extra` bytes, for the derived class.
  KeyedWindows(const OperatorSetup& setup, std::optional<Nanos> lifetime, lower::RowOrder order,
               std::size_t extra = 0)
      : Grouping(setup),
        groups_(*setup.keys.front(), group().keys,
                keyed_aggregation(group().aggregates, lower::Lifetime::Growing, order), context(),
                {.on_start = [this](std::byte* state) { opening_in(state) = {context().now, opened_++}; }},
                sizeof(Opening) + extra) {
    if (lifetime) idle_.emplace(*lifetime, states().table(), groups_.key_layout(), context(), new_timer());
    compile_closing(groups_);
  }

  KeyedAggregates& groups() { return groups_; }
  const KeyedState& states() const { return groups_.states(); }
  std::optional<IdleKeys>& idle() { return idle_; }
  const std::optional<IdleKeys>& idle() const { return idle_; }
  Opening& opening_in(std::byte* state) const {
    return *reinterpret_cast<Opening*>(state + groups_.aggregation().totals().size());
  }

  void close(Slot slot) {
    std::byte* const state = states().at(slot);
    Grouping::close(groups_, state, opening_in(state).start);
    if (idle_) idle_->forget(slot);
    groups_.states().erase(state);
  }

  void sort_by_first_rows(std::vector<Slot>& slots) const {
    std::ranges::sort(slots, {}, [&](Slot slot) { return opening_in(states().at(slot)).number; });
  }

  std::vector<Slot> open_in_order() const {
    std::vector<Slot> slots;
    states().for_each([&](const std::byte* state) { slots.push_back(states().slot_of(state)); });
    sort_by_first_rows(slots);
    return slots;
  }

 private:
  KeyedAggregates groups_;
  std::optional<IdleKeys> idle_;
  std::uint64_t opened_ = 0;
};

// A late row must not reach back into a session that has closed, nor start one that would have closed by now.
// So each session has a floor, the earliest time of a row that it takes, and a key remembers for one more gap
// when its last session ended.
class Sessions final : public KeyedWindows {
 public:
  explicit Sessions(const OperatorSetup& setup)
      : KeyedWindows(setup, setup.node.as<plan::Group>()->window->length - 1, lower::RowOrder::OwnTime,
                     sizeof(Nanos)),
        gap_(group().window->length),
        closed_(*setup.keys.front(), group().keys, {}, context(), {.lifetime = gap_, .timer = new_timer()}) {}

  void emit_row(PipelineBuilder& pipeline, std::size_t /*port*/) override {
    lower::Emitter& code = pipeline.code();
    const Prepared row = emit_preparation(pipeline, groups().aggregation());
    emit_bounds_check(pipeline, 0, gap_);
    const ir::Address state = states().emit_place(pipeline, row.key);
    const lower::OwnTime time = emit_placement(pipeline, state);
    groups().states().emit_start_if_absent(pipeline, state, {}, [&](ir::Address /*state*/) {
      code.call_out<set_floor>(code.pointer(this), code.pointer_to(state));
    });
    code.call_out<extend>(code.pointer(this), code.pointer_to(state), time.time);
    groups().aggregation().emit_add({code, state, {}, time}, row.arguments);
  }

  void on_timer() override {
    std::vector<Slot>& ended = idle()->take_due();
    sort_by_first_rows(ended);
    for (const Slot slot : ended) {
      closed_.renew(slot);
      close(slot);
    }
    closed_.sweep_if_due();
    groups().states().collect();
  }

  Nanos next_rows_due() const override { return idle()->next_due(); }

  void save(const StateWriter& state) const override {
    KeyedWindows::save(state);
    closed_.save_stamps(state, late_role("closed"));
    lower::KeyCodec keys(states().key_layout(), context());
    StateRows rows = state.add(late_role("floors"),
                               concatenated(states().key_layout().schema(), {{"floor", Type::Timestamp}}));
    states().for_each(
        [&](std::byte* each) { rows.add(RowPart(keys, states().key_of(each)), floor_in(each)); });
  }

  void restore(const StateReader& state) override {
    KeyedWindows::restore(state);
    closed_.restore_stamps(state, late_role("closed"));
    states().for_each([&](std::byte* each) { floor_in(each) = opening_in(each).start; });
    lower::KeyCodec keys(states().key_layout(), context());
    for (const StateRow& row : state.rows(late_role("floors")))
      floor_in(groups().states().start(keys.encode(row))) = integer_at(row, row.size() - 1);
  }

 private:
  Nanos& floor_in(std::byte* state) const { return *reinterpret_cast<Nanos*>(&opening_in(state) + 1); }
  Nanos floor_of_new_session(const std::byte* state) const {
    return std::max(shifted(context().now, -gap_), closed_.renewed_at(states().slot_of(state))) + 1;
  }

  OpenWindows place_late_row(Nanos time, std::byte* state) override {
    const Nanos floor = KeyedState::is_present(state) ? floor_in(state) : floor_of_new_session(state);
    return time >= floor ? OpenWindows::All : OpenWindows::None;
  }

  static void set_floor(Sessions* self, std::byte* state) {
    self->floor_in(state) = self->floor_of_new_session(state);
  }

  static void extend(Sessions* self, std::byte* state, Nanos time) {
    const Slot slot = self->states().slot_of(state);
    if (time == self->context().now) return self->idle()->touch(slot);
    Nanos& start = self->opening_in(state).start;
    start = std::min(start, time);
    self->idle()->touch_late(slot, time);
  }

  Nanos gap_;
  /// Each key is renewed at the last nanosecond of each of its sessions.
  KeyedState closed_;
};

// TUMBLE by rows or by volume.
class CountedWindows final : public KeyedWindows {
 public:
  explicit CountedWindows(const OperatorSetup& setup)
      : KeyedWindows(setup, setup.node.expiry, lower::RowOrder::Arrival) {}

  // A volume that overflows counts as full.
  void emit_row(PipelineBuilder& pipeline, std::size_t /*port*/) override {
    lower::Emitter& code = pipeline.code();
    const Prepared row = emit_preparation(pipeline, groups().aggregation());
    const lower::AccumulatorTarget site{code, groups().states().emit_state(pipeline, row.key), {}};
    if (idle()) code.call_out<touch>(code.pointer(this), code.pointer_to(site.state));
    groups().aggregation().emit_add(site, row.arguments);
    pipeline.emit_failures();
    lower::Expressions(code, [&](const plan::Expression& part) {
      return groups().emit_part(site, part);
    }).branch_unless_true(group().window->is_full, pipeline.skip());
    for (const auto& [message, overflow] : code.take_failures()) code.bind(overflow);
    pipeline.call_publisher(
        [&] { code.call_out<close_full>(code.pointer(this), code.pointer_to(site.state)); });
  }

  void on_end_of_input() override { ask_for_last_turn(); }

  void on_timer() override {
    if (is_last_turn()) close_all();
    if (!idle()) return;
    for (const Slot slot : idle()->take_due()) groups().states().erase(states().at(slot));
    groups().states().collect();
  }

  Nanos next_rows_due() const override { return last_turn_due(); }

 private:
  static void touch(CountedWindows* windows, const std::byte* state) {
    windows->idle()->touch(windows->states().slot_of(state));
  }

  static void close_full(CountedWindows* windows, const std::byte* state) {
    windows->close(windows->states().slot_of(state));
  }

  void close_all() {
    for (const Slot slot : open_in_order()) close(slot);
  }
};

}  // namespace

std::unique_ptr<Operator> make_keyed_windows(const OperatorSetup& setup) {
  if (setup.node.as<plan::Group>()->window->kind == plan::GroupWindow::Kind::Session)
    return std::make_unique<Sessions>(setup);
  return std::make_unique<CountedWindows>(setup);
}

}  // namespace weir
