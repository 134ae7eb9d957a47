#include "connectors/network/binding_protocol.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/binary.hpp"
#include "weir/error.hpp"

namespace weir::net {
namespace {

constexpr std::size_t kLargestHello = std::size_t{1} << 20U;

// No time at all is then 0, which takes one byte.
std::uint64_t number_of(Nanos time) {
  return static_cast<std::uint64_t>(time) - static_cast<std::uint64_t>(kNoTime);
}
Nanos time_of(std::uint64_t number) {
  return static_cast<Nanos>(number + static_cast<std::uint64_t>(kNoTime));
}

std::vector<std::optional<std::size_t>> checked_sources(const Hello& publisher,
                                                        const RemoteRows::Subscriber& subscriber, Log& log) {
  const ColumnMapping mapping = map_columns(publisher.schema, subscriber.schema);
  std::vector<std::string> faults =
      subscriber.has_strict_bindings ? mapping.doubts() : std::vector<std::string>();
  for (const std::string& column : mapping.unfilled)
    faults.push_back(fmt::format("nothing fills the column '{}'", column));
  if (!faults.empty()) throw Error("the binding is refused: " + joined(faults, "; "));
  const std::string ends = fmt::format("{} -> {}", publisher.uri, subscriber.uri);
  log.info(fmt::format("{}: {}", ends, mapping.changes()));
  for (const std::string& doubt : mapping.doubts()) log.warning(fmt::format("{}: {}", ends, doubt));
  return mapping.sources;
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
  if (message.size() > kLargestHello) throw Error("the publisher's schema is too large");
  BinaryReader in(message, BinaryReader::Writer::Foreign);
  Hello hello{excerpt(in.text()), in.number(), in.number(), in.schema()};
  check_size(hello.schema, {});
  return hello;
}

std::string rows_message(const RowLayout& layout, std::span<const Batch::Entry> rows, Nanos clock) {
  std::string message;
  BinaryWriter out(message);
  out.number(number_of(clock));
  for (const Batch::Entry& entry : rows) {
    out.number(number_of(entry.time));
    out.number(number_of(entry.time) - number_of(entry.claimed_time));
    out.row(layout.columns(), entry.row);
  }
  return message;
}

std::string receipt_message(std::uint64_t rows) {
  std::string message;
  BinaryWriter(message).number(rows);
  return message;
}

std::uint64_t rows_in_receipt(std::string_view message) { return BinaryReader(message).number(); }

RemoteRows::RemoteRows(const Hello& publisher, const Subscriber& subscriber, Log& log)
    : sent_(publisher.schema),
      mapper_(sent_, RowLayout(subscriber.schema), checked_sources(publisher, subscriber, log)),
      row_(sent_.size()) {}

Task<> RemoteRows::publish(std::string_view message, Publisher& publisher) {
  BinaryReader in(message, BinaryReader::Writer::Foreign);
  const Nanos clock = time_of(in.number());
  while (!in.is_at_end()) {
    const std::uint64_t time = in.number();
    const std::uint64_t claimed_time = time - in.number();
    lists_.reset();
    in.row(sent_.columns(), row_.data(), lists_);
    Batch& batch = publisher.channel().filling();
    batch.add({mapper_.map(row_.data(), batch.arena()), time_of(time), time_of(claimed_time)});
    ++rows_;
    if (batch.is_full()) co_await publisher.send();
  }
  if (clock != kNoTime) publisher.channel().promise(clock);
  co_await publisher.send();
}

}  // namespace weir::net
