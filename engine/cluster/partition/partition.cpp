#include "cluster/partition/partition.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "operators/core/state_format.hpp"
#include "runtime/admission/request_deduplicator.hpp"
#include "runtime/durability/run_event.hpp"

namespace weir::cluster {
namespace {

constexpr std::size_t kStatementOfError = 1;
// What a series takes beside its name: a node of a map, and what malloc adds.
constexpr std::size_t kSeriesOverhead = 120;

}  // namespace

Partition::Partition(const PartitionedProject& project, std::size_t number, std::string_view state,
                     std::uint64_t committed, Log& log, const Migration& migration)
    : project_(project),
      log_(log),
      is_first_(number == 0),
      executor_(project.compiled.plan, project.compiled.settings.executor, log),
      committed_(committed) {
  // Release 0.3.0 ran by the clock, and its checkpoints name no rule.
  executor_.set_uses_own_times(false);
  if (!state.empty()) restore(state, migration);
  const plan::Plan& plan = project.plan();
  for (plan::StreamId id = 0; id < plan.streams.size(); ++id) {
    // Every partition subscribes, even to streams that only the first publishes. Otherwise the others would
    // log those rows as unread.
    if (leaves_partitions(plan.streams[id]))
      executor_.graph().stream(id).subscribe(output_receivers_.emplace_back(*this, id));
  }
  for (const bool is_shared : {true, false}) {
    for (plan::NodeId id = 0; id < plan.nodes.size(); ++id) {
      const Location& statement = plan.nodes[id].statement;
      if (!statement.file || project.partition_plan().is_shared[id] != is_shared) continue;
      if (is_shared) shared_statements_.insert(statement.file_and_line());
      if (!is_shared) shared_statements_.erase(statement.file_and_line());
    }
  }
}

std::string Partition::save(std::uint64_t position) {
  std::erase_if(series_states_, [this](const auto& entry) {
    if (entry.second.expiry >= max_sent_at_) return false;
    series_bytes_ -= kSeriesOverhead + entry.first.size();
    return true;
  });
  std::string state;
  BinaryWriter out(state);
  for (const std::uint64_t number : {position, latest_message_, static_cast<std::uint64_t>(max_sent_at_),
                                     rows_made_, series_states_.size()})
    out.number(number);
  for (const auto& [series, series_state] : series_states_) {
    out.text(series);
    for (const std::uint64_t number :
         {series_state.next.serial, series_state.next.row, static_cast<std::uint64_t>(series_state.expiry)})
      out.number(number);
  }
  out.text(executor_.save());
  const auto [rejected, failed, late] = bad_rows();
  for (const std::uint64_t number : {rejected, failed, late}) out.number(number);
  out.number(executor_.uses_own_times() ? 1 : 0);
  saved_position_ = position;
  return state;
}

Partition::SeriesState& Partition::series_state_of(std::string_view series) {
  if (const auto known = series_states_.find(series); known != series_states_.end()) return known->second;
  series_bytes_ += kSeriesOverhead + series.size();
  return series_states_[std::string(series)];
}

void Partition::restore(std::string_view state, const Migration& migration) {
  BinaryReader in(state);
  saved_position_ = in.number();
  latest_message_ = in.number();
  max_sent_at_ = static_cast<Nanos>(in.number());
  rows_made_ = in.number();
  for (std::size_t left = in.count(); left > 0; --left) {
    SeriesState& series_state = series_state_of(in.text());
    series_state = {{in.number(), in.number()}, static_cast<Nanos>(in.number())};
  }
  const SavedState saved = decode_state(in.text());
  if (migration) {
    migration(saved, saved_position_, executor_);
  } else {
    executor_.restore(executor_.restorable(saved));
  }

  if (in.is_at_end()) return;
  restored_bad_rows_ = {in.number(), in.number(), in.number()};
  executor_.set_uses_own_times(in.number() != 0);
}

BadRowCounts Partition::bad_rows() const {
  return {restored_bad_rows_.rejected + executor_.faults().rejected,
          restored_bad_rows_.failed + executor_.faults().failed,
          restored_bad_rows_.late + executor_.late_rows_accepted()};
}

RowNumber Partition::position_of(const std::string& series) const {
  const auto series_state = series_states_.find(series);
  return series_state == series_states_.end() ? RowNumber() : series_state->second.next;
}

void Partition::run(const nats::Stored& message) {
  BinaryReader in(message.bytes);
  const InputHeader header = InputHeader::read(in);
  max_sent_at_ = std::max(max_sent_at_, header.sent_at);
  if (executor_.options().clock == ClockKind::Arrival) executor_.advance_to(header.sent_at);
  if (header.tick && header.tick->after == latest_message_) executor_.advance_to(header.tick->time);
  latest_message_ = message.sequence;
  while (!in.is_at_end()) run(InputPart::read(in));
}

void Partition::open(const journal::SourceEvent& event) {
  const std::optional<plan::InputId> input = find_input(executor_.plan(), event.source.input);
  admissions_.erase(event.number);
  if (!input)
    return log_.warning(
        fmt::format("the code has no input {}, so its rows are left out", event.source.input));
  admissions_.try_emplace(event.number, executor_, *input, event.source, Admission::Options{});
}

void Partition::run(const InputPart& part) {
  SeriesState& series_state = series_state_of(part.series);
  if (series_state.expiry < max_sent_at_) series_state = {};
  if (part.expires) series_state.expiry = shifted(max_sent_at_, RequestDeduplicator::kKeyLifetime);
  RowNumber number = part.first;
  for (events_.start_frame(part.events); !events_.is_at_end();) {
    const journal::Event event = events_.next();
    if (const auto* source = std::get_if<journal::SourceEvent>(&event)) {
      open(*source);
      continue;
    }
    if (number >= series_state.next) {
      const auto* row = std::get_if<journal::RowEvent>(&event);
      if (row == nullptr) {
        run_event(executor_, std::get<journal::SinkErrorEvent>(event));
      } else if (const auto admission = admissions_.find(row->source_number);
                 admission != admissions_.end()) {
        admission->second.run(executor_, {&row->row, 1}, row->delivery, ack_);
      }
    }
    ++number.row;
  }
  series_state.next = std::max(series_state.next, number);
}

bool Partition::is_shared_error(plan::StreamId stream, const std::byte* row) const {
  if (executor_.plan().streams[stream].path != "ERRORS") return false;
  const Column& statement = executor_.graph().stream(stream).layout()[kStatementOfError];
  return shared_statements_.contains(statement.place.load<Text>(row).view());
}

void Partition::publish(plan::StreamId stream, const std::byte* row) {
  if (!is_first_ && (project_.is_shared(stream) || is_shared_error(stream, row))) return;
  if (outputs_.empty() || outputs_.back().bytes.size() >= kTargetMessageBytes)
    outputs_.push_back({std::max(rows_made_, committed_)});
  OutputRows& record = outputs_.back();
  const std::size_t start = record.bytes.size();
  const StreamOperator& output = executor_.graph().stream(stream);
  record.add({stream, executor_.now(), output.claimed_time(), row}, output.layout());
  const bool fits = record.bytes.size() - start <= kMaxOutputRowBytes;
  if (fits && rows_made_++ >= committed_) return;
  record.bytes.resize(start);
  if (--record.count == 0) outputs_.pop_back();
  if (fits) return;
  const std::string why =
      fmt::format("the row is larger than {}, which is the limit for what leaves a partition",
                  size_text(kMaxOutputRowBytes));
  if (executor_.plan().streams[stream].role != plan::Stream::Role::Faults)
    return executor_.fail_subscriber(stream, why, row);
  log_.error(fmt::format("{}: {}", executor_.plan().uri_of(stream), why));
}

}  // namespace weir::cluster
