#include "connectors/common/text_rows.hpp"

#include "base/diagnostics.hpp"
#include "base/io/text_decoding.hpp"
#include "formats/csv/csv_reader.hpp"
#include "formats/csv/csv_writer.hpp"
#include "formats/json/json_lines_reader.hpp"
#include "formats/json/json_lines_writer.hpp"

namespace weir {

TextTarget TextTarget::of(const ConnectorRequest& request, FileFormat format, TextOrigin origin,
                          std::vector<std::string> other_keys) {
  return {request.layout, request.time_column,
          TextSettings::from(request.settings, {format, request.time_column.has_value(), origin},
                             std::move(other_keys))};
}

TextRows::TextRows(const TextTarget& target, Log& log, std::size_t max_sorted_bytes)
    : target_(target), log_(log) {
  if (target.text.order != RowOrder::AsWritten)
    sorter_.emplace(target.layout, target.text.order, max_sorted_bytes);
}

void TextRows::start(FileReader& file, const std::string& name, FileFormat format) {
  const auto& [layout, time_column, text] = target_;
  name_ = name;
  if (!text.encoding.empty()) decoder_ = decoding_reader(file, text.encoding, name);
  FileReader& utf8 = decoder_ ? *decoder_ : file;
  if (format == FileFormat::Csv) {
    reader_ = std::make_unique<CsvReader>(utf8, name, layout, time_column, log_, text.options);
  } else {
    reader_ = std::make_unique<JsonLinesReader>(utf8, name, layout, log_, text.options);
  }
}

bool TextRows::add_rows(Batch& batch) {
  if (!sorter_) return read_rows(batch);
  read_into_sorter();
  return false;
}

void TextRows::read_into_sorter() {
  for (bool has_more = true; has_more;) {
    unsorted_.clear();
    try {
      has_more = read_rows(unsorted_);
    } catch (const Error&) {
      sorter_->add(unsorted_, name_);
      throw;
    }
    sorter_->add(unsorted_, name_);
  }
}

bool TextRows::read_rows(Batch& batch) {
  while (!batch.is_full()) {
    const std::byte* row = reader_->next(batch.arena());
    if (row == nullptr) return false;
    add(row, batch);
  }
  return true;
}

inline void TextRows::add(const std::byte* row, Batch& batch) {
  if (!reader_->faults().empty()) {
    return batch.add({.row = row,
                      .origin = batch.keep(reader_->origin()),
                      .rejection = batch.keep(reader_->faults().rejection())});
  }
  if (!target_.time_column) return batch.add_row(row, kNoTime);
  const auto time = target_.layout.parts()[*target_.time_column].place.load<Nanos>(row);
  if (time < max_time_ && !sorter_)
    return batch.add({.row = row, .time = time, .origin = batch.keep(reader_->origin())});
  max_time_ = time;
  batch.add_row(row, time);
}

void TextRows::reject_rest(Batch& batch) {
  if (!reader_->reject_rest()) return;
  std::byte* row = batch.arena().allocate(target_.layout.size());
  for (const Column& column : target_.layout.columns()) column.write(row, {});
  add(row, batch);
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
  return std::make_unique<CsvWriter>(layout, is_set || spreadsheet == nullptr
                                                 ? CsvWriter::Audience::Spreadsheet
                                                 : CsvWriter::Audience::Program);
}

}  // namespace weir
