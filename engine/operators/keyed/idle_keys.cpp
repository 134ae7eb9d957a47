#include "operators/keyed/idle_keys.hpp"

#include <utility>

#include "base/memory/give_back.hpp"

namespace weir {

void IdleKeys::forget(Slot slot) {
  if (!is_listed(slot)) return;
  const auto [time, older, newer] = std::exchange(links_[slot], {});
  after(older) = newer;
  (newer == kNone ? newest_ : links_[newer].older) = older;
}

void IdleKeys::forget_all() {
  give_back(links_);
  give_back(due_);
  oldest_ = newest_ = kNone;
}

void IdleKeys::insert_after(Slot older, Slot slot, Nanos time) {
  if (slot >= links_.size()) {
    context_.pool.count_external((slot + 1 - links_.size()) * sizeof(Link));
    links_.resize(std::size_t{slot} + 1);
  }
  const Slot newer = std::exchange(after(older), slot);
  links_[slot] = {time, older, newer};
  (newer == kNone ? newest_ : links_[newer].older) = slot;
}

void IdleKeys::touch(Slot slot, Nanos time) {
  forget(slot);
  insert_after(newest_, slot, time);
  timer_.set(next_due());
}

void IdleKeys::touch_late(Slot slot, Nanos time) {
  if (is_listed(slot) && links_[slot].time >= time) return;
  Slot older = is_listed(latest_late_) ? latest_late_ : newest_;
  while (older != kNone && links_[older].time > time) older = links_[older].older;
  while (after(older) != kNone && links_[after(older)].time <= time) older = after(older);
  if (older == slot) older = links_[slot].older;
  forget(slot);
  insert_after(older, slot, time);
  latest_late_ = slot;
  timer_.bring_forward(next_due());
}

std::vector<Slot>& IdleKeys::take_due() {
  due_.clear();
  if (!timer_.fire_if_due(context_.now)) return due_;
  // Keys that came before there was a clock are idle from its first value on.
  const bool has_just_started = oldest_ != kNone && links_[oldest_].time == kNoTime;
  for (Slot slot = oldest_; has_just_started && slot != kNone; slot = links_[slot].newer)
    links_[slot].time = context_.now;
  while (!has_just_started && oldest_ != kNone && next_due() <= context_.now)
    forget(due_.emplace_back(oldest_));
  timer_.set(next_due());
  return due_;
}

void IdleKeys::save(const StateWriter& state, const std::string& role) const {
  lower::KeyCodec keys(layout_, context_);
  StateRows rows = state.add(role, concatenated(layout_.schema(), {{"time", Type::Timestamp}}));
  for (Slot slot = oldest_; slot != kNone; slot = links_[slot].newer)
    rows.add(RowPart(keys, table_.key(slot)), links_[slot].time);
}

void IdleKeys::restore(const StateReader& state, const std::string& role) {
  lower::KeyCodec keys(layout_, context_);
  for (const StateRow& row : state.rows(role))
    touch(table_.find(keys.encode(row)), integer_at(row, row.size() - 1));
}

}  // namespace weir
