#include "operators/core/idle_keys.hpp"

#include <utility>

namespace weir {

void IdleKeys::forget(Slot slot) {
  if (slot >= links_.size() || (links_[slot].older == kNone && slot != oldest_)) return;
  const auto [time, older, newer] = std::exchange(links_[slot], {});
  (older == kNone ? oldest_ : links_[older].newer) = newer;
  (newer == kNone ? newest_ : links_[newer].older) = older;
}

void IdleKeys::touch(Slot slot, Nanos time) {
  forget(slot);
  if (slot >= links_.size()) {
    context_.pool.count_external((slot + 1 - links_.size()) * sizeof(Link));
    links_.resize(std::size_t{slot} + 1);
  }
  links_[slot] = {time, newest_, kNone};
  (newest_ == kNone ? oldest_ : links_[newest_].newer) = slot;
  newest_ = slot;
  timer_.set(next_due());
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
