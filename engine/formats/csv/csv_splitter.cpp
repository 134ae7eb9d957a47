#include "formats/csv/csv_splitter.hpp"

#include <bit>
#include <cstring>

#include "formats/csv/formula_guard.hpp"
#include "formats/word_scan.hpp"

namespace weir {

CsvSplitter::CsvSplitter(char delimiter, bool has_formula_guards)
    : delimiter_(delimiter), has_formula_guards_(has_formula_guards) {
  roles_[' '] = roles_['\t'] = Role::Padding;
  roles_['\n'] = roles_['\r'] = roles_[static_cast<unsigned char>(delimiter)] = Role::End;
}

inline void CsvSplitter::add_cell(std::string_view text, CsvCell::Form form) {
  record_.cells.push_back({has_formula_guards_ ? without_formula_guard(text) : text, form});
}

inline const char* CsvSplitter::end_of_cell(const char* at, const char* limit) const {
  for (; limit - at >= 8; at += 8) {
    const std::uint64_t word = word_at(at);
    const std::uint64_t ends = bytes_equal(word, delimiter_) | bytes_below(word, '\r' + 1);
    if (ends == 0) continue;
    at += std::countr_zero(ends) / 8;
    break;
  }
  while (role_of(*at) != Role::End) ++at;
  return at;
}

inline const char* CsvSplitter::after_padding(const char* at) const {
  while (role_of(*at) == Role::Padding) ++at;
  return at;
}

// This function and the next return the position of the delimiter or line end after the cell.
inline const char* CsvSplitter::add_bare_cell(const char* first, const char* limit) {
  const char* const end = end_of_cell(first, limit);
  const char* last = end;
  while (last != first && role_of(last[-1]) == Role::Padding) --last;
  add_cell({first, last}, CsvCell::Form::Bare);
  return end;
}

const char* CsvSplitter::add_quoted_cell(const char* opening, const char* limit) {
  last_opening_ = opening;
  const char* closing = opening + 1;
  while (true) {
    closing = static_cast<const char*>(std::memchr(closing, '"', limit - closing));
    if (closing == nullptr) return nullptr;
    if (closing[1] != '"') break;
    has_doubled_quotes_ = true;
    closing += 2;
  }
  const char* const rest = after_padding(closing + 1);
  const char* const end = end_of_cell(rest, limit);
  if (end == rest) {
    add_cell({opening + 1, closing}, CsvCell::Form::Quoted);
  } else {
    add_cell({opening, end}, CsvCell::Form::Broken);
  }
  return end;
}

CsvSplitter::Outcome CsvSplitter::split(std::string_view lines) {
  record_.cells.clear();
  last_opening_ = nullptr;
  has_doubled_quotes_ = false;
  const char* const limit = lines.data() + lines.size();
  for (const char* at = lines.data();; ++at) {
    at = after_padding(at);
    at = *at == '"' ? add_quoted_cell(at, limit) : add_bare_cell(at, limit);
    if (at == nullptr) return Outcome::OpenQuote;
    if (*at != delimiter_) {
      record_.raw = {lines.begin(), at};
      if (has_doubled_quotes_) undouble_quotes();
      return Outcome::Whole;
    }
    if (record_.cells.size() == kMaxCsvCells) return Outcome::TooManyCells;
  }
}

// Turns each `""` into `"`. The result is a copy, because the record's raw text must stay unchanged.
void CsvSplitter::undouble_quotes() {
  undoubled_.reset();
  for (auto& [text, form] : record_.cells) {
    if (form != CsvCell::Form::Quoted || text.find('"') == std::string_view::npos) continue;
    char* const copy = reinterpret_cast<char*>(undoubled_.allocate(text.size()));
    std::size_t size = 0;
    for (std::size_t i = 0; i < text.size(); i += text[i] == '"' ? 2 : 1) copy[size++] = text[i];
    text = {copy, size};
  }
}

}  // namespace weir
