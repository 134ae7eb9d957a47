#include "formats/csv/header_search.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"

namespace weir {
namespace {

using Outcome = CsvSplitter::Outcome;

// How many rows must follow a partial header to confirm it. One is too few, as a title block may itself look
// like a table of one row.
constexpr std::size_t kRowsOfTable = 2;

// Whether every comma stands between two digits, as decimal commas do.
bool has_commas_only_within_numbers(std::string_view line) {
  for (std::size_t at = 0; (at = line.find(',', at)) != std::string_view::npos; ++at) {
    if (at == 0 || at + 1 == line.size() || !is_digit(line[at - 1]) || !is_digit(line[at + 1])) return false;
  }
  return true;
}

}  // namespace

HeaderSearch::HeaderSearch(const CsvHeader& header, const TextOptions& options)
    : header_(header),
      delimiters_(options.delimiter ? std::string(1, *options.delimiter) : kUsualDelimiters),
      has_formula_guards_(options.has_formula_guards),
      is_from_network_(options.is_from_network) {
  best_.start = {0, delimiters_.front(), !header.has_numbered_fields()};
}

std::optional<TableStart> HeaderSearch::advance(LineBuffer& buffer) {
  const std::string_view lines = buffer.lines();
  const bool has_all = buffer.file_has_ended() || buffer.is_overfull() ||
                       (buffer.has_buffered(kLookAhead) && !trimmed(lines).empty());
  const std::size_t reach = std::max(kLookAhead, lines.empty() ? 0 : first_line(lines).size() + 1);
  const std::string_view window = lines.substr(0, lines.find_last_of("\r\n", reach - 1) + 1);
  while (bytes_tried_ < window.size() && lines_tried_ < kMaxTitleLines) {
    if (bytes_tried_ != 0 && window.substr(bytes_tried_ - 1).starts_with("\r\n")) {
      ++bytes_tried_;
      continue;
    }
    const std::string_view rest = window.substr(bytes_tried_);
    const auto before = best_;
    // A quote that is open under one delimiter may close in later bytes, so wait for them. A pipe does not
    // wait if the line already names every field.
    if (!try_line(rest) && !has_all && !(buffer.is_stream() && best_.fit.named_fields == header_.size())) {
      best_ = before;
      break;
    }
    if (best_.fit.named_fields == header_.size() || best_.rows == kRowsOfTable) return best_.start;
    if (is_from_network_ && best_.fit.is_enough && best_.fit.named_fields == best_.cells) return best_.start;
    bytes_tried_ += first_line(rest).size() + 1;
    ++lines_tried_;
  }
  // Rows from a pipe must not be delayed by waiting for a better header, once a usable one is found.
  const bool will_do =
      buffer.is_stream() && (best_.fit.is_enough || (!best_.start.has_header && lines_tried_ != 0));
  return has_all || will_do || lines_tried_ == kMaxTitleLines ? std::optional(best_.start) : std::nullopt;
}

bool HeaderSearch::try_line(std::string_view lines) {
  bool is_whole = true;
  for (const char delimiter : delimiters_) {
    CsvSplitter splitter(delimiter, has_formula_guards_);
    const Outcome outcome = splitter.split(lines);
    is_whole &= outcome != Outcome::OpenQuote;
    const std::vector<CsvCell>& cells = splitter.record().cells;
    if (outcome != Outcome::Whole || (cells.size() == 1 && delimiter != delimiters_.front())) continue;
    const CsvHeader::Fit fit = header_.fit_of(cells);
    if (delimiter == best_.start.delimiter && cells.size() == best_.cells && fit.named_fields == 0 &&
        best_.fit.is_enough && best_.fit.named_fields > 1 &&
        lines_tried_ == best_.start.lines_before + best_.rows + 1)
      ++best_.rows;
    const bool splits_better = fit.named_fields != 0 && lines_tried_ == best_.start.lines_before &&
                               std::tuple(fit.named_fields, fit.exact_names, cells.size()) >
                                   std::tie(best_.fit.named_fields, best_.fit.exact_names, best_.cells);
    if (fit.named_fields > best_.fit.named_fields || splits_better)
      best_ = {{lines_tried_, delimiter}, fit, cells.size()};
  }
  return is_whole;
}

std::string likely_delimiters(std::string_view row, std::size_t fields) {
  std::string enough;
  char widest = ',';
  std::size_t max_cells = 1;
  for (const char delimiter : kUsualDelimiters) {
    CsvSplitter splitter(delimiter);
    const bool is_open = splitter.split({row.data(), row.size() + 1}) == Outcome::OpenQuote;
    const std::vector<CsvCell>& cells = splitter.record().cells;
    const auto is_broken = [](const CsvCell& cell) { return cell.form == CsvCell::Form::Broken; };
    const std::size_t width = std::ranges::any_of(cells, is_broken) ? 0 : cells.size() + (is_open ? 1 : 0);
    if (width >= std::max<std::size_t>(fields, 2)) enough += delimiter;
    if (width > max_cells) std::tie(widest, max_cells) = std::pair(delimiter, width);
  }
  if (enough.size() > 1 && has_commas_only_within_numbers(row)) std::erase(enough, ',');
  return enough.empty() ? std::string(1, widest) : enough;
}

std::optional<char> delimiter_of_rows(LineBuffer& buffer, std::size_t fields) {
  std::string_view lines;
  while (!(lines = buffer.lines()).empty() && trimmed(first_line(lines)).empty())
    buffer.take(first_line(lines).size());
  if (lines.empty())
    return buffer.file_has_ended() || buffer.is_overfull() ? std::optional(',') : std::nullopt;
  const std::string likely = likely_delimiters(first_line(lines), fields);
  if (likely.size() == 1) return likely.front();
  buffer.fail(buffer.position().line,
              fmt::format("the columns may be separated by '{}' or by '{}'", printable(likely.substr(0, 1)),
                          printable(likely.substr(1, 1))),
              "give the option delimiter");
}

}  // namespace weir
