#include "connectors/nats/subject_writer.hpp"

#include <charconv>
#include <utility>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "formats/binary/binary_codec.hpp"

namespace weir::nats {
namespace {

constexpr std::size_t kDefaultBatchRows = 10'000;
constexpr std::size_t kTargetMessageBytes = std::size_t{256} * 1024;
constexpr std::size_t kRoomForHeaders = 256;
const std::string kPositionHeader = "Weir-Position";

}  // namespace

SinkSettings SinkSettings::from(const ConnectorRequest& request) {
  const Settings& settings = request.settings;
  const std::optional<FileFormat> format = message_format(settings);
  std::vector<std::string> keys = Servers::with_connection_keys({"nats", "subject", "format", "batch"});
  if (format) keys.emplace_back("spreadsheet");
  settings.allow_only(keys);
  std::size_t rows = format == FileFormat::JsonLines ? 1 : kDefaultBatchRows;
  if (const Setting* batch = settings.find("batch")) {
    rows = batch->as_amount(Type::Int);
    if (rows == 0) fail_at(batch->where, "batch cannot be 0");
  }
  return {Servers::from(*settings.find("nats"), settings, request.folder),
          subject_of(settings, Wildcards::Forbidden),
          format,
          format ? formatter_for(*format, request.layout, settings) : nullptr,
          request.layout,
          rows};
}

SubjectWriter::SubjectWriter(const SinkSettings& settings, Connection& connection, std::string subject,
                             std::uint64_t id, std::function<void(const std::string&)> on_gap)
    : settings_(settings),
      jet_stream_(connection),
      subject_(std::move(subject)),
      id_(fmt::format("{:016x}", id)),
      on_gap_(std::move(on_gap)) {
  if (settings.formatter) {
    settings.formatter->append_header(message_prefix_);
    return;
  }
  std::string schema;
  BinaryWriter(schema).schema(settings.layout.schema());
  BinaryWriter(message_prefix_ = kBinaryMagic).text(schema);
}

bool SubjectWriter::read_position(const Stored& message) {
  const std::string start = fmt::format("{}: {} ", kPositionHeader, id_);
  const std::string_view headers = message.headers;
  const std::size_t at = headers.find(start);
  if (at == std::string_view::npos) return false;
  std::uint64_t last = 0;
  std::from_chars(headers.begin() + at + start.size(), headers.end(), last);
  written_ = std::max(written_, last);
  return true;
}

void SubjectWriter::read_last_message() {
  if (stream_.empty()) stream_ = jet_stream_.stream_of(subject_);
  const std::optional<Stored> last = jet_stream_.last_of(stream_, subject_);
  if (last) read_position(*last);
  last_sequence_ = last ? last->sequence : 0;
}

std::uint64_t SubjectWriter::last_written() {
  read_last_message();
  return written_;
}

std::size_t SubjectWriter::fill_message(std::span<const Row> rows, std::size_t max_bytes) {
  message_ = message_prefix_;
  std::size_t taken = 0;
  for (; taken < std::min(rows.size(), settings_.batch) &&
         (taken == 0 || message_.size() < kTargetMessageBytes);
       ++taken) {
    const std::size_t before = message_.size();
    settings_.formatter ? settings_.formatter->append_row(message_, rows[taken].bytes)
                        : BinaryWriter(message_).row(settings_.layout.columns(), rows[taken].bytes);
    if (message_.size() + kRoomForHeaders <= max_bytes) continue;
    message_.resize(before);
    break;
  }
  return taken;
}

// The message id deduplicates a resend that comes soon, even in a race. The expected sequence is not safe in
// a race, but rejects a resend that comes after the server has forgotten the id.
void SubjectWriter::send(std::span<const Row> rows) {
  const Ack ack = jet_stream_.publish(
      {subject_,
       message_,
       {{"Nats-Msg-Id", fmt::format("{} {}", id_, rows.front().number)},
        {"Nats-Expected-Last-Subject-Sequence", std::to_string(*std::exchange(last_sequence_, std::nullopt))},
        {kPositionHeader, fmt::format("{} {}", id_, rows.back().number)}}});
  if (!ack.is_duplicate) {
    last_sequence_ = ack.sequence;
  } else if (const auto earlier = jet_stream_.at(stream_, ack.sequence); earlier && read_position(*earlier)) {
    return;
  }
  written_ = rows.back().number;
}

void SubjectWriter::write(std::span<const Row> rows) {
  constexpr int kMaxConflicts = 10;
  for (int conflicts = 0; !rows.empty();) {
    if (!last_sequence_) read_last_message();
    while (!rows.empty() && rows.front().number <= written_) rows = rows.subspan(1);
    if (rows.empty()) return;
    const std::size_t max_bytes = jet_stream_.connection().max_message_size();
    const std::size_t taken = fill_message(rows, max_bytes);
    if (taken == 0) {
      on_gap_(fmt::format("a row is left out, as the server takes no message over {}", size_text(max_bytes)));
      written_ = rows.front().number;
      continue;
    }
    try {
      send(rows.first(taken));
      conflicts = 0;
    } catch (const NatsError& error) {
      if (error.code != NatsError::kWrongLastSequence || ++conflicts == kMaxConflicts) throw;
    }
  }
}

}  // namespace weir::nats
