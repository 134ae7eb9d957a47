#include "connectors/nats/source_offset.hpp"

#include "formats/binary/binary_codec.hpp"

namespace weir::nats {

std::string SourceOffset::encoded() const {
  std::string bytes;
  BinaryWriter out(bytes);
  for (const std::uint64_t number :
       {sequence, generation, static_cast<std::uint64_t>(time), std::uint64_t{is_read}})
    out.number(number);
  return bytes;
}

SourceOffset SourceOffset::decode(std::string_view bytes) {
  BinaryReader in(bytes);
  return {in.number(), in.number(), static_cast<Nanos>(in.number()), in.number() != 0};
}

std::optional<SourceOffset> offset_after_break(JetStream& jet_stream, const StreamState& stream,
                                               const std::string& subject, const SourceOffset& offset) {
  const std::string& name = stream.spec.name;
  SourceOffset resumed{std::max<std::uint64_t>(stream.first, 1) - 1, offset.generation + 1, offset.time};
  if (offset.time == 0 || offset.sequence == 0)
    return offset.last_read() > stream.last ? std::optional(resumed) : std::nullopt;

  bool is_broken = offset.sequence > stream.last;
  if (const auto message = is_broken ? std::nullopt : jet_stream.at(name, offset.sequence)) {
    if (message->time <= offset.time) return std::nullopt;
    is_broken = true;
  }
  // A binary search for the last message that is not later than the offset.
  for (std::uint64_t end = std::min(offset.sequence, stream.last); resumed.sequence < end;) {
    const std::uint64_t middle = resumed.sequence + (end - resumed.sequence) / 2;
    const std::optional<Stored> next = jet_stream.first_after(name, subject, middle);
    if (next && next->time <= offset.time) {
      resumed.sequence = next->sequence;
    } else {
      is_broken |= next && next->sequence <= offset.sequence;
      end = middle;
    }
  }
  return is_broken ? std::optional(resumed) : std::nullopt;
}

}  // namespace weir::nats
