#include "tools/infer/file_scan.hpp"

#include <algorithm>

#include "base/io/text_decoding.hpp"
#include "formats/csv/csv_scanner.hpp"
#include "formats/json/json_messages.hpp"
#include "formats/lenient/ambiguity.hpp"
#include "formats/utf8.hpp"
#include "tools/infer/table_guess.hpp"

namespace weir::tools {
namespace {

template <class Scanner>
auto next_of(Scanner& scanner, LineBuffer& buffer) {
  auto next = scanner.next();
  for (; next == nullptr && !buffer.at_end(); next = scanner.next()) buffer.fill();
  return next;
}

void check_encoding(std::string_view text, std::uint64_t line, const LineBuffer& buffer) {
  const auto fail = [&](const Ambiguity& ambiguity) { buffer.fail(line, ambiguity.cause, ambiguity.hint); };
  if (!is_utf8(text)) fail(Ambiguity::of_encoding("the line has bytes that are not UTF-8"));
}

void scan_json(LineBuffer& buffer, const TextOptions& options, TypeGuess& row) {
  JsonMessages messages(buffer, options);
  while (const JsonMessages::Message* message = next_of(messages, buffer)) {
    check_encoding(message->raw, message->line.line, buffer);
    if (message->object != nullptr) row.add_json(*message->object);
  }
}

std::vector<TypeGuess*> columns_of(const CsvRecord& first, bool has_header, TypeGuess& row) {
  const auto cells = std::span(first.cells).first(std::min(first.cells.size(), kMaxColumns + 1));
  std::map<std::string_view, std::size_t> uses;
  for (const CsvCell& cell : cells) ++uses[cell.text];
  std::vector<std::string> names;
  for (const CsvCell& cell : cells) names.emplace_back(has_header && uses[cell.text] == 1 ? cell.text : "");
  std::vector<TypeGuess*> columns = row.members_for(names);
  for (std::size_t i = 0; i < cells.size() && has_header; ++i) {
    if (cells[i].text.empty()) columns[i]->leave_out_if_empty();
  }
  return columns;
}

void scan_csv(LineBuffer& buffer, TextOptions& options, TypeGuess& row) {
  while (!buffer.has_buffered(kLookAhead) ||
         (buffer.lines().empty() && !buffer.at_end() && !buffer.is_overfull()))
    buffer.fill();
  const TableStart table = guess_table(buffer.lines(), options);
  if (row.has_members() && options.has_header != table.has_header)
    buffer.fail(1, "it seems to have no header, unlike the files before it");
  options.has_header = table.has_header;
  for (std::size_t i = 0; i < table.lines_before; ++i) buffer.take(first_line(buffer.lines()).size());
  CsvScanner scanner(buffer, table.delimiter, options.has_formula_guards);
  const CsvRecord* record = next_of(scanner, buffer);
  if (record == nullptr) return;
  check_encoding(record->raw, scanner.position().line, buffer);
  const std::string header = table.has_header ? std::string(record->raw) : "";
  const std::vector<TypeGuess*> columns = columns_of(*record, table.has_header, row);
  for (; record != nullptr; record = next_of(scanner, buffer)) {
    check_encoding(record->raw, scanner.position().line, buffer);
    if (record->raw == header) continue;
    for (std::size_t i = 0; i < std::min(columns.size(), record->cells.size()); ++i)
      columns[i]->add_text(record->cells[i].text);
  }
}

}  // namespace

void scan_file(ByteReader& file, const std::string& name, TextKind format, TextSettings& text,
               TypeGuess& row) {
  const auto decoder = text.encoding.empty() ? nullptr : decoding_reader(file, text.encoding, name);
  LineBuffer buffer(decoder ? *decoder : file, name);
  format == TextKind::Csv ? scan_csv(buffer, text.options, row) : scan_json(buffer, text.options, row);
}

}  // namespace weir::tools
