// The offset of a `nats` source, and the check that a stream still has the history which it refers to.
#pragma once

#include "connectors/nats/jet_stream.hpp"

namespace weir::nats {

/// A sequence number alone does not identify a message: a stream can be made anew, or lose its tail and use
/// the numbers again. So an offset also has the time at which the message was stored.
struct SourceOffset {
  std::uint64_t sequence = 0;
  /// Counts how often the stream's history has broken off.
  std::uint64_t generation = 0;
  /// No message up to `sequence` was stored after this time. It is 0 if unknown, as from release 0.3.0.
  Nanos time = 0;
  /// If false, the offset is at the start of that message.
  bool is_read = true;

  std::uint64_t last_read() const { return is_read || sequence == 0 ? sequence : sequence - 1; }

  std::string encoded() const;
  static SourceOffset decode(std::string_view bytes);
};

/// Returns nothing if the stream still continues from `offset`. Otherwise returns an offset of the next
/// generation, before the first message of `subject` that was stored later than the offset's time.
std::optional<SourceOffset> offset_after_break(JetStream& jet_stream, const StreamState& stream,
                                               const std::string& subject, const SourceOffset& offset);

}  // namespace weir::nats
