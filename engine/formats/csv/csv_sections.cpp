#include "formats/csv/csv_sections.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include <weir/error.hpp>

#include "base/text.hpp"
#include "formats/column_names.hpp"
#include "formats/lenient/lenient_number.hpp"
#include "formats/lenient/lenient_time.hpp"
#include "formats/lenient/null_words.hpp"
#include "formats/utf8.hpp"
#include "formats/value/value_text.hpp"

namespace weir {
namespace {

// How many lines may lie between a section's first title and its header, or its header and its first row.
constexpr std::size_t kMaxSectionTitleLines = 8;

bool holds_value(std::string_view text) {
  return is_null_word(text) || (std::ranges::any_of(text, is_digit) &&
                                (LenientNumber::parse(text) || LenientTime::parse(text, DayOrder::Unknown)));
}

bool has_value(const CsvRecord& record) {
  return std::ranges::any_of(record.cells, holds_value, &CsvCell::text);
}

// Whether the line's only values are consecutive years, as in `Asset,2023,2024`.
bool names_years(const CsvRecord& line) {
  std::vector<std::int64_t> years;
  for (const CsvCell& cell : line.cells) {
    if (holds_value(cell.text)) years.push_back(parse_long(cell.text).value_or(0));
  }
  std::ranges::sort(years);
  return years.size() > 1 && years.front() >= 1900 && years.back() < 2100 &&
         std::ranges::adjacent_find(
             years, [](auto year, auto next) { return next != year + 1; }) == years.end();
}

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

/// The first line that is neither empty nor a title, if there is one within reach.
struct Below {
  const CsvRecord* line = nullptr;
  std::string title;
  std::size_t skipped = 0;
  bool is_cut_off = false;
};

Below take_titles(std::string_view& lines, CsvSplitter& splitter) {
  Below below;
  for (; below.skipped <= kMaxSectionTitleLines; ++below.skipped) {
    below.is_cut_off = lines.empty();
    below.line = below.is_cut_off ? nullptr : take_line(lines, splitter);
    if (below.line == nullptr || has_value(*below.line)) return below;
    const std::vector<std::string> texts = filled_cells(*below.line);
    if (texts.size() > 1) return below;
    if (!texts.empty()) below.title = texts.front();
  }
  return {};
}

}  // namespace

CsvSections::CsvSections(LineBuffer& buffer, const TextOptions& options, Log& log)
    : buffer_(buffer),
      log_(log),
      is_live_(options.is_live),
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
  for (const CsvCell& cell : header.cells) loose_names_.push_back(loose_name(cell.text));
  for (const std::string& name : header_names_) telling_names_.insert(lower_case(name));
}

bool CsvSections::repeats_header(const CsvRecord& record) const {
  const auto loosely = [](const CsvCell& cell) { return loose_name(cell.text); };
  return record.raw.substr(record.raw.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0) ==
             header_line_ ||
         (std::ranges::equal(record.cells, loose_names_, {}, loosely) && !has_value(record));
}

const CsvRecord* CsvSections::next(CsvScanner& scanner) {
  while (const CsvRecord* record = scanner.next()) {
    if (needs_first_row()) [[unlikely]]
      keep_first_row(*record);
    if (!is_chosen()) return record;
    const bool is_header = repeats_header(*record);
    if (chosen_line_ == header_line_ ? is_header : record->raw == chosen_line_) {
      end_skipping();
    } else if (skipped_) {
      skipped_->last = scanner.position().line;
    } else if (!is_header) {
      const Boundary::Kind kind = boundary_at(*record, scanner).kind;
      if (kind != Boundary::Kind::Found) return kind == Boundary::Kind::None ? record : nullptr;
      skipped_ = {scanner.position().line, scanner.position().line};
    }
  }
  if (buffer_.at_end()) end_skipping();
  return nullptr;
}

void CsvSections::keep_first_row(const CsvRecord& record) {
  const Names texts = filled_cells(record);
  if (!has_value(record) && (texts.size() < 2 || shared_names(texts) >= 2)) return;
  for (const CsvCell& cell : record.cells)
    telling_names_.erase(lower_case(first_row_.emplace_back(cell.text)));
}

