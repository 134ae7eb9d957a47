#include "formats/binary/binding_messages.hpp"

#include "base/text.hpp"
#include "weir/error.hpp"

namespace weir {
namespace {

constexpr std::size_t kMaxHelloBytes = std::size_t{1} << 20U;

// Times are encoded as their distance from kNoTime, so that kNoTime is 0 and takes one byte.
std::uint64_t number_of(Nanos time) {
  return static_cast<std::uint64_t>(time) - static_cast<std::uint64_t>(kNoTime);
}
Nanos time_of(std::uint64_t number) {
  return static_cast<Nanos>(number + static_cast<std::uint64_t>(kNoTime));
}

}  // namespace

std::string Hello::encoded() const {
  std::string message;
  BinaryWriter out(message);
  out.text(uri);
  out.number(run);
  out.number(rows_before);
  out.schema(schema);
  return message;
}

Hello Hello::decode(std::string_view message) {
  if (message.size() > kMaxHelloBytes) throw Error("the publisher's schema is too large");
  BinaryReader in(message, BinaryReader::Writer::Foreign);
  Hello hello{excerpt(in.text()), in.number(), in.number(), in.schema()};
  check_size(hello.schema, {});
  return hello;
}

std::string start_of_rows_message(Nanos clock) {
  std::string message;
  BinaryWriter(message).number(number_of(clock));
  return message;
}

void append_sent_row(std::string& message, const RowLayout& layout, const SentRow& row) {
  BinaryWriter out(message);
  out.number(number_of(row.time));
  out.number(number_of(row.time) - number_of(row.claimed_time));
  out.row(layout.columns(), row.bytes);
}

Nanos SentRowReader::start(std::string_view message) {
  in_ = BinaryReader(message, BinaryReader::Writer::Foreign);
  return time_of(in_.number());
}

SentRow SentRowReader::next() {
  const std::uint64_t time = in_.number();
  const std::uint64_t claimed_time = time - in_.number();
  lists_.reset();
  in_.row(layout_.columns(), row_.data(), lists_);
  return {row_.data(), time_of(time), time_of(claimed_time)};
}

std::string ack_message(std::uint64_t rows) {
  std::string message;
  BinaryWriter(message).number(rows);
  return message;
}

std::string ResumeAck::encoded() const {
  std::string message = ack_message(0);
  BinaryWriter(message).number(rows ? *rows + 1 : 0);
  return message;
}

std::optional<ResumeAck> ResumeAck::decode(std::string_view message) {
  BinaryReader in(message);
  in.number();
  if (in.is_at_end()) return std::nullopt;
  const std::uint64_t number = in.number();
  return ResumeAck{number == 0 ? std::nullopt : std::optional(number - 1)};
}

std::uint64_t rows_in_ack(std::string_view message) { return BinaryReader(message).number(); }

}  // namespace weir
