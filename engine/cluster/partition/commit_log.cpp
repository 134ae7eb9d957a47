#include "cluster/partition/commit_log.hpp"

#include <fmt/core.h>

#include "base/random_id.hpp"

namespace weir::cluster {
namespace {

/// How long records outlive the checkpoint that makes them obsolete, so that other daemons can read the
/// outputs.
constexpr Nanos kMinRetention = 10 * kMinute;
const std::string kClaim = "claim";
const std::string kState = "state";
const std::string kCheckpoint = "checkpoint";
/// More than the NATS headers and the numbers in a record take.
constexpr std::size_t kRecordOverhead = 256;

/// Returns a reader of the bytes after the RecordHeader.
BinaryReader body_of(std::string_view record) {
  BinaryReader in(record);
  RecordHeader::read(in);
  return in;
}

std::string joined_pieces(std::uint64_t first, std::uint64_t end, const std::string& stream,
                          nats::JetStream& jet_stream, Retrier& retrier) {
  std::string bytes;
  for (std::uint64_t number = first; number < end; ++number) {
    const std::optional<nats::Stored> piece = retrier([&] { return jet_stream.at(stream, number); });
    if (!piece)
      throw Error(fmt::format("the stream {} has lost record {}, a piece of record {}", stream, number, end));
    bytes += body_of(piece->bytes).text();
  }
  return bytes;
}

}  // namespace

OutputRows read_outputs(std::string_view record, const std::string& stream, nats::JetStream& jet_stream,
                        Retrier& retrier) {
  BinaryReader in = body_of(record);
  OutputRows rows{in.number(), in.number(), std::string(in.text())};
  if (in.is_at_end()) return rows;
  const std::uint64_t first = in.number();
  rows.bytes = joined_pieces(first, in.number(), stream, jet_stream, retrier);
  return rows;
}

CommitLog::CommitLog(const PartitionedProject& project, std::size_t partition, nats::JetStream& jet_stream,
                     Retrier& retrier)
    : project_(project),
      partition_(partition),
      stream_(project.log_stream(partition)),
      jet_stream_(jet_stream),
      retrier_(retrier),
      header_{random_id(), random_id()} {
  last_ = retrier_([&] { return jet_stream_.state_of(stream_).last; });
  if (last_ != 0) {
    const std::optional<nats::Stored> latest = retrier_([&] { return jet_stream_.at(stream_, last_); });
    if (!latest) throw Error(fmt::format("the stream {} has lost its last record", stream_));
    BinaryReader in(latest->bytes);
    header_.run = RecordHeader::read(in).run;
  }
  append(kClaim, "");
  epoch_ = last_;
}

void CommitLog::append(const std::string& kind, std::string_view body) {
  const std::string bytes = header_.encoded().append(body);
  const nats::Outgoing record{project_.log_subject(partition_, kind),
                              bytes,
                              {{"Nats-Expected-Last-Sequence", std::to_string(last_)}}};
  bool may_be_stored = false;
  const std::string refusal = retrier_([&]() -> std::string {
    try {
      const std::uint64_t place = jet_stream_.publish(record).sequence;
      return place == last_ + 1 ? "" : fmt::format("its record {} is stored as {}", last_ + 1, place);
    } catch (const nats::NatsError& error) {
      if (error.code == nats::NatsError::kWrongLastSequence) return "another daemon has claimed it";
      may_be_stored = true;
      throw;
    }
  });
  if (!refusal.empty()) {
    // An earlier attempt that got no reply may itself be the record that caused the refusal.
    const auto there =
        may_be_stored ? retrier_([&] { return jet_stream_.at(stream_, last_ + 1); }) : std::nullopt;
    if (!there || there->bytes != bytes) throw Fenced(refusal);
  }
  ++last_;
}

std::uint64_t CommitLog::append_pieces(std::string_view bytes) {
  const std::uint64_t first = last_ + 1;
  const std::size_t size = scaled(kMaxOutputRowBytes, project_.max_message_size);
  for (std::size_t at = 0; at < bytes.size(); at += size) {
    std::string piece;
    BinaryWriter(piece).text(bytes.substr(at, size));
    append(kState, piece);
  }
  return first;
}

void CommitLog::commit(const OutputRows& rows) {
  const bool fits = rows.bytes.size() + kRecordOverhead <= project_.max_message_size;
  std::string body;
  BinaryWriter out(body);
  for (const std::uint64_t number : {rows.before, rows.count}) out.number(number);
  out.text(fits ? std::string_view(rows.bytes) : "");
  if (!fits) {
    out.number(append_pieces(rows.bytes));
    out.number(last_ + 1);
  }
  append(kOutputs, body);
}

// The outputs are read first, so that none of them can be of later code than the checkpoint.
CommitLog::RecoveredState CommitLog::read(const PartitionedProject& project, std::size_t partition,
                                          nats::JetStream& jet_stream, Retrier& retrier, Fetch fetch) {
  const std::string stream = project.log_stream(partition);
  RecoveredState found{.code_hash = project.first_code_hash};
  const auto last_of = [&](const std::string& kind) {
    auto record = retrier([&] { return jet_stream.last_of(stream, project.log_subject(partition, kind)); });
    found.last_record = std::max(found.last_record, record ? record->sequence : 0);
    return record;
  };
  const std::optional<nats::Stored> outputs = last_of(kOutputs);
  const std::optional<nats::Stored> checkpoint = last_of(kCheckpoint);
  if (checkpoint) {
    BinaryReader in = body_of(checkpoint->bytes);
    found.first_record = in.number();
    found.outputs = in.number();
    std::size_t code_size = 0;
    if (!in.is_at_end()) {
      found.is_settled = in.number() == found.outputs;
      found.code_hash = in.number();
      code_size = in.number();
    }
    if (fetch == Fetch::Always || found.code_hash != project.code_hash) {
      found.state = joined_pieces(found.first_record, checkpoint->sequence, stream, jet_stream, retrier);
      found.code = found.state.substr(found.state.size() - code_size);
      found.state.resize(found.state.size() - code_size);
    }
  }
  if (outputs && (!checkpoint || outputs->sequence > checkpoint->sequence)) {
    found.undelivered = read_outputs(outputs->bytes, stream, jet_stream, retrier);
    found.outputs = found.undelivered->before + found.undelivered->count;
    found.is_settled = false;
  }
  return found;
}

CommitLog::RecoveredState CommitLog::recover() {
  RecoveredState recovered = read(project_, partition_, jet_stream_, retrier_, Fetch::Always);
  if (recovered.last_record > epoch_) throw Fenced("another daemon has claimed it");
  if (recovered.first_record != 0) checkpoints_.emplace_back(recovered.first_record, steady_time());
  return recovered;
}

void CommitLog::checkpoint(std::string state, std::uint64_t outputs, std::uint64_t rows_made) {
  const std::string code = project_.compiled.code->encoded();
  const std::uint64_t first = append_pieces(state.append(code));
  std::string end;
  for (const std::uint64_t number : {first, outputs, rows_made, project_.code_hash, code.size()})
    BinaryWriter(end).number(number);
  append(kCheckpoint, end);
  checkpoints_.emplace_back(first, steady_time());
  trim();
}

void CommitLog::trim() {
  std::uint64_t first_kept = 0;
  for (; checkpoints_.front().second + kMinRetention < steady_time(); checkpoints_.pop_front())
    first_kept = checkpoints_.front().first;
  if (first_kept != 0) retrier_([&] { jet_stream_.trim(stream_, first_kept); });
}

}  // namespace weir::cluster
