#include "runtime/worker/worker_inputs.hpp"

#include <limits>

#include "runtime/wall_clock.hpp"

namespace weir {
namespace {

// The batch is probably not in this core's cache: another core wrote it, or this one did a while ago.
[[gnu::always_inline]] inline void prefetch_ahead_of(const TimeMerge::Cursor& cursor) {
  constexpr std::size_t kRows = 8;
  const std::vector<Batch::Entry>& entries = cursor.poll.batch->entries();
  if (cursor.next + 2 * kRows >= entries.size()) return;
  __builtin_prefetch(&entries[cursor.next + 2 * kRows]);
  __builtin_prefetch(entries[cursor.next + kRows].row);
}

}  // namespace

// Rows with the same time must keep their order under max_delay, also across a deploy and a restart. So all
// clients share the last priority, and a publisher keeps its priority when its channel is replaced.
std::uint32_t WorkerInputs::priority_for(const InputChannel& input) {
  if (input.on_end) return std::numeric_limits<std::uint32_t>::max();
  if (input.publisher.empty()) return next_priority_++;
  const auto [known, is_new] = publisher_priorities_.try_emplace(input.publisher, next_priority_);
  next_priority_ += is_new ? 1 : 0;
  return known->second;
}

void WorkerInputs::add(InputChannel input) {
  input.priority = priority_for(input);
  std::unique_lock lock(mutex_);
  InputChannel& added = all_.emplace_back(std::move(input));
  lock.unlock();
  if (is_abandoned_) return abandon();
  if (!ingress_.open(added)) return remove(added, Removal::Abandoned);
  if (!added.starts_live) return merge_.add(added);
  live_.push_back({&added, added.channel->receive()});
}

void WorkerInputs::remove(InputChannel& input, Removal removal) {
  input.channel->abandon();
  input.ack.is_complete = removal == Removal::Drained;
  const std::scoped_lock lock(mutex_);
  sent_by_removed_ += input.channel->released();
  ended_.splice(ended_.end(), all_,
                std::ranges::find_if(all_, [&](const InputChannel& other) { return &other == &input; }));
}

void WorkerInputs::confirm() {
  for (InputChannel& input : all_) input.confirmed = input.ack.counts();
  for (; !ended_.empty(); ended_.pop_front()) {
    if (ended_.front().on_end) ended_.front().on_end(ended_.front().ack);
  }
}

void WorkerInputs::reopen() {
  const auto is_gone = [this](const TimeMerge::Cursor& cursor) {
    if (ingress_.open(*cursor.input)) return false;
    remove(*cursor.input, Removal::Abandoned);
    return true;
  };
  merge_.remove_if(is_gone);
  std::erase_if(live_, is_gone);
}

void WorkerInputs::receive() {
  merge_.refresh();
  for (TimeMerge::Cursor& cursor : live_) {
    if (!cursor.poll.batch) cursor.poll = cursor.input->channel->receive();
  }
}

WorkerInputs::Outcome WorkerInputs::run_recorded(bool outlasts_failure) {
  while (!merge_.empty()) {
    const TimeMerge::Cursor& first = merge_.first();
    if (first.poll.is_live) {
      live_.push_back(merge_.take_first());
    } else if (first.poll.batch) {
      prefetch_ahead_of(first);
      ingress_.take(first.entry(), *first.input, InputMode::Recorded);
      if (merge_.advance()) continue;
      ++done_;
      return {};
    } else {
      ingress_.observe(first.poll.watermark);
      if (first.poll.end_reason == EndReason::None) return {first.input->channel};
      if (first.poll.end_reason != EndReason::Complete && !outlasts_failure)
        return {nullptr, EndReason::Interrupted};
      remove(*merge_.take_first().input, Removal::Drained);
    }
  }
  return {nullptr, EndReason::Complete};
}

void WorkerInputs::release(TimeMerge::Cursor& cursor) {
  const Batch& batch = *cursor.poll.batch;
  latency_.add(wall_time() - batch.sent_at, batch.entries().size());
  cursor.input->channel->release(std::move(cursor.poll.batch));
  cursor.next = 0;
  ++done_;
}

// Stops when a batch is used up, as that publisher's next batch may be earlier than the other publishers'
// rows.
void WorkerInputs::run_by_time() {
  while (!timed_.empty()) {
    TimeMerge::Cursor& first = **std::ranges::min_element(timed_, {}, &TimeMerge::Cursor::time);
    ingress_.take(first.entry(), *first.input, InputMode::Live);
    if (++first.next == first.poll.batch->entries().size()) return release(first);
  }
}

bool WorkerInputs::run_live() {
  const std::uint64_t before = done_;
  // With no rows, the clock goes only as far as the slowest publisher's.
  Nanos watermark = kEndOfTime;
  timed_.clear();
  for (TimeMerge::Cursor& cursor : live_) {
    InputChannel& input = *cursor.input;
    const Nanos own = cursor.poll.watermark;
    if (input.carries_clock)
      watermark = std::min(watermark, input.checks_max_ahead && clock_.rejection_reason(own) ? kNoTime : own);
    if (!cursor.poll.batch) continue;
    if (input.carries_clock && cursor.time() != kNoTime) {
      timed_.push_back(&cursor);
      continue;
    }
    for (const Batch::Entry& entry : std::span(cursor.poll.batch->entries()).subspan(cursor.next))
      ingress_.take(entry, input, InputMode::Live);
    release(cursor);
  }
  run_by_time();
  if (watermark != kNoTime && watermark != kEndOfTime) ingress_.observe(watermark);
  std::erase_if(live_, [this](const TimeMerge::Cursor& cursor) {
    if (cursor.poll.end_reason != EndReason::None) remove(*cursor.input, Removal::Drained);
    return cursor.poll.end_reason != EndReason::None;
  });
  return done_ != before;
}

void WorkerInputs::abandon() {
  is_abandoned_ = true;
  merge_ = {};
  live_.clear();
  while (!all_.empty()) remove(all_.front(), Removal::Abandoned);
  for (InputChannel& input : ended_) {
    input.ack.counts() = input.confirmed;
    input.ack.is_complete = false;
  }
  confirm();
}

std::uint64_t WorkerInputs::sent() const {
  const std::scoped_lock lock(mutex_);
  std::uint64_t count = sent_by_removed_;
  for (const InputChannel& input : all_) count += input.channel->sent();
  return count;
}

std::uint64_t WorkerInputs::waiting_rows() const {
  std::uint64_t count = 0;
  for (const InputChannel& input : all_) count += input.channel->waiting_rows();
  return count;
}

}  // namespace weir
