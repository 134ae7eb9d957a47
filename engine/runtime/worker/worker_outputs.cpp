#include "runtime/worker/worker_outputs.hpp"

#include "base/assert.hpp"
#include "base/memory/give_back.hpp"

namespace weir {

using Reader = OutputChannel::Reader;

void WorkerOutputs::add(OutputChannel output) {
  if (end_reason_ != EndReason::None) return output.channel->close(end_reason_);
  has_had_any_ = true;
  bool lags = false;
  for (ChannelTarget& target : output.targets) {
    if (!target.after) continue;
    const std::uint64_t rows = rows_of(target, instance_.executor());
    target.after = std::min(*target.after, rows);
    lags = lags || *target.after < rows;
  }
  if (lags) {
    ++lagged_;
    behind_.push_back(std::move(output));
    return;
  }
  if (instance_.journal() != nullptr) announce_start(output, instance_.journal()->run_id());
  attach(std::move(output));
}

// A channel with `max_bytes` never goes live: it is its reader's only input, and that reader must end with
// it.
void WorkerOutputs::attach(OutputChannel channel) {
  Output& output = all_.emplace_back(Output{std::move(channel)});
  if (!create_writers(output)) return all_.pop_back();
  output.channel->attach_to_project();
  if (is_live_ && !output.max_bytes) output.channel->go_live();
}

bool WorkerOutputs::create_writers(Output& output) const {
  const Executor& executor = instance_.executor();
  output.writers.clear();
  for (ChannelTarget& target : output.targets) {
    const auto stream = executor.plan().find_stream(target.stream);
    if (stream) follow_columns(target, executor.plan().schema_of(*stream), *output.channel);
    if (!stream || (output.reader == Reader::Client &&
                    retyped_column(executor.plan().schema_of(*stream), target.layout.schema()))) {
      output.channel->close(EndReason::Interrupted);
      return false;
    }
    output.writers.emplace_back(
        executor, *stream, target, *output.channel,
        instance_.journal() != nullptr ? ChannelWriter::FullBatch::Hold : ChannelWriter::FullBatch::Send);
  }
  return true;
}

void WorkerOutputs::reattach(const std::set<std::string>& changed_tables) {
  const plan::Plan& plan = instance_.executor().plan();
  const auto follows_changed_table = [&](const ChannelTarget& target) {
    return std::ranges::any_of(plan.tables, [&](const plan::Table& table) {
      return changed_tables.contains(table.name) && plan.streams[table.changes].path == target.stream;
    });
  };
  all_.remove_if([&](Output& output) {
    if (output.reader != Reader::Client || std::ranges::none_of(output.targets, follows_changed_table))
      return !create_writers(output);
    output.channel->close(EndReason::Interrupted);
    return true;
  });
}

// Readers that are behind at the same moment share one replay, as each replay holds a copy of the state.
std::shared_ptr<Channel> WorkerOutputs::catch_up() {
  while (!behind_.empty()) {
    std::list<OutputChannel> group;
    const void* const live_reader = behind_.front().live_reader;
    for (auto output = behind_.begin(); output != behind_.end();) {
      const auto next = std::next(output);
      if (output->live_reader == live_reader) group.splice(group.end(), behind_, output);
      output = next;
    }
    catch_ups_.emplace_back(std::move(group), instance_, worker_);
  }
  std::shared_ptr<Channel> full;
  for (CatchUp& catch_up : catch_ups_) {
    for (OutputChannel& output : catch_up.advance()) {
      attach(std::move(output));
      ++caught_up_;
    }
    if (!full) full = catch_up.full_channel();
  }
  catch_ups_.remove_if([](const CatchUp& catch_up) { return catch_up.is_over(); });
  return full;
}

bool WorkerOutputs::drop_abandoned() {
  all_.remove_if([](const Output& output) { return output.channel->is_abandoned(); });
  return !has_had_any_ || !all_.empty() || is_behind();
}

std::shared_ptr<ChannelBase> WorkerOutputs::full() const {
  for (const Output& output : all_) {
    if (!output.max_bytes && output.channel->is_full()) return output.channel;
  }
  const auto full = std::ranges::find_if(push_channels_, &PushChannel::is_full);
  return full == push_channels_.end() ? nullptr : *full;
}

void WorkerOutputs::send() {
  WEIR_ASSERT(instance_.journal() == nullptr || !instance_.journal()->has_uncommitted_inputs(),
              "no row leaves a project before its input is in the journal");
  all_.remove_if([this](const Output& output) {
    // A client that keeps a copy of a table has to read it again.
    if (output.reader == Reader::Client &&
        std::ranges::any_of(output.writers, &ChannelWriter::has_missed_changes)) {
      output.channel->close(EndReason::Interrupted);
      return true;
    }
    output.carries_clock ? output.channel->send_watermark(instance_.executor().now())
                         : output.channel->send();
    if (!output.max_bytes || output.channel->waiting_bytes() <= *output.max_bytes) return false;
    output.on_overflow();
    output.channel->close(EndReason::Interrupted);
    return true;
  });
  // The state shrinks only after a burst, whose results may have filled any number of batches in one step.
  if (const std::size_t bytes = instance_.executor().state_bytes();
      bytes < std::exchange(state_bytes_, bytes)) {
    for (const Output& output : all_) output.channel->shed_batches();
    trim_malloc();
  }
}

void WorkerOutputs::announce_checkpoint() {
  for (const Output& output : all_) {
    if (output.reader == Reader::Sink) output.channel->announce({ControlMessage::Kind::Checkpoint});
  }
}

void WorkerOutputs::close_those_of(const void* live_reader) {
  all_.remove_if([&](const Output& output) {
    if (output.live_reader == live_reader) output.channel->close(EndReason::Interrupted);
    return output.live_reader == live_reader;
  });
}

void WorkerOutputs::go_live() {
  is_live_ = true;
  for (const Output& output : all_) {
    if (!output.max_bytes) output.channel->go_live();
  }
}

std::vector<std::shared_ptr<Channel>> WorkerOutputs::cancel_catch_ups() {
  for (CatchUp& catch_up : catch_ups_) behind_.splice(behind_.end(), catch_up.cancel());
  catch_ups_.clear();
  std::vector<std::shared_ptr<Channel>> channels;
  for (const OutputChannel& output : std::exchange(behind_, {})) channels.push_back(output.channel);
  for (const Output& output : all_) channels.push_back(output.channel);
  return channels;
}

void WorkerOutputs::close(EndReason end_reason) {
  end_reason_ = end_reason;
  for (const auto& channel : cancel_catch_ups()) channel->close(end_reason);
}

void WorkerOutputs::abort() {
  end_reason_ = EndReason::Failed;
  for (const auto& channel : cancel_catch_ups()) channel->abort();
}

}  // namespace weir
