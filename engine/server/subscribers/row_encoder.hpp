#pragma once

#include <memory>
#include <span>
#include <string>

#include "formats/row_formatter.hpp"
#include "runtime/channel/batch.hpp"
#include "schema/row_layout.hpp"

namespace weir::server {

/// `UnguardedCsv` is what `spreadsheet=false` asks for.
enum class Encoding { JsonLines, Csv, UnguardedCsv, Binary };

constexpr bool is_csv(Encoding encoding) {
  return encoding == Encoding::Csv || encoding == Encoding::UnguardedCsv;
}
/// Any encoding but CSV gives JSON Lines.
std::unique_ptr<RowFormatter> formatter_of(Encoding encoding, const RowLayout& layout);

/// Makes rows into what a subscriber is sent.
class RowEncoder {
 public:
  RowEncoder(Encoding encoding, RowLayout layout);

  /// For a Columns notice.
  void change_columns(const ControlMessage& control_message);
  /// Only a binary message has the clock.
  std::string encoded(std::span<const Batch::Entry> rows, Nanos clock) const;

 private:
  RowLayout layout_;
  /// Null for binary.
  std::unique_ptr<RowFormatter> formatter_;
};

}  // namespace weir::server
