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

}  // namespace

CommitLog::CommitLog(const PartitionedProject& project, std::size_t partition, nats::JetStream& jet_stream,
                     nats::Retrier& retrier)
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
      if (error.is_refusal()) return error.what();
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

BinaryReader CommitLog::body_of(const nats::Stored& record) {
  BinaryReader in(record.bytes);
  RecordHeader::read(in);
  return in;
}

CommitLog::RecoveredState CommitLog::recover() {
  const auto last_of = [&](const std::string& kind) {
    auto record =
        retrier_([&] { return jet_stream_.last_of(stream_, project_.log_subject(partition_, kind)); });
    if (record && record->sequence > epoch_) throw Fenced("another daemon has claimed it");
    return record;
  };
  RecoveredState recovered;
  const std::optional<nats::Stored> checkpoint = last_of(kCheckpoint);
  if (checkpoint) {
    BinaryReader in = body_of(*checkpoint);
    checkpoints_.emplace_back(in.number(), nats::steady_time());
    recovered.outputs = in.number();
    for (std::uint64_t number = checkpoints_.back().first; number < checkpoint->sequence; ++number) {
      const std::optional<nats::Stored> piece = retrier_([&] { return jet_stream_.at(stream_, number); });
      if (!piece)
        throw Error(
            fmt::format("the stream {} has lost record {}, a part of its checkpoint", stream_, number));
      recovered.state += body_of(*piece).text();
    }
  }
  if (const auto outputs = last_of(kOutputs);
      outputs && (!checkpoint || outputs->sequence > checkpoint->sequence)) {
    recovered.undelivered = OutputRows::decode(outputs->bytes);
    recovered.outputs = recovered.undelivered->before + recovered.undelivered->count;
  }
  return recovered;
}

void CommitLog::checkpoint(std::string_view state, std::uint64_t outputs) {
  const std::uint64_t first = last_ + 1;
  for (std::size_t at = 0; at < state.size(); at += kMaxOutputRowBytes) {
    std::string piece;
    BinaryWriter(piece).text(state.substr(at, kMaxOutputRowBytes));
    append(kState, piece);
  }
  std::string end;
  for (const std::uint64_t number : {first, outputs}) BinaryWriter(end).number(number);
  append(kCheckpoint, end);
  checkpoints_.emplace_back(first, nats::steady_time());
  trim();
}

void CommitLog::trim() {
  std::uint64_t first_kept = 0;
  for (; checkpoints_.front().second + kMinRetention < nats::steady_time(); checkpoints_.pop_front())
    first_kept = checkpoints_.front().first;
  if (first_kept != 0) retrier_([&] { jet_stream_.trim(stream_, first_kept); });
}

}  // namespace weir::cluster
