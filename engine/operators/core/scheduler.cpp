#include "operators/core/scheduler.hpp"

#include <algorithm>
#include <bit>

#include "base/assert.hpp"
#include "base/memory/budget.hpp"

namespace weir {
namespace {

std::size_t count_bits(const std::vector<std::uint64_t>& words) {
  std::size_t count = 0;
  for (const std::uint64_t word : words) count += std::popcount(word);
  return count;
}

}  // namespace

void Scheduler::wake(Rank rank) {
  WEIR_DEBUG_ASSERT(rank < operators_.size() && operators_[rank] != nullptr,
                    "only an operator of this project is scheduled");
  std::uint64_t& word = waiting_[rank / 64];
  const std::uint64_t bit = std::uint64_t{1} << (rank % 64);
  if ((word & bit) != 0) return;
  word |= bit;
  first_word_ = is_idle() ? rank / 64 : std::min(first_word_, rank / 64);
  ++waiting_count_;
}

void Scheduler::defer(Rank rank) {
  deferred_.push_back(rank);
  if (round_ != 0) ++rows_fed_back_;
  ++waiting_count_;
}

void Scheduler::run() {
  for (run_round(); !deferred_.empty(); run_round()) {
    ++round_;
    for (const Rank rank : deferred_) {
      is_due_[rank] = true;
      wake(rank);
      --waiting_count_;
    }
    deferred_.clear();
  }
  round_ = rows_fed_back_ = 0;
}

void Scheduler::run_round() {
  while (waiting_count_ != deferred_.size()) {
    WEIR_DEBUG_ASSERT(waiting_count_ == deferred_.size() + count_bits(waiting_),
                      "the count of waiting operators matches their bits");
    while (waiting_[first_word_] == 0) ++first_word_;
    std::uint64_t& word = waiting_[first_word_];
    const Rank rank = first_word_ * 64 + std::countr_zero(word);
    word &= word - 1;
    --waiting_count_;
    operators_[rank]->take_waiting_rows();
    if (!is_due_[rank]) continue;
    is_due_[rank] = false;
    operators_[rank]->on_timer();
  }
}

void Scheduler::run_early(std::span<const Rank> ranks) {
  for (const Rank rank : ranks) {
    std::uint64_t& word = waiting_[rank / 64];
    const std::uint64_t bit = std::uint64_t{1} << (rank % 64);
    if ((word & bit) == 0) continue;
    if (!is_due_[rank]) {
      word &= ~bit;
      --waiting_count_;
    }
    operators_[rank]->take_waiting_rows();
  }
}

void Scheduler::set_timer(Rank rank, Nanos due) {
  WEIR_DEBUG_ASSERT(due >= time_of_pass_, "a timer never sets one that is earlier than itself");
  if (due == time_of_pass_) {
    is_due_[rank] = true;
    return wake(rank);
  }
  timers_.emplace_back(due, rank);
  std::ranges::push_heap(timers_, std::greater{});
  next_due_ = timers_.front().first;
}

void Scheduler::cancel_timers(Rank rank) {
  std::erase_if(timers_, [&](const Timer& timer) { return timer.second == rank; });
  std::ranges::make_heap(timers_, std::greater{});
  next_due_ = has_timers() ? timers_.front().first : kEndOfTime;
}

void Scheduler::run_timers() {
  WEIR_DEBUG_ASSERT(has_timers() && timers_.front().first == next_due_, "the earliest timer fires first");
  Budget::check();
  time_of_pass_ = next_due_;
  while (has_timers() && timers_.front().first == time_of_pass_) {
    std::ranges::pop_heap(timers_, std::greater{});
    set_timer(timers_.back().second, time_of_pass_);
    timers_.pop_back();
  }
  next_due_ = has_timers() ? timers_.front().first : kEndOfTime;
  run();
  time_of_pass_ = kNoTime;
}

}  // namespace weir
