#include "server/row_encoder.hpp"

#include "connectors/network/binding_protocol.hpp"

namespace weir::server {

RowEncoder::RowEncoder(Encoding encoding, RowLayout layout) : layout_(std::move(layout)) {
  if (encoding != Encoding::Binary)
    formatter_ = formatter_for(encoding == Encoding::Csv ? FileFormat::Csv : FileFormat::JsonLines, layout_);
}

void RowEncoder::change_columns(const Notice& notice) {
  layout_ = RowLayout(BinaryReader(notice.text).schema());
  formatter_ = formatter_for(FileFormat::JsonLines, layout_);
}

std::string RowEncoder::encoded(std::span<const Batch::Entry> rows, Nanos clock) const {
  if (!formatter_) return net::rows_message(layout_, rows, clock);
  std::string lines;
  for (const Batch::Entry& entry : rows) formatter_->append_row(lines, entry.row);
  lines.shrink_to_fit();
  return lines;
}

}  // namespace weir::server