void CsvSections::end_skipping() {
  const std::optional<LineRange> lines = std::exchange(skipped_, {});
  if (!lines || lines->last <= last_logged_line_) return;
  last_logged_line_ = lines->last;
  log_.info(fmt::format("{}:{}: the section '{}' ends here; skipped {}", buffer_.name(), lines->first,
                        excerpt(name_), counted(lines->last - lines->first + 1, "line")));
}

CsvSections::Boundary CsvSections::boundary_at(const CsvRecord& record, const CsvScanner& scanner) {
  if (!has_sections() || has_value(record)) return {};
  std::string_view lines(record.raw.begin(), buffer_.unread().end());
  const bool has_all = lines.size() >= kLookAhead || buffer_.has_buffered(kLookAhead);
  lines = lines.substr(0, lines.substr(0, kLookAhead).find_last_of("\r\n") + 1);
  // The LF of a CRLF may be yet to come, and is no empty line.
  if (!has_all && lines.ends_with('\r'))
    lines = lines.substr(0, lines.substr(0, lines.size() - 1).find_last_of("\r\n") + 1);
  const auto wait = [&] {
    buffer_.go_back_to(scanner.position());
    return Boundary{Boundary::Kind::NeedsBytes};
  };

  CsvSplitter upper(scanner.delimiter());
  const Below above = take_titles(lines, upper);
  if (above.line == nullptr) return above.is_cut_off && !has_all ? wait() : Boundary{};
  const CsvRecord& line = *above.line;
  const bool has_title = !above.title.empty();
  if (has_value(line) && !(has_title && names_years(line))) return {};
  const Names names = filled_cells(line);
  // Sections with the same header can be told apart only if one was chosen by its title.
  if (repeats_header(line))
    return is_chosen() && chosen_line_ != header_line_ ? found(names, above.title) : Boundary{};
  if (shared_names(names) >= 2) return found(names, above.title);
  // A line right below the header more likely gives the units of the columns.
  if (!has_title && scanner.position().line == line_below_header_) return {};

  CsvSplitter lower(scanner.delimiter());
  const Below below = take_titles(lines, lower);
  if (below.is_cut_off && !has_all) return wait();
  const CsvRecord no_row;
  return heads(line, below.line != nullptr ? *below.line : no_row, has_title, scanner.follows_empty_line(),
               below.skipped == 0)
             ? found(names, above.title)
             : Boundary{};
}

bool CsvSections::heads(const CsvRecord& line, const CsvRecord& row, bool has_title, bool follows_empty_line,
                        bool is_next_to_row) const {
  const std::size_t width = line.cells.size();
  const bool has_own_width = width == loose_names_.size();
  const Names names = filled_cells(line);
  const bool shares_name = shared_names(names) != 0;
  std::size_t names_over_values = 0;
  bool fits_first_row = has_own_width;
  bool rows_go_on = false;
  for (std::size_t i = 0; i < width; ++i) {
    const std::string_view first = i < first_row_.size() ? first_row_[i] : std::string_view();
    const std::string_view under = width == row.cells.size() ? row.cells[i].text : "";
    const bool is_named = !line.cells[i].text.empty();
    names_over_values += is_named && holds_value(under) ? 1 : 0;
    fits_first_row &= !is_named || !holds_value(first);
    // Different tables often have the same keys, so the first column shows nothing.
    rows_go_on |= i != 0 && !under.empty() && under == first && !holds_value(under);
  }
  // A table that is empty or has only text cannot be misread as numbers, so it need not stop a run.
  if (names_over_values == 0)
    return is_chosen() && !fits_first_row && (has_title || (shares_name && !has_own_width)) &&
           (row.cells.size() != loose_names_.size() || !has_value(row));
  if (has_title || !has_own_width) return true;
  // The line may be a row with one bad cell.
  return (shares_name || follows_empty_line) && std::set(names.begin(), names.end()).size() == names.size() &&
         (names_over_values > 1 || (is_next_to_row && !rows_go_on));
}

std::size_t CsvSections::shared_names(const Names& names) const {
  std::set<std::string> shared;
  for (const std::string& name : names) {
    if (telling_names_.contains(lower_case(name))) shared.insert(lower_case(name));
  }
  return shared.size();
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
