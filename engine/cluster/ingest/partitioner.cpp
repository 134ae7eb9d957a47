#include "cluster/ingest/partitioner.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/hash.hpp"
#include "base/text.hpp"

namespace weir::cluster {
namespace {

constexpr std::size_t kMaxRejectTextBytes = std::size_t{64} * 1024;

std::size_t size_of(const RowLayout& layout, const std::byte* row) {
  std::size_t size = layout.size();
  for (const Place& place : layout.strings()) size += place.is_null(row) ? 0 : place.load<Text>(row).size;
  return size;
}

std::string_view truncated_text(std::string_view text, std::size_t max_size) {
  std::size_t size = std::min(text.size(), max_size);
  while (size < text.size() && size > 0 && is_utf8_continuation(text[size])) --size;
  return text.substr(0, size);
}

}  // namespace

Partitioner::Partitioner(const PartitionedProject& project, nats::Connection& connection, Retrier& retrier)
    : project_(project), jet_stream_(connection), retrier_(retrier) {
  for (std::size_t i = 0; i <= project.partitions(); ++i)
    messages_.push_back(
        {project.input_subject(i < project.partitions() ? std::to_string(i) : kAllPartitions)});
  for (plan::InputId input = 0; input < project.plan().inputs.size(); ++input)
    previews_.emplace_back(project.compiled.plan, input);
}

void Partitioner::Message::close_part() {
  if (series == nullptr) return;
  BinaryWriter out(parts);
  // Broadcast rows are numbered separately, and so have a series of their own.
  const std::string name = subject.ends_with(kAllPartitions) ? "all:" + series->name : series->name;
  InputPart{name, series->expires, first, events->bytes()}.write(out);
  series = nullptr;
  events->clear();
}

// The hash decides which partition holds a key's state, and so can never change.
std::size_t Partitioner::subject_for(plan::InputId input, const RowLayout& layout,
                                     const std::byte* row) const {
  const std::optional<std::size_t>& column = project_.partition_plan().key_columns[input];
  if (!column) return project_.is_broadcast(input) ? project_.partitions() : 0;
  const Column& key = layout[*column];
  if (key.place.is_null(row)) return 0;
  const std::string_view bytes =
      key.type.is_bytes()
          ? key.place.load<Text>(row).view()
          : std::string_view(reinterpret_cast<const char*>(row + key.place.offset), key.type.width());
  return Fingerprint().add(bytes).value() % project_.partitions();
}

void Partitioner::enforce_limits(InputRow& entry, plan::InputId input, const SourceDescriptor& descriptor) {
  const ProjectSettings& settings = project_.compiled.settings;
  const std::size_t max_text = scaled(kMaxRejectTextBytes, project_.max_message_size);
  const std::size_t max_row = scaled(kMaxInputRowBytes, project_.max_message_size);
  if (entry.origin != nullptr)
    entry.origin = &(origin_ = {entry.origin->source, truncated_text(entry.origin->raw, max_text)});
  if (entry.rejection != nullptr)
    entry.rejection =
        &(rejection_ = {entry.rejection->code, truncated_text(entry.rejection->message, max_text)});
  if (size_of(descriptor.layout, entry.row) > max_row) {
    blank_row_.resize(descriptor.layout.size());
    for (const Column& column : descriptor.layout.columns()) column.write(blank_row_.data(), {});
    entry.row = blank_row_.data();
    rejection_message_ = fmt::format("the row is larger than {}, which is the limit in a partitioned project",
                                     size_text(max_row));
    entry.rejection = &(rejection_ = {RejectCode::TooLong, rejection_message_});
  }
  if (entry.rejection != nullptr || settings.executor.clock != ClockKind::Event) return;
  const bool is_computed = entry.time == kNoTime && previews_[input].gives_times();
  entry.rejection =
      max_ahead_(is_computed ? previews_[input].time_of(entry.row).value_or(kNoTime) : entry.time);
}

const Rejection* Partitioner::add(Series& series, plan::InputId input, const SourceDescriptor& descriptor,
                                  const Batch::Entry& entry) {
  journal::RowEvent event{.delivery = {.is_live = true}, .row = entry};
  enforce_limits(event.row, input, descriptor);
  const std::size_t subject = subject_for(input, descriptor.layout, event.row.row);
  const bool is_broadcast = subject == project_.partitions();
  if (is_broadcast && has_keyed_rows_) flush();
  has_keyed_rows_ |= !is_broadcast;

  series.next.resize(messages_.size());
  RowNumber& number = series.next[subject];
  if (number.serial != series.serial) number = {series.serial, 0};
  Message& message = messages_[subject];
  if (message.series != &series || message.first.serial != series.serial) {
    message.close_part();
    message.series = &series;
    message.first = number;
  }
  event.source_number = std::ranges::find(message.descriptors, &descriptor) - message.descriptors.begin();
  if (event.source_number == message.descriptors.size())
    message.events->add(
        journal::SourceEvent{event.source_number, *message.descriptors.emplace_back(&descriptor)});
  message.events->add(event, descriptor);
  ++number.row;
  if (message.size() >= scaled(kTargetMessageBytes, project_.max_message_size)) flush();
  return event.row.rejection;
}

void Partitioner::send(std::vector<nats::Outgoing> messages) {
  if (messages.empty()) return;
  retrier_([&] {
    const auto outcomes = jet_stream_.publish_all(messages);
    std::vector<nats::Outgoing> left;
    const nats::NatsError* error = nullptr;
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
      if (std::holds_alternative<nats::Ack>(outcomes[i])) continue;
      error = &std::get<nats::NatsError>(outcomes[i]);
      left.push_back(std::move(messages[i]));
    }
    messages = std::move(left);
    if (error != nullptr) throw nats::NatsError(*error);
  });
}

void Partitioner::discard() {
  has_keyed_rows_ = false;
  for (Message& message : messages_) message = {message.subject};
}

// A partition looks for broadcast rows only before a message of its own. So after a broadcast every partition
// is sent a message, even an empty one.
void Partitioner::flush() {
  has_keyed_rows_ = false;
  const std::string header = InputHeader{wall_time()}.encoded();
  std::vector<std::string> texts;
  for (Message& message : messages_) {
    message.close_part();
    message.descriptors.clear();
    texts.push_back(header + std::exchange(message.parts, {}));
  }
  const bool has_broadcast = texts.back() != header;
  if (has_broadcast) send({{messages_.back().subject, texts.back()}});
  std::vector<nats::Outgoing> keyed;
  for (std::size_t i = 0; i < project_.partitions(); ++i) {
    if (has_broadcast || texts[i] != header) keyed.push_back({messages_[i].subject, texts[i]});
  }
  send(std::move(keyed));
}

}  // namespace weir::cluster
