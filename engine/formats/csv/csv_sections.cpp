#include "formats/csv/csv_sections.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <weir/error.hpp>

#include "base/text.hpp"
#include "formats/lenient/lenient_number.hpp"
#include "formats/lenient/lenient_time.hpp"
#include "formats/lenient/null_words.hpp"
#include "formats/utf8.hpp"

namespace weir {
namespace {

// How many lines may lie between a section's first title and its header.
constexpr std::size_t kMaxSectionTitleLines = 8;

bool holds_value(const CsvCell& cell) {
  return is_null_word(cell.text) ||
         (std::ranges::any_of(cell.text, is_digit) &&
          (LenientNumber::parse(cell.text) || LenientTime::parse(cell.text, DayOrder::Unknown)));
}

bool has_value(const CsvRecord& record) { return std::ranges::any_of(record.cells, holds_value); }

std::vector<std::string> filled_cells(const CsvRecord& record) {
  std::vector<std::string> texts;
  for (const CsvCell& cell : record.cells) {
    if (!cell.text.empty()) texts.emplace_back(cell.text);
  }
  return texts;
}

// Splits the first line alone, and removes it from `lines`. Returns null if a quote in it stays open.
const CsvRecord* take_line(std::string_view& lines, CsvSplitter& splitter) {
  const std::size_t size = first_line(lines).size();
  const bool is_whole = splitter.split(lines.substr(0, size + 1)) == CsvSplitter::Outcome::Whole;
  lines.remove_prefix(size + (lines.substr(size).starts_with("\r\n") ? 2 : 1));
  return is_whole ? &splitter.record() : nullptr;
}

}  // namespace

CsvSections::CsvSections(LineBuffer& buffer, const TextOptions& options)
    : buffer_(buffer),
      name_(options.section),
      delimiters_(options.delimiter ? std::string(1, *options.delimiter) : kUsualDelimiters) {}

bool CsvSections::is_chosen_line(const CsvRecord& line) const {
  const auto is_name = [&](const CsvCell& cell) { return equal_ignoring_case(cell.text, name_); };
  return std::ranges::any_of(line.cells, is_name) && !has_value(line);
}

std::optional<char> CsvSections::seek() {
  for (std::string_view lines; !(lines = buffer_.lines()).empty(); buffer_.take(first_line(lines).size())) {
    const bool is_below_title = !chosen_line_.empty();
    std::pair<std::size_t, char> widest{1, 0};
    for (const char delimiter : delimiters_) {
      CsvSplitter splitter(delimiter);
      std::string_view rest = lines;
      const CsvRecord* line = take_line(rest, splitter);
      if (line == nullptr || (!is_below_title && !is_chosen_line(*line))) continue;
      if (!is_below_title) chosen_line_ = line->raw;
      if (const std::size_t names = filled_cells(*line).size(); names > widest.first)
        widest = {names, delimiter};
    }
    if (widest.first > 1) return widest.second;
  }
  if (buffer_.is_overfull()) buffer_.fail(buffer_.position().line, LineBuffer::too_long_cause());
  if (!buffer_.at_end()) return std::nullopt;
  throw Error(
      fmt::format("cannot read {}: it has no section '{}'\n  hint: give the title above the section's "
                  "header, or a name in that header",
                  buffer_.name(), excerpt(name_)));
}

void CsvSections::start(const CsvRecord& header, std::uint64_t line) {
  line_below_header_ = line + 1;
  header_line_ = header.raw;
  header_names_ = filled_cells(header);
  header_width_ = header.cells.size();
  for (const std::string& name : header_names_) lower_case_names_.insert(lower_case(name));
}

const CsvRecord* CsvSections::next(CsvScanner& scanner) {
  while (const CsvRecord* record = scanner.next()) {
    if (!is_chosen()) return record;
    if (record->raw == chosen_line_) is_in_other_ = false;
    if (is_in_other_ || record->raw == chosen_line_ || record->raw == header_line_) continue;
    const Boundary::Kind kind = boundary_at(*record, scanner).kind;
    if (kind == Boundary::Kind::NeedsBytes) return nullptr;
    if (kind == Boundary::Kind::None) return record;
    is_in_other_ = true;
  }
  return nullptr;
}

CsvSections::Boundary CsvSections::boundary_at(const CsvRecord& record, const CsvScanner& scanner) {
  if (header_names_.size() < 2 || has_value(record)) return {};
  std::string_view lines(record.raw.begin(), buffer_.unread().end());
  const bool has_all = lines.size() >= kLookAhead || buffer_.has_buffered(kLookAhead);
  lines = lines.substr(0, lines.substr(0, kLookAhead).find_last_of("\r\n") + 1);
  // The LF of a CRLF may be yet to come, and is no empty line.
  if (!has_all && lines.ends_with('\r'))
    lines = lines.substr(0, lines.substr(0, lines.size() - 1).find_last_of("\r\n") + 1);

  CsvSplitter splitter(scanner.delimiter());
  std::string title;
  for (std::size_t count = 0; !lines.empty(); ++count) {
    const CsvRecord* line = take_line(lines, splitter);
    if (line == nullptr || has_value(*line) || count > kMaxSectionTitleLines) return {};
    const Names names = filled_cells(*line);
    if (names.size() == 1) title = names.front();
    if (names.size() < 2) continue;

    // Sections with the same header can be told apart only if one was chosen by its title.
    if (line->raw == header_line_)
      return is_chosen() && chosen_line_ != header_line_ ? found(names, title) : Boundary{};
    if (std::set(names.begin(), names.end()).size() != names.size()) return {};
    const std::size_t shared = shared_names(names);
    if (shared >= 2) return found(names, title);
    // A line right below the header more likely gives the units of the columns.
    if (count == 0 && scanner.position().line == line_below_header_) return {};
    const std::size_t width = line->cells.size();
    if (shared == 0 && title.empty() && !scanner.follows_empty_line() && width == header_width_) return {};
    if (lines.empty()) break;
    const CsvRecord* row = take_line(lines, splitter);
    return row != nullptr && row->cells.size() == width && has_value(*row) ? found(names, title) : Boundary{};
  }
  if (has_all) return {};
  buffer_.go_back_to(scanner.position());
  return {Boundary::Kind::NeedsBytes};
}

std::size_t CsvSections::shared_names(const Names& names) const {
  return std::ranges::count_if(
      names, [&](const std::string& name) { return lower_case_names_.contains(lower_case(name)); });
}

CsvSections::Boundary CsvSections::found(const Names& names, const std::string& title) const {
  const auto name_only_in = [](const Names& one, const Names& other) {
    const std::set others(other.begin(), other.end());
    const auto name =
        std::ranges::find_if(one, [&](const std::string& each) { return !others.contains(each); });
    return name != one.end() ? *name : "";
  };
  const std::string own = name_only_in(header_names_, names);
  const std::string later = title.empty() ? name_only_in(names, header_names_) : title;
  std::string hint = fmt::format(R"(give the option section = "{}" to read only the rows above it)",
                                 printable(as_utf8(own.empty() ? header_names_.front() : own)));
  if (!later.empty())
    hint += fmt::format(R"(, or section = "{}" for those below)", printable(as_utf8(later)));
  return {Boundary::Kind::Found, hint};
}

}  // namespace weir
