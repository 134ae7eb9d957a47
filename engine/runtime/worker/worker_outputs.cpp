#include "runtime/worker/worker_outputs.hpp"

#include <fmt/core.h>

#include "base/assert.hpp"
#include "base/text.hpp"

namespace weir {

using Reader = OutputChannel::Reader;

std::optional<std::uint64_t> Outputs::rows_of(const FeedTarget& target) const {
  const auto stream = stage_.machine().plan().find_stream(target.stream);
  return stream ? std::optional(stage_.machine().graph().stream(*stream).rows()) : std::nullopt;
}

void Outputs::add(OutputChannel output) {
  if (ending_ != Ending::None) return output.channel->close(ending_);
  has_had_any_ = true;
  std::list<Output> added;
  bool lags = false;
  for (FeedTarget& target : added.emplace_back(Output{std::move(output)}).targets) {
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

void Outputs::announce_start(const Output& output) const {
  for (const FeedTarget& target : output.targets) {
    if (target.after)
      output.channel->announce({Notice::Kind::Start, {stage_.recorder()->run(), *target.after}},
                               target.binding);
  }
}

// A channel that may be broken off is a project's only input, which ends with it and so is never live.
void Outputs::attach(std::list<Output>& from) {
  from.remove_if([this](Output& output) { return !feed(output); });
  for (const Output& output : from) {
    if (is_live_ && !output.most_bytes) output.channel->go_live();
  }
  all_.splice(all_.end(), from);
}

bool Outputs::feed(Output& output) const {
  const Machine& machine = stage_.machine();
  output.feeds.clear();
  for (FeedTarget& target : output.targets) {
    const auto stream = machine.plan().find_stream(target.stream);
    if (stream) follow_columns(target, machine.plan().schema_of(*stream), *output.channel);
    if (!stream || (output.reader == Reader::Client &&
                    retyped_column(machine.plan().schema_of(*stream), target.layout.schema()))) {
      output.channel->close(Ending::Broken);
      return false;
    }
    output.feeds.emplace_back(machine, *stream, target, *output.channel,
                              stage_.recorder() != nullptr ? Feed::FullBatch::Hold : Feed::FullBatch::Send);
  }
  return true;
}

void Outputs::reattach(const std::set<std::string>& changed_tables) {
  const plan::Plan& plan = stage_.machine().plan();
  const auto follows_changed_table = [&](const FeedTarget& target) {
    return std::ranges::any_of(plan.tables, [&](const plan::Table& table) {
      return changed_tables.contains(table.name) && plan.streams[table.changes].path == target.stream;
    });
  };
  all_.remove_if([&](Output& output) {
    if (output.reader != Reader::Client || std::ranges::none_of(output.targets, follows_changed_table))
      return !feed(output);
    output.channel->close(Ending::Broken);
    return true;
  });
}

void Outputs::start_rerun() {
  rerunning_.swap(behind_);
  std::vector<Rerun::Stream> streams;
  for (const Output& output : rerunning_) {
    for (const FeedTarget& target : output.targets) streams.push_back({target, output.channel});
  }
  const Archive& archive = stage_.recorder()->archive();
  rerun_.emplace(archive, std::move(streams));
  std::size_t index = 0;
  for (Output& output : rerunning_) {
    for (FeedTarget& target : output.targets) {
      const std::uint64_t first = rerun_->position(index++);
      if (first != *target.after)
        archive.log.error(fmt::format("a reader of {}/{} misses {}, which the journal no longer has",
                                      archive.project, target.stream, counted(first - *target.after, "row")));
      target.after = first;
    }
    announce_start(output);
  }
}

// They have had all that the journal gives, and go on from the project's own numbers.
void Outputs::renumber_readers(const MissingRows& missing) {
  if (!stage_.recorder()->accepts_loss())
    throw Error(fmt::format("{}\n  hint: to go on with the rows that it gives, start once with --accept-loss",
                            missing.what()));
  stage_.recorder()->archive().log.warning(missing.what());
  for (Output& output : rerunning_) {
    for (FeedTarget& target : output.targets) target.after = rows_of(target).value_or(0);
    announce_start(output);
  }
}

void Outputs::catch_up() {
  if (!rerun_) start_rerun();
  std::size_t index = 0;
  for (const Output& output : rerunning_) {
    for (const FeedTarget& target : output.targets)
      rerun_->stream(index++).until = rows_of(target).value_or(0);
  }
  try {
    if (rerun_->run_some()) return;
  } catch (const MissingRows& missing) {
    renumber_readers(missing);
  }
  rerun_.reset();
  caught_up_ += rerunning_.size();
  attach(rerunning_);
}

bool Outputs::drop_abandoned() {
  all_.remove_if([](const Output& output) { return output.channel->is_abandoned(); });
  return !has_had_any_ || !all_.empty();
}

std::shared_ptr<Channel> Outputs::full() const {
  for (const Output& output : is_behind() ? rerunning_ : all_) {
    if (!output.most_bytes && output.channel->is_full()) return output.channel;
  }
  return nullptr;
}

void Outputs::send() {
  WEIR_ASSERT(stage_.recorder() == nullptr || !stage_.recorder()->has_uncommitted_inputs(),
              "no row leaves a project before its input is in the journal");
  all_.remove_if([this](const Output& output) {
    output.carries_clock ? output.channel->promise(stage_.machine().now()) : output.channel->send();
    if (!output.most_bytes || output.channel->waiting_bytes() <= *output.most_bytes) return false;
    output.on_overflow();
    output.channel->close(Ending::Broken);
    return true;
  });
}

void Outputs::tell_of_checkpoint() {
  for (const Output& output : all_) {
    if (output.reader == Reader::Sink) output.channel->announce({Notice::Kind::Checkpoint});
  }
}

void Outputs::close_those_of(const LiveConnector& connector) {
  all_.remove_if([&](const Output& output) {
    if (output.connector == &connector) output.channel->close(Ending::Broken);
    return output.connector == &connector;
  });
}

void Outputs::go_live() {
  is_live_ = true;
  for (const Output& output : all_) {
    if (!output.most_bytes) output.channel->go_live();
  }
}

void Outputs::close(Ending ending) {
  ending_ = ending;
  for (const std::list<Output>* outputs : {&all_, &rerunning_, &behind_}) {
    for (const Output& output : *outputs) output.channel->close(ending);
  }
}

void Outputs::break_off() {
  ending_ = Ending::Failed;
  for (const std::list<Output>* outputs : {&all_, &rerunning_, &behind_}) {
    for (const Output& output : *outputs) output.channel->break_off();
  }
}

}  // namespace weir
