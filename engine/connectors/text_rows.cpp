#include "connectors/text_rows.hpp"

#include "base/diagnostics.hpp"
#include "formats/csv_reader.hpp"
#include "formats/csv_writer.hpp"
#include "formats/json_lines_reader.hpp"

namespace weir {

TextRows::TextRows(FileReader& file, const std::string& name, FileFormat format, const TextTarget& target,
                   Log& log)
    : target_(target) {
  if (format == FileFormat::Csv) {
    reader_ = std::make_unique<CsvReader>(file, name, target.layout, target.time_column, log);
  } else {
    reader_ = std::make_unique<JsonLinesReader>(file, name, target.layout, log);
  }
}

bool TextRows::add_rows(Batch& batch) {
  while (!batch.is_full()) {
    const std::byte* row = reader_->next(batch.arena());
    if (row == nullptr) return false;
    batch.add(entry_for(row, batch));
  }
  return true;
}

Batch::Entry TextRows::entry_for(const std::byte* row, Batch& batch) {
  Batch::Entry entry{.row = row};
  if (!reader_->faults().empty()) {
    entry.rejection = batch.keep(reader_->faults().rejection());
    entry.origin = batch.keep(reader_->origin());
  } else if (target_.time_column) {
    entry.time = target_.layout.parts()[*target_.time_column].place.load<Nanos>(row);
    if (entry.time < greatest_time_) {
      entry.origin = batch.keep(reader_->origin());
    } else {
      greatest_time_ = entry.time;
    }
  }
  return entry;
}

void TextRows::reject_rest(Batch& batch) {
  if (!reader_->give_up_rest()) return;
  std::byte* row = batch.arena().allocate(target_.layout.size());
  for (const Column& column : target_.layout.columns()) column.write(row, {});
  batch.add(entry_for(row, batch));
}

std::optional<std::size_t> ArrivingBytes::read(std::span<char> buffer) {
  if (has_ended_ && unread_.empty()) return std::nullopt;
  const std::size_t size = unread_.copy(buffer.data(), buffer.size());
  unread_.remove_prefix(size);
  return size;
}

std::unique_ptr<RowFormatter> formatter_for(FileFormat format, const RowLayout& layout,
                                            const Settings& settings) {
  const Setting* spreadsheet = settings.find("spreadsheet");
  const bool is_set = spreadsheet != nullptr && spreadsheet->as_flag();
  if (format == FileFormat::JsonLines) {
    if (is_set) fail_at(spreadsheet->where, "'spreadsheet' is for CSV, and this file is JSON Lines");
    return std::make_unique<JsonLinesWriter>(layout);
  }
  return std::make_unique<CsvWriter>(
      layout, is_set ? CsvWriter::Audience::Spreadsheet : CsvWriter::Audience::Program);
}

}  // namespace weir
