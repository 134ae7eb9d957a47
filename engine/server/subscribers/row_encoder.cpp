#include "server/subscribers/row_encoder.hpp"

#include "connectors/socket/binding_protocol.hpp"
#include "formats/csv/csv_writer.hpp"
#include "formats/json/json_lines_writer.hpp"

namespace weir::server {

std::unique_ptr<RowFormatter> formatter_of(Encoding encoding, const RowLayout& layout) {
  if (!is_csv(encoding)) return std::make_unique<JsonLinesWriter>(layout);
  return std::make_unique<CsvWriter>(
      layout, encoding == Encoding::Csv ? CsvWriter::Audience::Spreadsheet : CsvWriter::Audience::Program);
}

RowEncoder::RowEncoder(Encoding encoding, RowLayout layout) : layout_(std::move(layout)) {
  if (encoding != Encoding::Binary) formatter_ = formatter_of(encoding, layout_);
}

void RowEncoder::change_columns(const ControlMessage& control_message) {
  layout_ = RowLayout(BinaryReader(control_message.text).schema());
  formatter_ = formatter_of(Encoding::JsonLines, layout_);
}

std::string RowEncoder::encoded(std::span<const Batch::Entry> rows, Nanos clock) const {
  if (!formatter_) return net::rows_message(layout_, rows, clock);
  std::string lines;
  for (const Batch::Entry& entry : rows) formatter_->append_row(lines, entry.row);
  lines.shrink_to_fit();
  return lines;
}

}  // namespace weir::server
