#include "runtime/worker/worker_outputs.hpp"

#include <fmt/core.h>

#include "base/assert.hpp"
#include "base/text.hpp"

namespace weir {

using Reader = OutputChannel::Reader;

std::optional<std::uint64_t> WorkerOutputs::rows_of(const ChannelTarget& target) const {
  const auto stream = instance_.executor().plan().find_stream(target.stream);
  return stream ? std::optional(instance_.executor().graph().stream(*stream).rows()) : std::nullopt;
}

void WorkerOutputs::add(OutputChannel output) {
  if (end_reason_ != EndReason::None) return output.channel->close(end_reason_);
  has_had_any_ = true;
  std::list<Output> added;
  bool lags = false;
  for (ChannelTarget& target : added.emplace_back(Output{std::move(output)}).targets) {
    if (!target.after) continue;
    const std::uint64_t rows = rows_of(target).value_or(0);
    target.after = std::min(*target.after, rows);
    lags = lags || *target.after < rows;
  }
  if (lags) {
    ++lagged_;
    return behind_.splice(behind_.end(), added);
  }
  announce_start(added.front());
  attach(added);
}

void WorkerOutputs::announce_start(const Output& output) const {
  for (const ChannelTarget& target : output.targets) {
    if (target.after)
      output.channel->announce({ControlMessage::Kind::Start, {instance_.journal()->run_id(), *target.after}},
                               target.binding);
  }
}

// A channel with `max_bytes` never goes live: it is its reader's only input, and that reader must end with
// it.
void WorkerOutputs::attach(std::list<Output>& from) {
  from.remove_if([this](Output& output) { return !create_writers(output); });
  for (const Output& output : from) {
    if (is_live_ && !output.max_bytes) output.channel->go_live();
  }
  all_.splice(all_.end(), from);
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

void WorkerOutputs::start_backfill() {
  backfilling_.swap(behind_);
  std::vector<OutputBackfill::Stream> streams;
  for (const Output& output : backfilling_) {
    for (const ChannelTarget& target : output.targets) streams.push_back({target, output.channel});
  }
  const JournalHandle& journal_handle = instance_.journal()->journal_handle();
  backfill_.emplace(journal_handle, std::move(streams));
  std::size_t index = 0;
  for (Output& output : backfilling_) {
    for (ChannelTarget& target : output.targets) {
      const std::uint64_t first = backfill_->position(index++);
      if (first != *target.after)
        journal_handle.log.error(fmt::format("a reader of {}/{} misses {}, which the journal no longer has",
                                             journal_handle.project, target.stream,
                                             counted(first - *target.after, "row")));
      target.after = first;
    }
    announce_start(output);
  }
}

// The readers have received all that the journal can reproduce, and continue from the project's own row
// numbers.
void WorkerOutputs::renumber_readers(const MissingRows& missing) {
  if (!instance_.journal()->accepts_loss())
    throw Error(fmt::format("{}\n  hint: to go on with the rows that it gives, start once with --accept-loss",
                            missing.what()));
  instance_.journal()->journal_handle().log.warning(missing.what());
  for (Output& output : backfilling_) {
    for (ChannelTarget& target : output.targets) target.after = rows_of(target).value_or(0);
    announce_start(output);
  }
}

void WorkerOutputs::catch_up() {
  if (!backfill_) start_backfill();
  std::size_t index = 0;
  for (const Output& output : backfilling_) {
    for (const ChannelTarget& target : output.targets)
      backfill_->stream(index++).until = rows_of(target).value_or(0);
  }
  try {
    if (backfill_->run_some()) return;
  } catch (const MissingRows& missing) {
    renumber_readers(missing);
  }
  backfill_.reset();
  caught_up_ += backfilling_.size();
  attach(backfilling_);
}

bool WorkerOutputs::drop_abandoned() {
  all_.remove_if([](const Output& output) { return output.channel->is_abandoned(); });
  return !has_had_any_ || !all_.empty();
}

std::shared_ptr<Channel> WorkerOutputs::full() const {
  for (const Output& output : is_behind() ? backfilling_ : all_) {
    if (!output.max_bytes && output.channel->is_full()) return output.channel;
  }
  return nullptr;
}

void WorkerOutputs::send() {
  WEIR_ASSERT(instance_.journal() == nullptr || !instance_.journal()->has_uncommitted_inputs(),
              "no row leaves a project before its input is in the journal");
  all_.remove_if([this](const Output& output) {
    output.carries_clock ? output.channel->send_watermark(instance_.executor().now())
                         : output.channel->send();
    if (!output.max_bytes || output.channel->waiting_bytes() <= *output.max_bytes) return false;
    output.on_overflow();
    output.channel->close(EndReason::Interrupted);
    return true;
  });
}

void WorkerOutputs::announce_checkpoint() {
  for (const Output& output : all_) {
    if (output.reader == Reader::Sink) output.channel->announce({ControlMessage::Kind::Checkpoint});
  }
}

void WorkerOutputs::close_those_of(const LiveConnector& connector) {
  all_.remove_if([&](const Output& output) {
    if (output.connector == &connector) output.channel->close(EndReason::Interrupted);
    return output.connector == &connector;
  });
}

void WorkerOutputs::go_live() {
  is_live_ = true;
  for (const Output& output : all_) {
    if (!output.max_bytes) output.channel->go_live();
  }
}

void WorkerOutputs::close(EndReason end_reason) {
  end_reason_ = end_reason;
  for (const std::list<Output>* outputs : {&all_, &backfilling_, &behind_}) {
    for (const Output& output : *outputs) output.channel->close(end_reason);
  }
}

void WorkerOutputs::abort() {
  end_reason_ = EndReason::Failed;
  for (const std::list<Output>* outputs : {&all_, &backfilling_, &behind_}) {
    for (const Output& output : *outputs) output.channel->abort();
  }
}

}  // namespace weir
