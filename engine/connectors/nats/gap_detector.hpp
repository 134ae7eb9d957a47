// Finds out whether the sequence numbers that a consumer has skipped stand for lost messages.
#pragma once

#include "connectors/nats/jet_stream.hpp"

namespace weir::nats {

/// A consumer silently skips both other subjects' messages and removed ones, and a stream forgets the subject
/// of a message that it removes. So a skipped message counts as lost if it was removed while the reader was
/// away or behind. A reader that keeps up is sent each message as it is stored, and needs no check.
class GapDetector {
 public:
  /// A durable consumer holds the subject's messages after `held_after`, so that only limits remove them.
  GapDetector(JetStream& jet_stream, StreamState stream, std::string subject, std::uint64_t held_after);

  /// Says that the reader has gone from the message `after` to the message `next`, which `pending` more
  /// follow. Returns whether any message between the two may be lost.
  bool has_lost(std::uint64_t after, std::uint64_t next, std::uint64_t pending);
  void on_idle() { has_lost(0, 0, 0); }

 private:
  void adopt(StreamState stream);

  JetStream& jet_stream_;
  std::string subject_;
  std::uint64_t held_after_;
  /// The stream as it was last seen. `deleted_` is empty if there are too many to list.
  StreamState stream_;
  bool has_other_subjects_ = false;
  std::vector<std::uint64_t> deleted_;
  std::uint64_t pending_ = 0;
  /// Steady times.
  Nanos seen_at_ = 0;
  Nanos caught_up_at_ = 0;
};

}  // namespace weir::nats
