#include "runtime/worker.hpp"

#include "schema/constraints.hpp"

namespace weir {

void Worker::add_input(Channel& channel, std::vector<Intake> by_binding) {
  merge_.add(channel);
  intakes_.push_back(std::move(by_binding));
}

void Worker::add_output(Channel& channel, plan::StreamId stream, const FeedTarget& target) {
  feeds_.emplace_back(machine_, stream, target, channel);
  if (std::ranges::find(outputs_, &channel) == outputs_.end()) outputs_.push_back(&channel);
}

Channel* Worker::work() {
  // Once every reader has failed, going on would only delay the report, perhaps for ever.
  if (!outputs_.empty() && std::ranges::all_of(outputs_, &Channel::is_abandoned)) {
    end(Ending::Broken);
    return nullptr;
  }
  if (const auto full = std::ranges::find_if(outputs_, &Channel::is_full); full != outputs_.end())
    return *full;
  Channel* awaited = take_inputs();
  if (!has_ended_) send_outputs();
  return awaited;
}

Channel* Worker::take_inputs() {
  merge_.refresh();
  while (!merge_.empty()) {
    const Merge::Cursor& first = merge_.first();
    if (first.news.batch) {
      take(first.entry(), first.rank);
      if (!merge_.advance()) return nullptr;
      continue;
    }
    machine_.observe(first.news.promise);
    if (first.news.ending == Ending::None) return first.channel;
    if (first.news.ending == Ending::Broken) break;
    merge_.remove_first();
  }
  end(merge_.empty() ? Ending::Complete : Ending::Broken);
  return nullptr;
}

void Worker::take(const Batch::Entry& entry, std::uint32_t rank) {
  const Intake& intake = intakes_[rank][entry.binding];
  const Machine::Port& port = machine_.port(intake.input);
  if (entry.rejection != nullptr) return machine_.reject(port, entry.row, *entry.rejection, *entry.origin);
  const auto fits = [&](const Column& column) { return meets_constraints(column, entry.row); };
  if (!std::ranges::all_of(intake.unchecked, fits) ||
      (entry.time == kNoTime && port.time && port.time->is_null(entry.row))) [[unlikely]] {
    // Else the reject's time would depend on which promises had come.
    machine_.observe(entry.time);
    machine_.screen(port, entry.row, intake.name);
    return;
  }
  const Nanos claimed_time = entry.claimed_time == kNoTime ? entry.time : entry.claimed_time;
  machine_.push(port, entry.row, {false, entry.time, claimed_time, rank, entry.origin, intake.name});
}

void Worker::end(Ending ending) {
  if (ending == Ending::Complete) {
    machine_.finish();
  } else {
    machine_.stop();
  }
  send_outputs();
  disconnect(ending);
}

void Worker::send_outputs() {
  for (Channel* output : outputs_) output->promise(machine_.now());
}

void Worker::disconnect(Ending ending) {
  has_ended_ = true;
  merge_.abandon();
  for (Channel* output : outputs_) output->close(ending);
}

}  // namespace weir
