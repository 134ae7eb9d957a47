// Splits a file into separate JSON texts, without parsing them.
#pragma once

#include <optional>

#include "formats/line_buffer.hpp"

namespace weir {

/// Each text is a line, unless the file starts like an indented document. Then each text is a top-level
/// object, or an element of the top-level array.
class JsonTexts {
 public:
  JsonTexts(LineBuffer& buffer, bool may_be_document)
      : buffer_(buffer), form_(may_be_document ? Form::Unknown : Form::Lines) {}

  /// Returns the next JSON text, or nothing if the buffered bytes hold no more. Throws an Error for a text
  /// over the size limit, and for a document that is cut off.
  std::optional<std::string_view> next();
  bool has_lines() const { return form_ == Form::Lines; }
  /// Where the latest text starts.
  const LineBuffer::Position& position() const { return position_; }
  void go_back_to(const LineBuffer::Position& position);

 private:
  enum class Form { Unknown, Lines, Objects, Array };

  /// How far the search for the end of an object has come.
  struct Scan {
    std::size_t size = 0;
    std::size_t depth = 0;
    bool is_in_string = false;
  };

  std::optional<std::string_view> next_line();
  std::optional<std::string_view> next_in_document();
  bool finds_end(std::string_view text);

  LineBuffer& buffer_;
  Form form_;
  LineBuffer::Position position_;
  Scan scan_;
  bool is_after_array_ = false;
};

}  // namespace weir
