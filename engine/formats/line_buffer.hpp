// Buffers a text file in chunks, and presents it to the readers as whole lines.
#pragma once

#include <exception>
#include <string>
#include <string_view>
#include <vector>

#include "base/io/file.hpp"

namespace weir {

constexpr std::size_t kMaxRecordBytes = std::size_t{16} << 20U;
/// How many bytes a reader looks ahead for a header, or for rows that resolve an ambiguity.
constexpr std::size_t kLookAhead = std::size_t{64} << 10U;

/// Holds one chunk of the file, or one long record. A line ends with LF, CRLF or CR. The buffer adds a line
/// end after the file's last byte, so a search for the end of a line needs no bounds check.
class LineBuffer {
 public:
  /// A place in the buffer. It is valid until the next `fill`.
  struct Position {
    std::size_t offset = 0;
    std::uint64_t line = 1;
  };

  /// `name` is the file's name in error messages.
  LineBuffer(ByteReader& file, std::string name);

  const std::string& name() const { return name_; }

  /// The unread whole lines: from the start of a line to the last buffered line end. Throws an Error for a
  /// file that is UTF-16 or binary.
  std::string_view lines();
  /// All unread bytes, including a last line whose end has not arrived.
  std::string_view unread() const { return {buffer_.data() + start_, end_ - start_}; }
  /// Consumes `size` bytes and one more, such as a record and its line end.
  void take(std::size_t size, std::uint32_t lines = 1) {
    start_ += size;
    line_ += lines;
    follows_carriage_return_ = buffer_[start_++] == '\r';
  }

  /// Where the text that `lines` returned starts.
  Position position() const { return {start_, line_}; }
  void go_back_to(const Position& position);
  /// Makes `lines` return only the lines that end within the next `size` bytes, until this is called again.
  void limit_lines(std::size_t size);

  /// From now on `lines` returns all unread bytes. This is for input that is not made of lines.
  void offer_all_bytes() {
    offers_all_bytes_ = true;
    lines_end_ = end_;
  }

  /// Reads from the file once. Call it only when the reader needs more bytes, and not at the end. If the read
  /// fails while whole lines are buffered, the error is deferred to the next call.
  void fill();
  bool file_has_ended() const { return file_ended_; }
  bool at_end() const { return file_ended_ && start_ == end_; }
  /// Whether the incomplete record in the buffer already exceeds kMaxRecordBytes.
  bool is_overfull() const { return end_ - start_ > kMaxRecordBytes; }
  /// Whether `size` bytes are buffered, or waiting for them is pointless: the file has ended or failed, or a
  /// pipe has been silent for a second.
  bool has_buffered(std::size_t size) const {
    return end_ - start_ >= size || file_ended_ || failure_ || silent_fills_ >= kMaxSilentFills;
  }
  /// Whether the input is a pipe or the like, so that a wait for more bytes may be long.
  bool is_stream() const { return is_stream_; }

  static std::string too_long_cause();
  [[noreturn]] void fail(std::uint64_t line, std::string_view cause, std::string_view hint = {}) const;

 private:
  /// A read of a silent pipe returns after a tenth of a second, so this many take one second.
  static constexpr int kMaxSilentFills = 10;

  /// Skips a byte order mark, and rejects UTF-16 and binary data. Returns false if too few bytes have
  /// arrived.
  bool check_first_bytes();

  ByteReader& file_;
  std::string name_;
  bool is_stream_;
  int silent_fills_ = 0;
  bool file_ended_ = false;
  std::exception_ptr failure_;
  bool offers_all_bytes_ = false;
  bool is_at_first_byte_ = true;
  bool follows_carriage_return_ = false;
  std::uint64_t line_ = 1;

  // The bytes from `start_` to `end_` are unread, and `lines_end_` is just after the last line end among
  // them.
  std::vector<char> buffer_;
  std::size_t start_ = 0;
  std::size_t lines_end_ = 0;
  std::size_t end_ = 0;
};

inline std::string_view LineBuffer::lines() {
  if (is_at_first_byte_ && !check_first_bytes()) return {};
  if (follows_carriage_return_ && start_ < lines_end_) {
    follows_carriage_return_ = false;
    if (buffer_[start_] == '\n') ++start_;
  }
  return {buffer_.data() + start_, lines_end_ - start_};
}

/// Counts line ends, with CRLF as one. `text` must be followed in memory by at least one more byte.
std::uint32_t line_ends_in(std::string_view text);
/// The first line, without its line end. `lines` must contain a line end.
std::string_view first_line(std::string_view lines);

}  // namespace weir
