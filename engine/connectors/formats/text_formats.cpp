#include "connectors/formats/text_formats.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/io/text_decoding.hpp"
#include "base/text.hpp"
#include "connectors/common/row_sorter.hpp"
#include "formats/csv/csv_reader.hpp"
#include "formats/csv/csv_writer.hpp"
#include "formats/json/json_lines_reader.hpp"
#include "formats/json/json_lines_writer.hpp"
#include "runtime/channel/batch_state.hpp"

namespace weir {

namespace {

class TextEncoder final : public Encoder {
 public:
  explicit TextEncoder(std::unique_ptr<RowFormatter> formatter) : formatter_(std::move(formatter)) {}

  void begin(std::string& out) override { formatter_->append_header(out); }
  void encode(const RowBatch& rows, std::string& out) override {
    for (const InputRow& entry : BatchState::entries_of(rows)) formatter_->append_row(out, entry.row);
  }

 private:
  std::unique_ptr<RowFormatter> formatter_;
};

void check_column_paths(const TextOptions& options, const ConnectorRequest& request) {
  if (options.columns.empty()) return;
  std::vector<std::string> names;
  for (const Column& column : request.layout.columns()) names.push_back(column.name);
  for (const auto& [column, path] : options.columns) {
    if (std::ranges::count(names, column) == 0)
      fail_at(request.settings.find("columns." + column)->where,
              fmt::format("{} has no column '{}'", request.stream_name, excerpt(column)),
              suggestion(column, names));
  }
}

std::unique_ptr<Decoder> text_decoder(TextKind kind, const ConnectorSetup& setup) {
  const ConnectorRequest& request = ConnectorRequest::of(setup);
  TextSettings text = TextSettings::from(request.settings, {kind, request.carrier});
  check_column_paths(text.options, request);
  text.options.refuses_misspellings = request.is_table && request.carrier == Carrier::Request;
  return std::make_unique<TextDecoder>(
      kind,
      TextDecoder::Target{request.layout, request.time_column, row_order_of(request) != RowOrder::AsWritten,
                          request.preview},
      std::move(text), request.log);
}

TimePrecision time_precision_of(const Settings& settings) {
  const Setting* setting = settings.find("time_precision");
  if (setting == nullptr) return std::nullopt;
  if (setting->text.size() != 1 || !is_digit(setting->text[0]))
    fail_at(setting->where, fmt::format("'time_precision' cannot be '{}'", excerpt(setting->text)),
            "give the number of decimals of a second, from 0 to 9");
  return setting->text[0] - '0';
}

// CSV cells that a spreadsheet would run as formulas are escaped, unless `spreadsheet = false`.
std::unique_ptr<Encoder> text_encoder(TextKind kind, const ConnectorSetup& setup) {
  const ConnectorRequest& request = ConnectorRequest::of(setup);
  const Setting* spreadsheet = request.settings.find("spreadsheet");
  const bool is_set = spreadsheet != nullptr && spreadsheet->as_flag();
  const TimePrecision precision = time_precision_of(request.settings);
  if (kind == TextKind::JsonLines) {
    if (is_set) fail_at(spreadsheet->where, "'spreadsheet' is for CSV, and this file is JSON Lines");
    return std::make_unique<TextEncoder>(std::make_unique<JsonLinesWriter>(request.layout, precision));
  }
  return std::make_unique<TextEncoder>(std::make_unique<CsvWriter>(
      request.layout,
      is_set || spreadsheet == nullptr ? CsvWriter::Audience::Spreadsheet : CsvWriter::Audience::Program,
      precision));
}

Format text_format(TextKind kind, Format format) {
  format.framing = Format::Framing::Lines;
  format.source_keys = TextSettings::keys();
  format.sink_keys = {"spreadsheet", "time_precision"};
  format.decoder = std::bind_front(text_decoder, kind);
  format.encoder = std::bind_front(text_encoder, kind);
  return format;
}

}  // namespace

Format csv_format() {
  return text_format(
      TextKind::Csv,
      {.name = "csv", .extensions = {".csv"}, .media_types = {"text/csv", "text/tab-separated-values"}});
}

Format json_lines_format() {
  return text_format(TextKind::JsonLines, {.name = "jsonl",
                                           .extensions = {".jsonl", ".ndjson", ".json"},
                                           .media_types = {"application/x-ndjson", "application/ndjson",
                                                           "application/jsonl", "application/x-jsonlines",
                                                           "application/jsonlines", "application/json"}});
}

std::optional<TextKind> text_kind_of(const Format& format) {
  if (format.name == "csv") return TextKind::Csv;
  return format.name == "jsonl" ? std::optional(TextKind::JsonLines) : std::nullopt;
}

void TextDecoder::start(ByteReader& input, const std::string& name) {
  reader_.reset();
  if (!text_.encoding.empty()) utf8_ = decoding_reader(input, text_.encoding, name);
  ByteReader& utf8 = utf8_ ? *utf8_ : input;
  if (kind_ == TextKind::Csv) {
    reader_ =
        std::make_unique<CsvReader>(utf8, name, target_.layout, target_.time_column, log_, text_.options);
  } else {
    reader_ = std::make_unique<JsonLinesReader>(utf8, name, target_.layout, log_, text_.options);
  }
}

// Reading may wait, so it is done only while there is no row to pass on.
bool TextDecoder::decode(RowBatch& rows) {
  Batch& batch = batch_of(rows);
  const std::size_t before = batch.entries().size();
  if (add_rows(batch)) return true;
  if (reader_->at_end()) return false;
  if (batch.entries().size() != before) return true;
  reader_->fill();
  return add_rows(batch) || !reader_->at_end();
}

bool TextDecoder::add_rows(Batch& batch) {
  while (!batch.is_full()) {
    if (const PlainBlock::Rows block = reader_->peek_block(batch.room(), batch.arena()); block.count != 0) {
      const std::size_t added = add_block(block, batch);
      reader_->take_block(added);
      if (added == block.count) continue;
    }
    const std::byte* row = reader_->next(batch.arena());
    if (row == nullptr) return false;
    add(row, batch);
  }
  return true;
}

// A row that goes back in time needs its origin, so it is read again by itself.
std::size_t TextDecoder::add_block(PlainBlock::Rows rows, Batch& batch) {
  const std::size_t row_size = target_.layout.size();
  if (target_.preview.is_needed()) {
    std::size_t added = 0;
    while (added < rows.count && add_previewed(rows.first + added * row_size, batch)) ++added;
    return added;
  }
  if (!target_.time_column) {
    for (std::size_t i = 0; i < rows.count; ++i) batch.add_row(rows.first + i * row_size, kNoTime);
    return rows.count;
  }
  const Place place = target_.layout.parts()[*target_.time_column].place;
  Nanos max_time = max_time_;
  std::size_t added = 0;
  for (const std::byte* row = rows.first; added < rows.count; ++added, row += row_size) {
    const auto time = place.load<Nanos>(row);
    if (time < max_time && !target_.is_sorted) break;
    batch.add_row(row, max_time = time);
  }
  max_time_ = max_time;
  return added;
}

bool TextDecoder::add_previewed(const std::byte* row, Batch& batch) {
  const std::optional<Nanos> time = target_.preview.time_of(row);
  if (!time || (*time != kNoTime && *time < max_time_ && !target_.is_sorted)) return false;
  max_time_ = std::max(max_time_, *time);
  batch.add_row(row, *time);
  return true;
}

inline void TextDecoder::add(const std::byte* row, Batch& batch) {
  if (!reader_->faults().empty()) {
    return batch.add({.row = row,
                      .origin = batch.keep(reader_->origin()),
                      .rejection = batch.keep(reader_->faults().rejection())});
  }
  if (target_.preview.is_needed()) [[unlikely]] {
    if (add_previewed(row, batch)) return;
    return batch.add({.row = row,
                      .time = target_.preview.time_of(row).value_or(kNoTime),
                      .origin = batch.keep(reader_->origin())});
  }
  if (!target_.time_column) return batch.add_row(row, kNoTime);
  const auto time = target_.layout.parts()[*target_.time_column].place.load<Nanos>(row);
  if (time < max_time_ && !target_.is_sorted)
    return batch.add({.row = row, .time = time, .origin = batch.keep(reader_->origin())});
  max_time_ = time;
  batch.add_row(row, time);
}

void TextDecoder::break_off(RowBatch& rows) {
  if (reader_->reject_rest())
    add_unreadable(batch_of(rows), target_.layout, reader_->origin(), reader_->faults().rejection().message);
}

}  // namespace weir
