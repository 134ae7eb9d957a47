#include "formats/csv_scanner.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include <fmt/core.h>

#include <weir/error.hpp>

#include "base/text.hpp"

namespace weir {
namespace {

constexpr std::array<bool, 256> kEndsCell = [] {
  std::array<bool, 256> table{};
  table[','] = table['\n'] = table['\r'] = true;
  return table;
}();

const char* end_of_cell(const char* at) {
  while (!kEndsCell[static_cast<unsigned char>(*at)]) ++at;
  return at;
}

const char* after_padding(const char* at) {
  while (is_csv_padding(*at)) ++at;
  return at;
}

// `text` is followed by at least one more byte.
std::uint32_t line_ends_in(std::string_view text) {
  const char* bytes = text.data();
  std::uint32_t count = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    count += static_cast<int>(bytes[i] == '\n') |
             (static_cast<int>(bytes[i] == '\r') & static_cast<int>(bytes[i + 1] != '\n'));
  }
  return count;
}

}  // namespace

const CsvRecord* CsvScanner::next() {
  last_opening_ = nullptr;
  while (!(lines_ = buffer_.lines()).empty() && split_record()) {
    if (record_.raw.size() > kLargestRecord) buffer_.fail(line_, LineBuffer::too_long_cause());
    if (has_doubled_quotes_) undouble_quotes();
    record_.line = line_;
    line_ += 1 + (last_opening_ != nullptr ? line_ends_in(record_.raw) : 0);
    buffer_.take(record_.raw.size());
    if (!std::ranges::all_of(record_.cells, &CsvCell::is_blank)) return &record_;
  }
  check_unfinished_record();
  return nullptr;
}

// False if a quoted cell goes on beyond the lines at hand.
bool CsvScanner::split_record() {
  record_.cells.clear();
  has_doubled_quotes_ = false;
  const char* const first = lines_.data();
  for (const char* at = first;; ++at) {
    at = after_padding(at);
    at = *at == '"' ? add_quoted_cell(at) : add_bare_cell(at);
    if (at == nullptr) return false;
    if (*at != ',') {
      record_.raw = {first, at};
      return true;
    }
    if (record_.cells.size() == kMostCsvCells) {
      buffer_.fail(
          line_, fmt::format("the row has more than {}, which is the limit", counted(kMostCsvCells, "cell")));
    }
  }
}

// This and the next give the place of the comma or line end after the cell.
inline const char* CsvScanner::add_bare_cell(const char* first) {
  const char* const end = end_of_cell(first);
  const char* last = end;
  while (last != first && is_csv_padding(last[-1])) --last;
  record_.cells.push_back({{first, last}, CsvCell::Form::Bare});
  return end;
}

const char* CsvScanner::add_quoted_cell(const char* opening) {
  last_opening_ = opening;
  const char* const limit = lines_.data() + lines_.size();
  const char* closing = opening + 1;
  while (true) {
    closing = static_cast<const char*>(std::memchr(closing, '"', limit - closing));
    if (closing == nullptr) return nullptr;
    if (closing[1] != '"') break;
    has_doubled_quotes_ = true;
    closing += 2;
  }
  const char* const rest = after_padding(closing + 1);
  const char* const end = end_of_cell(rest);
  if (end == rest) {
    record_.cells.push_back({{opening + 1, closing}, CsvCell::Form::Quoted});
  } else {
    record_.cells.push_back({{opening, end}, CsvCell::Form::Broken});
  }
  return end;
}

// Into a copy, as the raw text must stay as it is.
void CsvScanner::undouble_quotes() {
  undoubled_.reset();
  for (auto& [text, form] : record_.cells) {
    if (form != CsvCell::Form::Quoted || text.find('"') == std::string_view::npos) continue;
    char* const copy = reinterpret_cast<char*>(undoubled_.allocate(text.size()));
    std::size_t size = 0;
    for (std::size_t i = 0; i < text.size(); i += text[i] == '"' ? 2 : 1) copy[size++] = text[i];
    text = {copy, size};
  }
}

void CsvScanner::check_unfinished_record() const {
  if (last_opening_ == nullptr) {
    if (buffer_.is_overfull()) buffer_.fail(line_, LineBuffer::too_long_cause());
    return;
  }
  if (!buffer_.file_has_ended() && !buffer_.is_overfull()) return;
  buffer_.fail(line_ + line_ends_in({lines_.begin(), last_opening_}),
               buffer_.file_has_ended()
                   ? "a quote opens here and is never closed"
                   : "a quote opens here and is still open where " + LineBuffer::too_long_cause());
}

}  // namespace weir
