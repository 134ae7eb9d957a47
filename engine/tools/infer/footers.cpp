#include "tools/infer/footers.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace weir::tools {
namespace {

constexpr std::size_t kMaxFooterLines = 100;
// How many of a line's first cells may have its label.
constexpr std::size_t kMaxLabelCells = 3;

bool is_filled(const CsvCell& cell) { return !cell.text.empty(); }

bool is_labelled_as_total(std::span<const CsvCell> cells) {
  constexpr std::string_view kLabels = " average gesamt subtotal subtotals sum summe total totals ";
  return std::ranges::any_of(cells.first(std::min(cells.size(), kMaxLabelCells)), [&](const CsvCell& cell) {
    if (cell.text.size() < 3 || is_digit(cell.text.front())) return false;
    const std::string text = lower_case(cell.text.substr(0, cell.text.find(':')));
    const std::size_t start = text.starts_with("grand ") ? text.find(' ') + 1 : 0;
    return kLabels.find(" " + text.substr(start, text.find(' ', start) - start) + " ") !=
           std::string_view::npos;
  });
}

}  // namespace

void FooterFilter::add(std::span<const CsvCell> cells, const RowLocation& location) {
  const bool is_total = has_rows_ && is_labelled_as_total(cells);
  if (is_total && breaks_pattern(cells)) return lines_.push_back(location.line);
  const bool may_be_footer =
      is_total || (has_rows_ && (has_gap(cells) || has_label_for_time(cells)) && breaks_pattern(cells));
  if (may_be_footer && held_.size() < kMaxFooterLines) {
    Held& held = held_.emplace_back(Held{{}, location});
    for (const CsvCell& cell : cells) held.cells.emplace_back(cell.text);
    return;
  }
  release_held();
  add_row(cells, location);
}

std::vector<std::uint64_t> FooterFilter::finish() {
  for (const Held& held : held_) lines_.push_back(held.location.line);
  std::ranges::sort(lines_);
  return std::move(lines_);
}

bool FooterFilter::has_gap(std::span<const CsvCell> cells) const {
  // A line that is mostly filled is a row if it starts with a value, or lacks only its last cells.
  const std::size_t filled = std::ranges::count_if(cells, is_filled);
  const std::string_view first = cells.front().text;
  if (filled * 2 > columns_.size() &&
      (std::ranges::all_of(cells.first(filled), is_filled) ||
       (!first.empty() && is_digit(first.front()) && columns_.front()->fits(first))))
    return false;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (is_always_filled_[i] && (i >= cells.size() || !is_filled(cells[i]))) return true;
  }
  return false;
}

bool FooterFilter::has_label_for_time(std::span<const CsvCell> cells) const {
  const std::string_view first = cells.front().text;
  return !first.empty() && !is_digit(first.front()) && columns_.front()->has_times();
}

bool FooterFilter::breaks_pattern(std::span<const CsvCell> cells) const {
  if (cells.size() * 2 <= columns_.size()) return true;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const bool has_text = i < cells.size() && is_filled(cells[i]);
    if (has_text ? !columns_[i]->fits(cells[i].text) : is_always_filled_[i] && columns_[i]->has_times())
      return true;
  }
  return false;
}

void FooterFilter::add_row(std::span<const CsvCell> cells, const RowLocation& location) {
  has_rows_ = true;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (i < cells.size()) columns_[i]->add_text(cells[i].text, location);
    if (i >= cells.size() || !is_filled(cells[i])) is_always_filled_[i] = false;
  }
}

void FooterFilter::release_held() {
  for (const Held& held : std::exchange(held_, {})) {
    std::vector<CsvCell> cells;
    for (const std::string& text : held.cells) cells.push_back({text});
    add_row(cells, held.location);
  }
}

}  // namespace weir::tools
