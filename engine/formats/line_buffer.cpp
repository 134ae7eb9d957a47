#include "formats/line_buffer.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "weir/error.hpp"

namespace weir {
namespace {

constexpr std::size_t kChunkSize = std::size_t{128} * 1024;
// Readers scan many bytes at a time, and so read past the end of the last line.
constexpr std::size_t kLinePaddingBytes = 64;

// Without a byte order mark, UTF-16 shows as a zero byte in the first character.
bool starts_like_utf16(std::string_view bytes) {
  return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF") ||
         bytes.substr(0, 2).find('\0') != std::string_view::npos;
}

}  // namespace

LineBuffer::LineBuffer(ByteReader& file, std::string name)
    : file_(file), name_(std::move(name)), is_stream_(!file.progress().total), buffer_(kChunkSize) {}

void LineBuffer::go_back_to(const Position& position) {
  start_ = position.offset;
  line_ = position.line;
  follows_carriage_return_ = false;
}

void LineBuffer::limit_lines(std::size_t size) {
  const std::string_view bytes = unread().substr(0, size);
  lines_end_ = start_ + (offers_all_bytes_ ? bytes.size() : bytes.find_last_of("\r\n") + 1);
}

void LineBuffer::fill() {
  if (failure_) std::rethrow_exception(failure_);
  if (start_ != 0) {
    std::memmove(buffer_.data(), buffer_.data() + start_, end_ - start_);
    lines_end_ -= start_;
    end_ -= std::exchange(start_, 0);
  }
  if (end_ > buffer_.size() / 2) buffer_.resize(std::min(buffer_.size() * 2, kMaxRecordBytes + kChunkSize));
  std::optional<std::size_t> size;
  try {
    size = file_.read(std::span(buffer_).subspan(end_, buffer_.size() - end_ - kLinePaddingBytes));
  } catch (const Error&) {
    if (start_ == lines_end_) throw;
    failure_ = std::current_exception();
    return;
  }
  silent_fills_ = is_stream_ && size == 0U ? std::min(silent_fills_ + 1, kMaxSilentFills) : 0;
  if (!size) {
    file_ended_ = true;
    buffer_[end_++] = '\n';
    lines_end_ = end_;
    return;
  }
  const std::size_t last_line_end = std::string_view(&buffer_[end_], *size).find_last_of("\r\n");
  if (last_line_end != std::string_view::npos) lines_end_ = end_ + last_line_end + 1;
  end_ += *size;
  if (offers_all_bytes_) lines_end_ = end_;
}

bool LineBuffer::check_first_bytes() {
  if (lines_end_ == 0 || (end_ < 2 && !file_ended_)) return false;
  is_at_first_byte_ = false;
  const std::string_view bytes(buffer_.data(), end_);
  if (starts_like_utf16(bytes)) {
    const bool has_mark = bytes.substr(0, 2).find('\0') == std::string_view::npos;
    fail(1, "the file is UTF-16, and not UTF-8",
         fmt::format(R"(give the option encoding = "utf-16{}")", has_mark        ? ""
                                                                 : bytes[0] == 0 ? "be"
                                                                                 : "le"));
  }
  if (bytes.starts_with("PK\x03\x04"))
    fail(1, "the file is a zip archive or a workbook: unpack it, or save it as CSV");
  if (bytes.starts_with("\x1F\x8B")) fail(1, "the data is gzip: unpack it, or give the file a name in .gz");
  if (bytes.starts_with(kByteOrderMark)) start_ = kByteOrderMark.size();
  return true;
}

std::string LineBuffer::too_long_cause() {
  return fmt::format("the row is longer than {} MiB, which is the limit", kMaxRecordBytes >> 20U);
}

void LineBuffer::fail(std::uint64_t line, std::string_view cause, std::string_view hint) const {
  throw Error(fmt::format("{}:{}: {}{}{}", name_, line, cause, hint.empty() ? "" : "\n  hint: ", hint));
}

std::uint32_t line_ends_in(std::string_view text) {
  const char* bytes = text.data();
  std::uint32_t count = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    count += static_cast<int>(bytes[i] == '\n') |
             (static_cast<int>(bytes[i] == '\r') & static_cast<int>(bytes[i + 1] != '\n'));
  }
  return count;
}

std::string_view first_line(std::string_view lines) {
  return {lines.begin(), std::ranges::find_if(lines, [](char c) { return c == '\n' || c == '\r'; })};
}

}  // namespace weir
