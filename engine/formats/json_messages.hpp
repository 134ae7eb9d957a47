#pragma once

#include "formats/json_parser.hpp"
#include "formats/line_buffer.hpp"
#include "formats/text_options.hpp"

namespace weir {

/// Takes objects from the lines of a buffer, as `root` and `match` say. An array gives each of its elements.
class JsonMessages {
 public:
  struct Message {
    /// Null if it is no object, and then `fault` says why.
    const JsonNode* object = nullptr;
    std::string_view fault;
    std::string_view raw;
    LineBuffer::Position line;
    std::uint32_t element = 0;
  };

  JsonMessages(LineBuffer& buffer, const TextOptions& options);

  /// Valid until the next call of this or a fill. Null if the bytes at hand hold no more. Throws an Error for
  /// a line over the limit, and for one document that goes over many lines.
  const Message* next();
  /// Makes that message the next.
  void go_back_to(const LineBuffer::Position& line, std::uint32_t element);
  bool at_end() const { return buffer_.at_end() && next_element_ == elements_end_; }

  std::uint64_t skipped() const { return skipped_; }

 private:
  /// Gives false if it has no message of its own.
  bool read_line(std::string_view line);
  bool choose(const JsonNode& value);
  bool refuse(std::string_view fault);
  void skip();

  LineBuffer& buffer_;
  std::string root_;
  std::vector<TextOptions::Match> matches_;
  bool is_live_;
  JsonParser parser_;
  Message message_;
  bool has_had_line_ = false;

  const JsonNode* next_element_ = nullptr;
  const JsonNode* elements_end_ = nullptr;
  std::uint32_t elements_taken_ = 0;
  /// Of the next line, which has been read before.
  std::uint32_t elements_to_pass_ = 0;

  std::uint64_t skipped_ = 0;
  /// The line and element of the latest one, so that going back counts none twice.
  std::pair<std::uint64_t, std::uint32_t> last_skipped_;
};

}  // namespace weir
