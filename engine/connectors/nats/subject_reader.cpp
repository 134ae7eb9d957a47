#include "connectors/nats/subject_reader.hpp"

#include <utility>

#include <fmt/core.h>

#include "connectors/nats/retrier.hpp"

namespace weir::nats {

SourceSettings SourceSettings::from(const ConnectorRequest& request) {
  const Settings& settings = request.settings;
  const std::optional<FileFormat> format = message_format(settings);
  const std::vector<std::string> keys = Servers::with_connection_keys({"nats", "subject", "format", "start"});
  if (!format) settings.allow_only(keys);
  TextTarget target = TextTarget::of(request, format.value_or(FileFormat::Csv), TextOrigin::Connection, keys);
  const Setting* start = settings.find("start");
  return {Servers::from(*settings.find("nats"), settings, request.folder),
          subject_of(settings, Wildcards::Allowed), format, std::move(target),
          start != nullptr && start->one_of({"first", "new"}) == "new"};
}

SubjectReader::SubjectReader(const SourceSettings& settings, std::function<void(const std::string&)> on_gap,
                             Log& log)
    : settings_(settings),
      on_gap_(std::move(on_gap)),
      connection_(settings.servers),
      rows_(settings.target, settings.format, settings.subject, log) {}

SubjectReader::Start SubjectReader::start_at(std::uint64_t sequence) {
  stream_ = jet_stream_.stream_of(settings_.subject);
  const StreamState state = jet_stream_.state_of(stream_);
  const bool is_new_stream = sequence > state.last + 1;
  created_ = state.created;
  expected_ = sequence;
  if (sequence == 0 || is_new_stream)
    expected_ =
        settings_.starts_at_end && !is_new_stream ? state.last + 1 : std::max<std::uint64_t>(state.first, 1);
  consumer_.emplace(jet_stream_, stream_, settings_.subject, expected_ - 1);
  return {expected_, is_new_stream};
}

// A JetStream consumer skips trimmed messages without saying so.
void SubjectReader::check_for_gap() {
  const std::uint64_t first = jet_stream_.state_of(stream_).first;
  next_gap_check_ = steady_time() + kSecond;
  if (const std::uint64_t end = std::min(first, unchecked_->sequence); end > expected_)
    on_gap_(fmt::format("the stream {} no longer has its messages {} to {}", stream_, expected_, end - 1));
}

// Replicas may disagree on when a stream was created, and one may lag. So a stream counts as new only if both
// its creation time and its contents have changed.
void SubjectReader::check_for_new_stream() {
  const StreamState state = jet_stream_.state_of(stream_);
  if (state.created == created_) return;
  if (expected_ <= state.last + 1) {
    const std::optional<Stored> latest = latest_hash_ ? jet_stream_.at(stream_, expected_ - 1) : std::nullopt;
    if (!latest || std::hash<std::string_view>()(latest->bytes) == latest_hash_) return;
  }
  created_ = state.created;
  expected_ = std::max<std::uint64_t>(state.first, 1);
  consumer_.emplace(jet_stream_, stream_, settings_.subject, expected_ - 1);
  latest_hash_.reset();
  unchecked_.reset();
  throw NewStream();
}

std::optional<Incoming> SubjectReader::next(Nanos timeout) {
  may_be_new_stream_ |= consumer_->lacks_consumer();
  if (!unchecked_) unchecked_ = consumer_->next(timeout);
  if (may_be_new_stream_) check_for_new_stream();
  may_be_new_stream_ = false;
  if (!unchecked_) return std::nullopt;
  if (unchecked_->sequence != expected_ && steady_time() >= next_gap_check_) check_for_gap();
  expected_ = unchecked_->sequence + 1;
  latest_hash_ = std::hash<std::string_view>()(unchecked_->bytes);
  return std::exchange(unchecked_, std::nullopt);
}

}  // namespace weir::nats
