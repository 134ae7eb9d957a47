#include "runtime/worker/mailbox.hpp"

#include <algorithm>
#include <utility>

#include "base/per_thread.hpp"
#include "runtime/worker/ingress.hpp"

namespace weir {
namespace {

// Bounds a round, as the worker sends its output and checks for backpressure only between rounds.
constexpr int kRowsInRound = 256;

struct ThreadChannels {
  struct Entry {
    const Mailbox* mailbox;
    std::shared_ptr<PushChannel> channel;
  };

  ~ThreadChannels() {
    for (const Entry& entry : entries) entry.channel->retire();
  }

  std::vector<Entry> entries;
};

}  // namespace

void Mailbox::advance_access(Access access) {
  const std::uint64_t bits = std::uint64_t{static_cast<std::uint8_t>(access)} << kSequenceBits;
  for (std::uint64_t state = access_and_sequence_; access_in(state) < access;) {
    if (access_and_sequence_.compare_exchange_weak(state, (state & kSequenceMask) | bits)) return;
  }
}

// An abandoned channel may belong to an earlier mailbox at the same address.
PushChannel* Mailbox::channel_of_this_thread() const {
  for (const auto& [mailbox, channel] : of_this_thread<ThreadChannels>().entries) {
    if (mailbox == this && !channel->is_abandoned()) return channel.get();
  }
  return nullptr;
}

std::shared_ptr<PushChannel> Mailbox::open_channel(std::size_t capacity,
                                                   const std::shared_ptr<EventCount>& worker) {
  auto& entries = of_this_thread<ThreadChannels>().entries;
  std::erase_if(entries, [](const ThreadChannels::Entry& entry) { return entry.channel->is_abandoned(); });
  entries.reserve(entries.size() + 1);
  auto channel = std::make_shared<PushChannel>(capacity, worker, owner_);
  const std::scoped_lock lock(new_entries_mutex_);
  // Once access has ended, the worker may never look again.
  access() == Access::NoLonger ? channel->abandon() : new_channels_.push_back(channel);
  has_new_entries_ = true;
  entries.push_back({this, channel});
  return channel;
}

std::optional<std::uint64_t> Mailbox::take_sequence_number(bool is_worker) {
  for (std::uint64_t state = access_and_sequence_;;) {
    if (!admits(access_in(state), is_worker)) return std::nullopt;
    if (access_and_sequence_.compare_exchange_weak(state, state + 1)) return state & kSequenceMask;
  }
}

void Mailbox::post(Command command) {
  {
    const std::scoped_lock lock(new_entries_mutex_);
    WaitingCommand& waiting = new_commands_.emplace_back(WaitingCommand{0, std::move(command)});
    has_new_entries_ = true;
    waiting.sequence = access_and_sequence_++ & kSequenceMask;
  }
  owner_->wake();
}

void Mailbox::collect_new_entries() {
  const std::scoped_lock lock(new_entries_mutex_);
  has_new_entries_ = false;
  std::ranges::move(std::exchange(new_channels_, {}), std::back_inserter(channels_));
  std::ranges::move(std::exchange(new_commands_, {}), std::back_inserter(commands_));
}

void Mailbox::offer(PushChannel& channel, std::uint64_t limit) {
  const PushedRow* row = channel.front();
  if (row == nullptr || row->sequence >= limit) return channel.free_room();
  heads_.emplace_back(row->sequence, &channel);
  std::ranges::push_heap(heads_, std::greater{}, &Head::first);
}

void Mailbox::run_commands_before(std::uint64_t sequence) {
  while (!commands_.empty() && commands_.front().sequence < sequence) {
    const Command command = std::move(commands_.front().command);
    commands_.pop_front();
    ++done_;
    command();
  }
}

// Whatever happened before a sequence number below `limit` was sent before `limit` was read, and so is seen
// here.
bool Mailbox::run(Rows rows) {
  const std::uint64_t limit = accepted();
  if (limit == done_) return false;
  if (has_new_entries_) collect_new_entries();
  std::erase_if(channels_, [](const auto& channel) { return channel->is_used_up(); });
  heads_.clear();
  for (const auto& channel : channels_) {
    channel->refresh();
    offer(*channel, limit);
  }
  for (rows_left_ = kRowsInRound; !heads_.empty();) {
    std::ranges::pop_heap(heads_, std::greater{}, &Head::first);
    const auto [sequence, channel] = heads_.back();
    heads_.pop_back();
    run_commands_before(sequence);
    if (rows == Rows::Wait || rows_left_-- == 0) return true;
    const PushedRow& row = *channel->front();
    row.ingress->push(row.bytes, row.constraint_check);
    ++done_;
    channel->pop();
    offer(*channel, limit);
  }
  run_commands_before(limit);
  return false;
}

std::vector<Mailbox::Command> Mailbox::abandon() {
  advance_access(Access::NoLonger);
  collect_new_entries();
  for (const auto& channel : std::exchange(channels_, {})) channel->abandon();
  std::vector<Command> left;
  for (WaitingCommand& waiting : std::exchange(commands_, {})) left.push_back(std::move(waiting.command));
  return left;
}

}  // namespace weir
