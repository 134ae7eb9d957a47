#include "tools/infer/file_scan.hpp"

#include <algorithm>

#include "base/io/text_decoding.hpp"
#include "base/null_log.hpp"
#include "formats/csv/csv_scanner.hpp"
#include "formats/csv/csv_sections.hpp"
#include "formats/json/json_messages.hpp"
#include "formats/lenient/ambiguity.hpp"
#include "formats/utf8.hpp"
#include "tools/infer/footers.hpp"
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
    if (message->object != nullptr) row.add_json(*message->object, {buffer.name(), message->line.line});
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

// Consumes the lines above the table, and returns its delimiter.
char find_table(LineBuffer& buffer, CsvSections& sections, TextOptions& options, const TypeGuess& row) {
  for (; sections.is_chosen(); buffer.fill()) {
    if (const std::optional<char> delimiter = sections.seek()) return *delimiter;
  }
  while (!buffer.has_buffered(kLookAhead) ||
         (buffer.lines().empty() && !buffer.at_end() && !buffer.is_overfull()))
    buffer.fill();
  const TableStart table = guess_table(buffer.lines(), options);
  if (row.has_members() && options.has_header != table.has_header)
    buffer.fail(1, "it seems to have no header, unlike the files before it");
  options.has_header = table.has_header;
  for (std::size_t i = 0; i < table.lines_before; ++i) buffer.take(first_line(buffer.lines()).size());
  return table.delimiter;
}

OtherLines scan_csv(LineBuffer& buffer, TextOptions& options, TypeGuess& row) {
  NullLog log;
  CsvSections sections(buffer, options, log);
  CsvScanner scanner(buffer, find_table(buffer, sections, options, row), options.has_formula_guards);
  const CsvRecord* first = next_of(scanner, buffer);
  if (first == nullptr) return {};
  check_encoding(first->raw, scanner.position().line, buffer);
  FooterFilter rows(columns_of(*first, options.has_header, row));
  options.has_header ? sections.start(*first, scanner.position().line)
                     : rows.add(first->cells, {buffer.name(), scanner.position().line});

  using Kind = CsvSections::Boundary::Kind;
  while (true) {
    const CsvRecord* record = sections.next(scanner);
    if (record == nullptr && buffer.at_end()) return {rows.finish(), {}, {}};
    const std::uint64_t line = scanner.position().line;
    auto [kind, hint] =
        record == nullptr ? CsvSections::Boundary{Kind::NeedsBytes} : sections.boundary_at(*record, scanner);
    if (kind == Kind::Found) return {rows.finish(), line, std::move(hint)};
    if (kind == Kind::NeedsBytes) {
      buffer.fill();
    } else if (!sections.repeats_header(*record)) {
      check_encoding(record->raw, line, buffer);
      rows.add(record->cells, {buffer.name(), line});
    }
  }
}

}  // namespace

OtherLines scan_file(ByteReader& file, const std::string& name, TextKind format, TextSettings& text,
                     TypeGuess& row) {
  const auto decoder = text.encoding.empty() ? nullptr : decoding_reader(file, text.encoding, name);
  LineBuffer buffer(decoder ? *decoder : file, name);
  if (format == TextKind::Csv) return scan_csv(buffer, text.options, row);
  scan_json(buffer, text.options, row);
  return {};
}

}  // namespace weir::tools
