#pragma once

#include <exception>
#include <string>
#include <string_view>
#include <vector>

#include "base/io/file.hpp"

namespace weir {

constexpr std::size_t kLargestRecord = std::size_t{16} << 20U;
/// How far a reader looks for a header, or for what settles a doubt.
constexpr std::size_t kLookAhead = std::size_t{64} << 10U;

/// Holds a chunk of a text file, or one long record, and offers its whole lines. A line ends with LF, CRLF or
/// CR, and so does the last one here, so that a search for the end of a line needs no other bound.
class LineBuffer {
 public:
  /// Valid until the next `fill`.
  struct Position {
    std::size_t offset = 0;
    std::uint64_t line = 1;
  };

  /// `name` is for messages.
  LineBuffer(FileReader& file, std::string name);

  const std::string& name() const { return name_; }

  /// What is unread, from the start of a line to the last line end at hand. Throws an Error for a file that
  /// is UTF-16 or packed.
  std::string_view lines();
  /// With the line that has no end yet.
  std::string_view unread() const { return {buffer_.data() + start_, end_ - start_}; }
  /// Moves past that many bytes and one more, such as a record and its line end.
  void take(std::size_t size, std::uint32_t lines = 1) {
    start_ += size;
    line_ += lines;
    follows_carriage_return_ = buffer_[start_++] == '\r';
  }

  /// Of what `lines` has given.
  Position position() const { return {start_, line_}; }
  void go_back_to(const Position& position);
  /// Until this is called again, offers only the lines that end within that many bytes.
  void limit_lines(std::size_t size);

  /// From now on `lines` gives all that is unread, for a text that is not made of lines.
  void offer_all_bytes() {
    offers_all_bytes_ = true;
    lines_end_ = end_;
  }

  /// Reads from the file once. Call it only when the reader wants more, and not at the end. If that fails,
  /// the lines at hand are offered first.
  void fill();
  bool file_has_ended() const { return file_ended_; }
  bool at_end() const { return file_ended_ && start_ == end_; }
  /// Whether the record that is not whole yet is already past the limit.
  bool is_overfull() const { return end_ - start_ > kLargestRecord; }
  /// Whether it has that many bytes, or all that there will be, or a pipe has been silent for a second.
  bool has_at_hand(std::size_t size) const {
    return end_ - start_ >= size || file_ended_ || failure_ || silent_fills_ >= kMostSilentFills;
  }
  /// Whether the bytes come as they are sent, so that what waits for more may wait for long.
  bool is_stream() const { return is_stream_; }

  static std::string too_long_cause();
  [[noreturn]] void fail(std::uint64_t line, std::string_view cause, std::string_view hint = {}) const;

 private:
  /// A pipe takes a tenth of a second over each.
  static constexpr int kMostSilentFills = 10;

  /// Gives false if there are too few yet.
  bool check_first_bytes();

  FileReader& file_;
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

/// `text` must be followed by at least one more byte.
std::uint32_t line_ends_in(std::string_view text);
/// Without its end. `lines` must have one.
std::string_view first_line(std::string_view lines);

}  // namespace weir
