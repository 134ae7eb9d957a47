// Encodes rows for subscribers: as JSON Lines, as CSV, or in the binary protocol between daemons.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "formats/row_formatter.hpp"
#include "runtime/channel/batch.hpp"
#include "schema/row_layout.hpp"

namespace weir::server {

/// `Csv` guards cells that a spreadsheet would run as formulas. `UnguardedCsv`, for `?spreadsheet=false`,
/// does not.
enum class Encoding { JsonLines, Csv, UnguardedCsv, Binary };

constexpr bool is_csv(Encoding encoding) {
  return encoding == Encoding::Csv || encoding == Encoding::UnguardedCsv;
}
/// Returns a CSV formatter for either CSV encoding, and a JSON Lines formatter for any other.
std::unique_ptr<RowFormatter> formatter_of(Encoding encoding, const RowLayout& layout);

class RowEncoder {
 public:
  RowEncoder(Encoding encoding, RowLayout layout);

  /// Switches to the schema in a Columns control message, which follows a deploy. Only JSON Lines can do so.
  void change_columns(const ControlMessage& control_message);
  /// Only the binary encoding includes `clock`, the watermark.
  std::string encoded(std::span<const Batch::Entry> rows, Nanos clock) const;

 private:
  RowLayout layout_;
  /// Null for the binary encoding.
  std::unique_ptr<RowFormatter> formatter_;
};

}  // namespace weir::server
