// The formats of the messages of `nats` sources and sinks.
#pragma once

#include "connectors/common/text_rows.hpp"
#include "connectors/nats/connection.hpp"

namespace weir::nats {

/// The first bytes of a binary message, which include the format's version. A schema and rows follow.
constexpr std::string_view kBinaryMagic = "WEIR\x01";

/// Reads the key `format`. Returns nothing for the binary format.
inline std::optional<FileFormat> message_format(const Settings& settings) {
  const Setting* format = settings.find("format");
  if (format != nullptr && format->one_of({"jsonl", "csv", "binary"}) == "binary") return std::nullopt;
  return format != nullptr && format->text == "csv" ? FileFormat::Csv : FileFormat::JsonLines;
}

}  // namespace weir::nats
