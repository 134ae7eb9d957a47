#include "connectors/nats/nats_sink.hpp"

#include <algorithm>
#include <charconv>
#include <numeric>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "connectors/common/format_choice.hpp"
#include "connectors/nats/nats_connectors.hpp"
#include "connectors/nats/subjects.hpp"
#include "formats/binary/binary_codec.hpp"

namespace weir::nats {
namespace {

constexpr std::size_t kDefaultBatchRows = 10'000;
constexpr std::size_t kTargetMessageBytes = std::size_t{256} * 1024;
const std::string kPositionHeader = "Weir-Position";

}  // namespace

NatsSink::NatsSink(const ConnectorRequest& request, std::optional<Partition> partition)
    : servers_(Servers::from(*request.settings.find("nats"), request.settings, request.folder)),
      subject_(subject_of(request.settings, Wildcards::Forbidden)),
      stream_name_(request.stream_name),
      partition_(std::move(partition)) {
  request.allow(Servers::with_connection_keys({"subject", "batch"}));
  if (partition_) subject_ += fmt::format(".{}", partition_->number);
  const Format& format = format_of(request.settings, request.registry, "jsonl");
  encoder_ = encoder_for(format, request, Carrier::Message);
  batch_ = format.name == "jsonl" ? 1 : kDefaultBatchRows;
  if (const Setting* batch = request.settings.find("batch")) {
    batch_ = batch->as_amount(Type::Int);
    if (batch_ == 0) fail_at(batch->where, "batch cannot be 0");
  }
}

std::optional<std::uint64_t> NatsSink::inspect(const SinkPosition& position) {
  rows_at_start_ = position.max_rows;
  return position.rows;
}

// Stored messages have this id, so the way in which it is made must not change.
void NatsSink::choose_writer_id(std::uint64_t run) {
  Fingerprint hash = partition_ ? Fingerprint().add(run).add(partition_->stream).add(subject_)
                                : Fingerprint().add(stream_name_).add(subject_).add(run);
  if (epoch_ != 0) hash.add(epoch_);
  writer_id_ = fmt::format("{:016x}", hash.value());
}

void NatsSink::start_epoch(std::uint64_t run, std::uint64_t after) {
  ++epoch_;
  planned_ = {};
  acknowledged_ = 0;
  context_->store_position(written_ = after, commit());
  choose_writer_id(run);
}

std::optional<std::uint64_t> NatsSink::open(ConnectorContext& context, const SinkPosition& position) {
  context_ = &context;
  rows_at_start_ = rows_at_start_.value_or(position.max_rows);
  if (!is_compared_ && !position.offset.empty()) {
    BinaryReader in(position.offset);
    for (std::uint64_t* number : {&epoch_, &planned_.first, &planned_.last, &acknowledged_})
      *number = in.number();
  }
  position.has_lost_rows ? start_epoch(position.run, position.rows) : choose_writer_id(position.run);
  written_ = std::max(written_, position.rows);

  link_ = std::make_unique<Link>(servers_);
  link_->stream = link_->jet_stream.state_of(link_->jet_stream.stream_of(subject_));
  link_->stored_subject = stored_subject(link_->stream, subject_);
  read_last_message();
  if (!std::exchange(is_compared_, true) && written_ > *rows_at_start_) {
    context.report_gap(0, fmt::format("the journal is damaged: it lacks {} that the subject has had",
                                      counted(written_ - *rows_at_start_, "row")));
    start_epoch(position.run, *rows_at_start_);
  }
  if (unsent_ && outgoing(*unsent_).size() <= link_->stream.max_message_size) send_unsent();
  unsent_.reset();
  return written_;
}

std::string NatsSink::commit() {
  std::string offset;
  for (const std::uint64_t number : {epoch_, planned_.first, planned_.last, acknowledged_})
    BinaryWriter(offset).number(number);
  return offset;
}

void NatsSink::close() {
  link_.reset();
  unsent_.reset();
  written_ = acknowledged_ = 0;
}

std::uint64_t NatsSink::position_in(const Stored& message) const {
  const std::string start = fmt::format("{}: {} ", kPositionHeader, writer_id_);
  const std::string_view headers = message.headers;
  const std::size_t at = headers.find(start);
  if (at == std::string_view::npos) return 0;
  std::uint64_t last = 0;
  std::from_chars(headers.begin() + at + start.size(), headers.end(), last);
  return last;
}

void NatsSink::read_last_message() {
  const std::optional<Stored> last =
      link_->jet_stream.last_of(link_->stream.spec.name, link_->stored_subject);
  const std::uint64_t position = last ? position_in(*last) : 0;
  // Limits and purges remove the oldest messages first.
  if (position != 0 && position < acknowledged_ && !link_->stream.is_consumed())
    context_->report_gap(partition_ ? 0 : acknowledged_ - position,
                         fmt::format("the stream {} has lost its latest messages", link_->stream.spec.name));
  acknowledged_ = position;
  written_ = std::max(written_, position);
  link_->last_sequence = last ? last->sequence : 0;
}

// The message id deduplicates a resend that comes soon, even in a race. The expected sequence is not safe in
// a race, but rejects a resend that comes after the server has forgotten the id.
Outgoing NatsSink::outgoing(const Message& message) const {
  const auto [first, last] = message.rows;
  Outgoing result{
      subject_,
      message.bytes,
      {{"Nats-Msg-Id", partition_ && last != first ? fmt::format("{} {}-{}", writer_id_, first, last)
                                                   : fmt::format("{} {}", writer_id_, first)},
       {kPositionHeader, fmt::format("{} {}", writer_id_, last)}}};
  if (!link_->stream.is_consumed() && link_->stored_subject == subject_)
    result.headers["Nats-Expected-Last-Subject-Sequence"] = std::to_string(link_->last_sequence);
  return result;
}

// Each attempt encodes a whole message, as a format with a footer cannot be cut.
NatsSink::Message NatsSink::encode(const RowBatch& rows, std::span<const std::uint64_t> numbers,
                                   std::size_t& count) {
  const std::size_t limit = link_->stream.max_message_size;
  while (true) {
    Message message{{}, {numbers.front(), numbers[count - 1]}, numbers[partition_ ? count - 1 : 0]};
    encoder_->begin(message.bytes);
    encoder_->encode(rows.slice(0, count), message.bytes);
    encoder_->end(message.bytes);
    const std::size_t size = outgoing(message).size();
    const std::size_t room = count == 1 ? limit : std::min(limit, kTargetMessageBytes);
    if (size <= room) return message;
    count = count == 1 ? 0 : std::max<std::size_t>(count * room / size * 9 / 10, 1);
    if (count == 0) return message;
  }
}

void NatsSink::send_unsent() {
  constexpr int kMaxConflicts = 10;
  Link& link = *link_;
  Message& message = *unsent_;
  for (int conflicts = 0; written_ < message.rows.first;) {
    try {
      const Ack ack = link.jet_stream.publish(outgoing(message));
      if (!ack.is_duplicate) {
        link.last_sequence = ack.sequence;
        written_ = acknowledged_ = message.rows.last;
        break;
      }
      // The earlier message may be shorter. If it is gone, rows are repeated rather than lost.
      const std::optional<Stored> earlier = link.jet_stream.at(link.stream.spec.name, ack.sequence);
      written_ = earlier ? std::max(position_in(*earlier), message.rows.first) : message.sure_last;
    } catch (const NatsError& error) {
      // This attempt may now be the earlier message.
      if (planned_.first == message.rows.first) message.sure_last = planned_.last;
      if (error.code != NatsError::kWrongLastSequence || ++conflicts == kMaxConflicts) throw;
    }
    read_last_message();
  }
  unsent_.reset();
}

void NatsSink::write(const RowBatch& rows, std::uint64_t first) {
  std::vector<std::uint64_t> numbers(rows.size());
  std::iota(numbers.begin(), numbers.end(), first);
  write_numbered(rows, numbers);
}

void NatsSink::write_numbered(const RowBatch& rows, std::span<const std::uint64_t> numbers) {
  for (std::size_t count = numbers.size(); !numbers.empty() && written_ < numbers.back();) {
    const std::span left(std::ranges::upper_bound(numbers, written_), numbers.end());
    const RowBatch rest = rows.slice(numbers.size() - left.size(), left.size());
    const bool is_planned = planned_.first == left.front();
    count = std::min(
        {2 * count + 1, batch_, left.size(), is_planned ? planned_.last - planned_.first + 1 : batch_});
    Message message = encode(rest, left, count);
    if (count == 0) {
      context_->report_row_errors(
          rest.slice(0, 1), fmt::format("the row needs a message of {} bytes, and NATS takes at most {}",
                                        outgoing(message).size(), link_->stream.max_message_size));
      written_ = left.front();
      continue;
    }
    if (is_planned) message.sure_last = planned_.last;
    if (link_->stream.is_consumed() && batch_ > 1 && !partition_) {
      planned_ = message.rows;
      context_->store_position(planned_.first - 1, commit());
    }
    unsent_ = std::move(message);
    send_unsent();
  }
}

std::unique_ptr<Sink> nats_sink(const ConnectorRequest& request) {
  return std::make_unique<NatsSink>(request);
}

}  // namespace weir::nats
