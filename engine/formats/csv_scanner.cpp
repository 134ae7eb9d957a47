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

constexpr std::size_t kChunkSize = std::size_t{128} * 1024;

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

// With no byte order mark, one half of the first character is zero.
bool starts_like_utf16(std::string_view bytes) {
  return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF") ||
         bytes.substr(0, 2).find('\0') != std::string_view::npos;
}

std::string too_long_cause() {
  return fmt::format("the row is longer than {} MiB, which is the limit", kLargestCsvRecord >> 20U);
}

}  // namespace

CsvScanner::CsvScanner(FileReader& file, std::string name)
    : file_(file), name_(std::move(name)), buffer_(kChunkSize) {}

const CsvRecord* CsvScanner::next() {
  if (is_at_first_byte_ && lines_end_ != 0) check_first_bytes();
  last_opening_ = nullptr;
  while (start_ < lines_end_) {
    if (std::exchange(follows_carriage_return_, false) && buffer_[start_] == '\n') {
      ++start_;
      continue;
    }
    if (!split_record()) break;
    if (record_.raw.size() > kLargestCsvRecord) fail(line_, too_long_cause());
    if (has_doubled_quotes_) undouble_quotes();

    record_.line = line_;
    line_ += 1 + (last_opening_ != nullptr ? line_ends_in(record_.raw) : 0);
    start_ += record_.raw.size();
    follows_carriage_return_ = buffer_[start_++] == '\r';
    if (!std::ranges::all_of(record_.cells, &CsvCell::is_blank)) return &record_;
  }
  check_unfinished_record();
  return nullptr;
}

void CsvScanner::fill() {
  if (start_ != 0) {
    std::memmove(buffer_.data(), buffer_.data() + start_, end_ - start_);
    lines_end_ -= start_;
    end_ -= std::exchange(start_, 0);
  }
  if (end_ > buffer_.size() / 2) buffer_.resize(std::min(buffer_.size() * 2, kLargestCsvRecord + kChunkSize));

  const auto size = file_.read(std::span(buffer_).subspan(end_));
  if (!size) {
    file_ended_ = true;
    buffer_[end_++] = '\n';
    lines_end_ = end_;
    return;
  }
  const std::size_t last_line_end = std::string_view(&buffer_[end_], *size).find_last_of("\r\n");
  if (last_line_end != std::string_view::npos) lines_end_ = end_ + last_line_end + 1;
  end_ += *size;
}

void CsvScanner::check_first_bytes() {
  is_at_first_byte_ = false;
  const std::string_view bytes(buffer_.data(), lines_end_);
  if (starts_like_utf16(bytes)) fail(1, "the file is UTF-16, and no encoding but UTF-8 is supported yet");
  if (bytes.starts_with("\x1F\x8B")) fail(1, "the data is gzip: unpack it, or give the file a name in .gz");
  if (bytes.starts_with(kByteOrderMark)) start_ = kByteOrderMark.size();
}

// False if a quoted cell goes on beyond the lines at hand.
bool CsvScanner::split_record() {
  record_.cells.clear();
  has_doubled_quotes_ = false;
  const char* const first = &buffer_[start_];
  for (const char* at = first;; ++at) {
    at = after_padding(at);
    at = *at == '"' ? add_quoted_cell(at) : add_bare_cell(at);
    if (at == nullptr) return false;
    if (*at != ',') {
      record_.raw = {first, at};
      return true;
    }
    if (record_.cells.size() == kMostCsvCells) {
      fail(line_,
           fmt::format("the row has more than {}, which is the limit", counted(kMostCsvCells, "cell")));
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
  const char* const limit = buffer_.data() + lines_end_;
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
  const bool is_too_long = end_ - start_ > kLargestCsvRecord;
  if (last_opening_ == nullptr) {
    if (is_too_long) fail(line_, too_long_cause());
    return;
  }
  if (!file_ended_ && !is_too_long) return;
  fail(line_ + line_ends_in({&buffer_[start_], last_opening_}),
       file_ended_ ? "a quote opens here and is never closed"
                   : "a quote opens here and is still open where " + too_long_cause());
}

void CsvScanner::fail(std::uint64_t line, std::string_view cause) const {
  throw Error(fmt::format("{}:{}: {}", name_, line, cause));
}

}  // namespace weir
