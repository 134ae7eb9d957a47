#include "runtime/worker.hpp"

namespace weir {

Worker::Worker(std::shared_ptr<const plan::Plan> plan, const ProjectSettings& settings, Log& log)
    : settings_(settings),
      host_(std::make_shared<detail::Host>(std::move(plan), settings.machine, log)),
      clock_(*host_, settings),
      intake_(*host_, clock_) {}

void Worker::post(Inbox::Command command) {
  if (current == this) return host_->post(std::move(command));
  const std::scoped_lock lock(handover_);
  has_thread_ ? inbox_.post(std::move(command)) : command();
}

void Worker::request_end(Ending ending) {
  requested_end_ = ending;
  bell_.ring();
}

std::uint64_t Worker::accepted() const {
  std::uint64_t count = inbox_.accepted();
  for (const Channel* input : inputs_) count += input->sent();
  return count;
}

void Worker::add_input(Channel& channel, std::vector<Inflow> by_binding) {
  inputs_.push_back(&channel);
  merge_.add(channel);
  intake_.add_channel(std::move(by_binding));
}

void Worker::add_output(Channel& channel, plan::StreamId stream, const FeedTarget& target) {
  feeds_.emplace_back(machine(), stream, target, channel);
  if (std::ranges::find(outputs_, &channel) == outputs_.end()) outputs_.push_back(&channel);
}

void Worker::expect_thread(bool is_live) {
  const std::scoped_lock lock(handover_);
  has_thread_ = true;
  is_live_ = is_live;
  inbox_.move_on_to(is_live ? Inbox::Access::Anyone : Inbox::Access::NoLonger);
}

void Worker::leave_thread() {
  current = nullptr;
  const std::scoped_lock lock(handover_);
  has_thread_ = false;
  for (const Inbox::Command& command : inbox_.abandon()) command();
}

Conduit* Worker::full_output() const {
  if (const auto full = std::ranges::find_if(outputs_, &Channel::is_full); full != outputs_.end())
    return *full;
  const auto full = std::ranges::find_if(push_channels_, &PushChannel::is_full);
  return full == push_channels_.end() ? nullptr : full->get();
}

std::optional<Worker::Pause> Worker::work() {
  // Once every reader has failed, going on would only delay the report, perhaps for ever.
  if (!is_live_ && !outputs_.empty() && std::ranges::all_of(outputs_, &Channel::is_abandoned))
    return end_recorded(Ending::Broken);
  if (Conduit* full = full_output()) return Pause{full};
  const std::optional<Pause> pause = has_read_recorded_ ? take_live() : take_recorded();
  if (has_ended_) return std::nullopt;
  send_outputs();
  done_.store(batches_done_ + inbox_.done(), std::memory_order_release);
  return pause;
}

// Here and below, commands run after the batches are received. A subscription that was made before a push to
// another project is then in force when that push's rows come.
std::optional<Worker::Pause> Worker::take_recorded() {
  merge_.refresh();
  inbox_.run(nullptr);
  while (!merge_.empty()) {
    const Merge::Cursor& first = merge_.first();
    if (first.news.is_live) {
      live_inputs_.push_back(merge_.take_first());
    } else if (first.news.batch) {
      intake_.take(first.entry(), first.rank, false);
      if (merge_.advance()) continue;
      ++batches_done_;
      return std::nullopt;
    } else {
      intake_.observe(first.news.promise);
      if (first.news.ending == Ending::None) return Pause{first.channel};
      if (first.news.ending == Ending::Broken && !is_live_) return end_recorded(Ending::Broken);
      merge_.take_first();
    }
  }
  return end_recorded(Ending::Complete);
}

std::optional<Worker::Pause> Worker::end_recorded(Ending ending) {
  has_read_recorded_ = true;
  if (is_live_) {
    for (Channel* output : outputs_) output->go_live();
  } else {
    end(ending);
  }
  return std::nullopt;
}

std::optional<Worker::Pause> Worker::take_live() {
  const Ending ending = requested_end_;
  if (ending != Ending::None) inbox_.move_on_to(Inbox::Access::NoLonger);
  for (Merge::Cursor& input : live_inputs_) {
    if (!input.news.batch) input.news = input.channel->receive();
  }
  if (clock_.is_arrival()) clock_.tick();
  inbox_.run(&intake_);
  const bool had_batches = take_live_batches();
  const Nanos until = clock_.tick();
  if (had_batches) return std::nullopt;
  if (ending != Ending::None && inbox_.done() == inbox_.accepted()) end(ending);
  return Pause{.until = until};
}

bool Worker::take_live_batches() {
  const std::uint64_t before = batches_done_;
  // The slowest publisher sets the pace, so that a quick one's clock makes no row late.
  Nanos promise = live_inputs_.empty() ? kNoTime : kEndOfTime;
  for (Merge::Cursor& input : live_inputs_) {
    promise = std::min(promise, input.news.promise);
    if (!input.news.batch) continue;
    for (const Batch::Entry& entry : input.news.batch->entries()) intake_.take(entry, input.rank, true);
    input.channel->release(std::move(input.news.batch));
    ++batches_done_;
  }
  if (promise != kNoTime) intake_.observe(promise);
  return batches_done_ != before;
}

void Worker::end(Ending ending) {
  ending == Ending::Complete ? host_->finish() : host_->stop();
  send_outputs();
  disconnect(ending);
}

void Worker::give_up() {
  host_->note_failure();
  disconnect(Ending::Broken);
}

void Worker::send_outputs() {
  for (Channel* output : outputs_) output->promise(machine().now());
}

void Worker::disconnect(Ending ending) {
  inbox_.move_on_to(Inbox::Access::NoLonger);
  for (Channel* input : inputs_) input->abandon();
  for (Channel* output : outputs_) output->close(ending);
  has_ended_ = true;
}

}  // namespace weir
