#include "connectors/socket/binding_protocol.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "weir/error.hpp"

namespace weir::net {
namespace {

std::vector<std::optional<std::size_t>> checked_sources(const Hello& publisher,
                                                        const RemoteRows::Subscriber& subscriber, Log& log) {
  const ColumnMapping mapping = map_columns(publisher.schema, subscriber.schema);
  std::vector<std::string> faults =
      subscriber.has_strict_bindings ? mapping.warnings() : std::vector<std::string>();
  for (const std::string& column : mapping.unfilled)
    faults.push_back(fmt::format("nothing fills the column '{}'", column));
  if (!faults.empty()) throw Error("the binding is refused: " + joined(faults, "; "));
  const std::string ends = fmt::format("{} -> {}", publisher.uri, subscriber.uri);
  log.info(fmt::format("{}: {}", ends, mapping.changes()));
  for (const std::string& warning : mapping.warnings()) log.warning(fmt::format("{}: {}", ends, warning));
  return mapping.sources;
}

}  // namespace

std::string rows_message(const RowLayout& layout, std::span<const Batch::Entry> rows, Nanos watermark) {
  std::string message = start_of_rows_message(watermark);
  for (const Batch::Entry& entry : rows)
    append_sent_row(message, layout, {entry.row, entry.time, entry.claimed_time});
  return message;
}

RemoteRows::RemoteRows(const Hello& publisher, const Subscriber& subscriber, Log& log)
    : sent_(publisher.schema),
      mapper_(sent_.layout(), RowLayout(subscriber.schema), checked_sources(publisher, subscriber, log)) {}

bool RemoteRows::add_to(Batch& batch) {
  for (; has_rows() && !batch.is_full(); ++rows_) {
    const SentRow row = sent_.next();
    batch.add({mapper_.map(row.bytes, batch.arena()), row.time, row.claimed_time});
  }
  return has_rows();
}

}  // namespace weir::net
