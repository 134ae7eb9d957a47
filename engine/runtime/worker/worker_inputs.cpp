#include "runtime/worker/worker_inputs.hpp"

#include <limits>

#include "base/time/clocks.hpp"

namespace weir {
namespace {

bool open_routes(OpenInput& input) { return std::ranges::all_of(input.ingresses, &Ingress::open); }

}  // namespace

void WorkerInputs::take_control_message(const InputRow& entry, OpenInput& from) {
  using Kind = ControlMessage::Kind;
  const ControlMessage& message = control_message_in(entry);
  if (message.kind != Kind::WarmUp && message.kind != Kind::Live)
    return from.ingresses[entry.binding].take(message, from.ack);
  from.is_warming_up = message.kind == Kind::WarmUp;
  if (!from.is_warming_up) clock_.observe(entry.time, journal::ClockEvent::Kind::EndWarmUp);
}

void WorkerInputs::take_entries(std::span<const InputRow> entries, OpenInput& from, InputMode mode) {
  while (!entries.empty()) {
    const InputRow& first = entries.front();
    const auto ends_run = [&](const InputRow& entry) {
      return first.is_control_message || entry.is_control_message || entry.binding != first.binding ||
             entry.is_warm_up != first.is_warm_up;
    };
    const std::span run(entries.begin(), std::find_if(entries.begin() + 1, entries.end(), ends_run));
    const Delivery delivery{from.priority, mode == InputMode::Live,
                            from.carries_clock ? first.is_warm_up : from.is_warming_up};
    first.is_control_message ? take_control_message(first, from)
                             : from.ingresses[first.binding].take(run, delivery, from.ack);
    entries = entries.subspan(run.size());
  }
}

// A publisher that has read its history and waits for a live row may move its clock while it is idle. That
// must not silence a project that is live.
void WorkerInputs::observe(Nanos watermark, const TimeMerge::Cursor& from) {
  using Kind = journal::ClockEvent::Kind;
  clock_.observe(watermark,
                 from.input->is_warming_up && !from.poll.is_live ? Kind::ObserveHistory : Kind::Observe);
}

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
  std::unique_lock lock(mutex_);
  OpenInput& added = all_.emplace_back();
  static_cast<InputChannel&>(added) = std::move(input);
  lock.unlock();
  added.priority = priority_for(added);
  const Ingress::Options options{added.checks_max_ahead, added.on_end != nullptr};
  for (InputRoute& route : std::exchange(added.routes, {}))
    added.ingresses.emplace_back(std::move(route), options, instance_, clock_);
  if (is_abandoned_) return abandon();
  if (!open_routes(added)) return remove(added, Removal::Abandoned);
  if (added.is_warming_up) clock_.observe(0, journal::ClockEvent::Kind::ExpectHistory);
  if (!added.starts_live) return merge_.add(added);
  live_.push_back({&added, added.channel->receive()});
}

void WorkerInputs::remove(OpenInput& input, Removal removal) {
  // A drained channel is abandoned only after its confirmation, for which its source may wait.
  if (removal == Removal::Abandoned) input.channel->abandon();
  input.ack.is_complete = removal == Removal::Drained;
  const std::scoped_lock lock(mutex_);
  sent_by_removed_ += input.channel->released();
  ended_.splice(ended_.end(), all_,
                std::ranges::find_if(all_, [&](const OpenInput& other) { return &other == &input; }));
}

void WorkerInputs::confirm() {
  for (OpenInput& input : all_) {
    input.confirmed = input.ack.counts();
    input.channel->confirm();
  }
  for (; !ended_.empty(); ended_.pop_front()) {
    OpenInput& input = ended_.front();
    if (input.ack.is_complete) input.channel->confirm();
    input.channel->abandon();
    if (input.on_end) input.on_end(input.ack);
  }
}

void WorkerInputs::reopen() {
  const auto is_gone = [this](const TimeMerge::Cursor& cursor) {
    if (open_routes(*cursor.input)) return false;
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
      const std::span rows = merge_.next_rows();
      take_entries(rows, *first.input, InputMode::Recorded);
      if (merge_.advance(rows.size())) continue;
      ++done_;
      return {};
    } else {
      observe(first.poll.watermark, first);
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
    const std::size_t count = timed_.size() == 1 ? first.poll.batch->entries().size() - first.next : 1;
    take_entries({&first.entry(), count}, *first.input, InputMode::Live);
    first.next += count;
    if (first.next == first.poll.batch->entries().size()) return release(first);
  }
}

bool WorkerInputs::run_live() {
  const std::uint64_t before = done_;
  // With no rows, the clock goes only as far as the slowest publisher's.
  Nanos watermark = kEndOfTime;
  const TimeMerge::Cursor* slowest = nullptr;
  timed_.clear();
  for (TimeMerge::Cursor& cursor : live_) {
    OpenInput& input = *cursor.input;
    const Nanos own =
        input.checks_max_ahead && input.carries_clock && clock_.is_too_far_ahead(cursor.poll.watermark)
            ? kNoTime
            : cursor.poll.watermark;
    if (input.carries_clock && own < watermark) std::tie(watermark, slowest) = std::pair(own, &cursor);
    if (!cursor.poll.batch) continue;
    if (input.carries_clock && cursor.time() != kNoTime) {
      timed_.push_back(&cursor);
      continue;
    }
    take_entries(std::span(cursor.poll.batch->entries()).subspan(cursor.next), input, InputMode::Live);
    release(cursor);
  }
  run_by_time();
  if (watermark != kNoTime && slowest != nullptr) observe(watermark, *slowest);
  std::erase_if(live_, [this](const TimeMerge::Cursor& cursor) {
    if (cursor.poll.end_reason != EndReason::None) remove(*cursor.input, Removal::Drained);
    return cursor.poll.end_reason != EndReason::None;
  });
  return done_ != before;
}

void WorkerInputs::abandon(const Channel& channel) {
  std::erase_if(live_, [&](const TimeMerge::Cursor& cursor) {
    if (cursor.input->channel.get() != &channel) return false;
    remove(*cursor.input, Removal::Abandoned);
    return true;
  });
}

void WorkerInputs::abandon() {
  is_abandoned_ = true;
  merge_ = {};
  live_.clear();
  while (!all_.empty()) remove(all_.front(), Removal::Abandoned);
  for (OpenInput& input : ended_) {
    input.ack.counts() = input.confirmed;
    input.ack.is_complete = false;
  }
  confirm();
}

std::uint64_t WorkerInputs::sent() const {
  const std::scoped_lock lock(mutex_);
  std::uint64_t count = sent_by_removed_;
  for (const OpenInput& input : all_) count += input.channel->sent();
  return count;
}

std::uint64_t WorkerInputs::waiting_rows() const {
  std::uint64_t count = 0;
  for (const OpenInput& input : all_) count += input.channel->waiting_rows();
  return count;
}

}  // namespace weir
