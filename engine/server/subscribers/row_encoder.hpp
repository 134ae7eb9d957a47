// Encodes rows for clients: in a registered format, or in the binary protocol between daemons.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "runtime/channel/batch_state.hpp"
#include "weir/format.hpp"

namespace weir::server {

struct ServerContext;

struct Encoding {
  /// Null for the protocol between daemons.
  const Format* format;
  /// Whether CSV cells that a spreadsheet would run as formulas are escaped. `?spreadsheet=false` clears it.
  bool guards_formulas;
  const ServerContext* context;

  bool is_binding() const { return format == nullptr; }
  /// Only JSON Lines can mix rows that have different columns, or say how many rows a sample leaves out.
  bool is_json() const { return format != nullptr && format->name == "jsonl"; }
  auto operator<=>(const Encoding&) const = default;
};

class RowEncoder {
 public:
  /// `stream` is the name that the format is told.
  RowEncoder(const Encoding& encoding, std::string stream, RowLayout layout);

  /// What goes before the first row.
  const std::string& header() const { return header_; }
  /// Switches to the schema in a Columns control message, which follows a deploy. Only for JSON Lines.
  void change_columns(const ControlMessage& control_message);
  /// Only the protocol between daemons includes `clock`, the watermark.
  std::string encoded(std::span<const Batch::Entry> rows, Nanos clock = kNoTime);
  /// What goes after the last row.
  std::string footer();

 private:
  void make_encoder();

  Encoding encoding_;
  std::string stream_;
  RowBatch rows_;
  /// Lends `rows_` the entries that are being encoded.
  Batch entries_{SIZE_MAX};
  /// Null for the protocol between daemons.
  std::unique_ptr<Encoder> encoder_;
  std::string header_;
};

}  // namespace weir::server
