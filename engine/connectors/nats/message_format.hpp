#pragma once

#include "connectors/common/text_rows.hpp"
#include "connectors/nats/connection.hpp"

namespace weir::nats {

/// Of a binary message, with its version. A schema and rows follow.
constexpr std::string_view kBinaryStart = "WEIR\x01";

/// What the key `format` says. Nothing stands for binary.
inline std::optional<FileFormat> message_format(const Settings& settings) {
  const Setting* format = settings.find("format");
  if (format != nullptr && format->one_of({"jsonl", "csv", "binary"}) == "binary") return std::nullopt;
  return format != nullptr && format->text == "csv" ? FileFormat::Csv : FileFormat::JsonLines;
}

}  // namespace weir::nats
