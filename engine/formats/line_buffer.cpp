#include "formats/line_buffer.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/file_signature.hpp"
#include "weir/error.hpp"

namespace weir {
namespace {

constexpr std::size_t kChunkSize = std::size_t{128} * 1024;
// Readers scan many bytes at a time, and so read past the end of the last line.
constexpr std::size_t kLinePaddingBytes = 64;
constexpr std::size_t kSampleBytes = 1024;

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
  if (!is_stream_ && !has_buffered(kSampleBytes)) return false;
  is_at_first_byte_ = false;
  const std::string_view bytes(buffer_.data(), end_);
  // A stream is judged by its first line alone, so that it does not matter how its bytes arrive.
  const std::size_t size = is_stream_ ? std::max<std::size_t>(bytes.find_first_of("\r\n"), 2) : bytes.size();
  if (const auto fault = why_not_text(bytes.substr(0, std::min(size, kSampleBytes))))
    fail(1, fault->cause, fault->hint);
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
