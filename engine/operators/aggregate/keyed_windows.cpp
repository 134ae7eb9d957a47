// Windows that each key opens and closes for itself: SESSION, and TUMBLE by rows or by volume.
#include <algorithm>

#include "operators/aggregate/grouping.hpp"

namespace weir {
namespace {

using lower::Status;

class KeyedWindows : public GrowingGroups {
 public:
  void save(const StateWriter& state) const override {
    GrowingGroups::save(state);
    lower::KeyCodec keys(groups().key_layout(), context());
    StateRows rows =
        state.add("windows", concatenated(groups().key_layout().schema(), {{"start", Type::Timestamp}}));
    for (const Slot slot : open_in_order())
      rows.add(RowPart(keys, groups().table().key(slot)), openings_[slot].start);
  }

  void restore(const StateReader& state) override {
    GrowingGroups::restore(state);
    lower::KeyCodec keys(groups().key_layout(), context());
    for (const StateRow& row : state.rows("windows"))
      open(groups().slot_of(keys.encode(row)), integer_at(row, row.size() - 1));
  }

 protected:
  KeyedWindows(const OperatorSetup& setup, std::optional<Nanos> lifetime) : GrowingGroups(setup, lifetime) {
    compile_preparation([this](lower::Expressions& values) { emit_key_and_entry(values); });
    lower::Emitter code;
    const lower::AccumulatorTarget site = site_in(code);
    groups().aggregation().emit_add(site);
    lower::Expressions(code, [&](const plan::Expression& part) {
      return groups().emit_part(site, part);
    }).filter(group().window->is_full);
    add_ = compile(code);
    compile_closing();
  }

  /// Adds the prepared row. Returns its group, and whether the group is now full. A volume that overflows
  /// counts as full.
  std::pair<Slot, bool> add() {
    const Slot slot = groups().slot_of_row();
    if (groups().aggregation().rows().load<std::int64_t>(groups().state(slot)) == 0)
      open(slot, context().now);
    if (idle()) idle()->touch(slot);
    return {slot, run_on(add_, slot) != Status::Skipped};
  }

  void close(Slot slot) {
    Grouping::close(groups(), slot, openings_[slot].start);
    if (idle()) idle()->forget(slot);
    groups().erase(slot);
  }

  void sort_by_first_rows(std::vector<Slot>& slots) const {
    std::ranges::sort(slots, {}, [&](Slot slot) { return openings_[slot].number; });
  }

  std::vector<Slot> open_in_order() const {
    std::vector<Slot> slots;
    groups().table().for_each([&](Slot slot) { slots.push_back(slot); });
    sort_by_first_rows(slots);
    return slots;
  }

 private:
  struct Opening {
    Nanos start;
    std::uint64_t number;
  };

  void open(Slot slot, Nanos start) {
    if (slot >= openings_.size()) {
      context().pool.count_external((slot + 1 - openings_.size()) * sizeof(Opening));
      openings_.resize(std::size_t{slot} + 1);
    }
    openings_[slot] = {start, opened_++};
  }

  /// When, and in what order, each open window was opened. Indexed by slot.
  std::vector<Opening> openings_;
  std::uint64_t opened_ = 0;
  lower::Kernel add_;
};

class Sessions final : public KeyedWindows {
 public:
  explicit Sessions(const OperatorSetup& setup)
      : KeyedWindows(setup, setup.node.as<plan::Group>()->window->length - 1) {}

  void receive(const std::byte* row) override {
    const Int128 now = context().now;
    if (prepare(row) && has_time_for(row) && check_window_bounds({now, now + group().window->length}, row))
      add();
  }

  void on_timer() override {
    std::vector<Slot>& ended = idle()->take_due();
    sort_by_first_rows(ended);
    for (const Slot slot : ended) close(slot);
  }

  Nanos next_rows_due() const override { return idle()->next_due(); }
};

// TUMBLE by rows or by volume.
class CountedWindows final : public KeyedWindows {
 public:
  explicit CountedWindows(const OperatorSetup& setup) : KeyedWindows(setup, setup.node.expiry) {}

  void receive(const std::byte* row) override {
    if (!prepare(row)) return;
    if (const auto [slot, is_full] = add(); is_full) close(slot);
  }

  void on_end_of_input() override {
    final_close_time_ = context().now;
    set_timer(*final_close_time_);
  }

  // At the end of input, upstream windows close first, as their rows may yet fill this operator's windows.
  void on_timer() override {
    if (final_close_time_ && *final_close_time_ <= context().now) {
      final_close_time_ = upstream_rows_due();
      if (final_close_time_ != kEndOfTime) set_timer(*final_close_time_);
      if (final_close_time_ == kEndOfTime) close_all();
    }
    if (!idle()) return;
    for (const Slot slot : idle()->take_due()) groups().erase(slot);
  }

  Nanos next_rows_due() const override { return final_close_time_.value_or(kEndOfTime); }

 private:
  void close_all() {
    for (const Slot slot : open_in_order()) close(slot);
  }

  /// Set at the end of input: when to try next to close the remaining windows.
  std::optional<Nanos> final_close_time_;
};

}  // namespace

std::unique_ptr<Operator> make_keyed_windows(const OperatorSetup& setup) {
  if (setup.node.as<plan::Group>()->window->kind == plan::GroupWindow::Kind::Session)
    return std::make_unique<Sessions>(setup);
  return std::make_unique<CountedWindows>(setup);
}

}  // namespace weir
