// Expires the keys of a KeyTable that have had no row for a given time.
#pragma once

#include "operators/core/scheduler.hpp"
#include "operators/core/state_io.hpp"
#include "store/key_table.hpp"

namespace weir {

/// A list of a table's keys, least recently used first, and a timer for when the first of them expires.
class IdleKeys {
 public:
  /// A key expires when the clock passes `lifetime` after its last row.
  IdleKeys(Nanos lifetime, const KeyTable& table, const lower::KeyLayout& layout, KernelContext& context,
           LazyTimer timer)
      : lifetime_(lifetime), table_(table), layout_(layout), context_(context), timer_(timer) {}

  void touch(Slot slot) { touch(slot, context_.now); }
  /// For a row from before the clock's time. It does nothing if the key has had a later row.
  void touch_late(Slot slot, Nanos time);
  void forget(Slot slot);
  Nanos next_due() const { return oldest_ == kNone ? kEndOfTime : shifted(links_[oldest_].time, lifetime_); }

  /// Called from the owner's `on_timer`. Removes the expired keys from the list, and returns their slots.
  std::vector<Slot>& take_due();

  void save(const StateWriter& state, const std::string& role) const;
  /// The table's keys must have been restored first.
  void restore(const StateReader& state, const std::string& role);

 private:
  static constexpr Slot kNone = KeyTable::kAbsent;

  struct Link {
    Nanos time = 0;
    Slot older = kNone;
    Slot newer = kNone;
  };

  bool is_listed(Slot slot) const {
    return slot < links_.size() && (links_[slot].older != kNone || slot == oldest_);
  }
  Slot& after(Slot older) { return older == kNone ? oldest_ : links_[older].newer; }
  void insert_after(Slot older, Slot slot, Nanos time);
  void touch(Slot slot, Nanos time);
  void forget_all();

  Nanos lifetime_;
  const KeyTable& table_;
  const lower::KeyLayout& layout_;
  KernelContext& context_;
  LazyTimer timer_;
  /// Indexed by slot.
  std::vector<Link> links_;
  Slot oldest_ = kNone;
  Slot newest_ = kNone;
  /// The key of the latest late row. The next row of a feed that lags belongs near it in the list.
  Slot latest_late_ = kNone;
  std::vector<Slot> due_;
  Pool::OnClear on_clear_{context_.pool, [this] { forget_all(); }};
};

}  // namespace weir
