#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/file.hpp"

namespace weir {

constexpr std::size_t kLargestRecord = std::size_t{16} << 20U;

/// Holds a chunk of a text file, or one long record, and offers its whole lines. A line ends with LF, CRLF or
/// CR, and so does the last one here, so that a search for the end of a line needs no other bound.
class LineBuffer {
 public:
  /// `name` is for messages.
  LineBuffer(FileReader& file, std::string name);

  /// What is unread, from the start of a line to the last line end at hand. Throws an Error for a file that
  /// is UTF-16 or gzip.
  std::string_view lines();
  /// With the line that has no end yet.
  std::string_view unread() const { return {buffer_.data() + start_, end_ - start_}; }
  /// Moves past a record of that size and its line end.
  void take(std::size_t size) {
    start_ += size;
    follows_carriage_return_ = buffer_[start_++] == '\r';
  }

  /// Reads from the file once. Call it only when no whole record is left, and not at the end.
  void fill();
  bool file_has_ended() const { return file_ended_; }
  bool at_end() const { return file_ended_ && start_ == end_; }
  /// Whether the record that is not whole yet is already past the limit.
  bool is_overfull() const { return end_ - start_ > kLargestRecord; }

  static std::string too_long_cause();
  [[noreturn]] void fail(std::uint64_t line, std::string_view cause) const;

 private:
  void check_first_bytes();

  FileReader& file_;
  std::string name_;
  bool file_ended_ = false;
  bool is_at_first_byte_ = true;
  bool follows_carriage_return_ = false;

  // The bytes from `start_` to `end_` are unread, and `lines_end_` is just after the last line end among
  // them.
  std::vector<char> buffer_;
  std::size_t start_ = 0;
  std::size_t lines_end_ = 0;
  std::size_t end_ = 0;
};

inline std::string_view LineBuffer::lines() {
  if (is_at_first_byte_ && lines_end_ != 0) check_first_bytes();
  if (follows_carriage_return_ && start_ < lines_end_) {
    follows_carriage_return_ = false;
    if (buffer_[start_] == '\n') ++start_;
  }
  return {buffer_.data() + start_, lines_end_ - start_};
}

}  // namespace weir
