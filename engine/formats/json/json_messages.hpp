#pragma once

#include "formats/json/json_parser.hpp"
#include "formats/json/json_texts.hpp"
#include "formats/text_options.hpp"

namespace weir {

/// Takes objects from the texts of a buffer, as `root` and `match` say. An array gives each of its elements.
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

  /// Valid until the next call of this or a fill. Null if the bytes at hand hold no more. Throws as JsonTexts
  /// does.
  const Message* next();
  /// Makes that message the next.
  void go_back_to(const LineBuffer::Position& line, std::uint32_t element);
  bool at_end() const { return buffer_.at_end() && next_element_ == elements_end_; }

  /// Whether the latest was all of its line, and every line is one.
  bool is_whole_line() const {
    return texts_.has_lines() && root_.empty() && matches_.empty() && !is_in_array_;
  }
  std::uint64_t skipped() const { return skipped_; }
  /// Meanwhile it counts none, as they will come again.
  void set_is_looking_ahead(bool is_looking_ahead) { is_looking_ahead_ = is_looking_ahead; }

 private:
  /// Gives false if it has no message of its own.
  bool read_text(std::string_view text);
  bool choose(const JsonNode& value);
  bool refuse(std::string_view fault);
  bool skip();

  LineBuffer& buffer_;
  std::string root_;
  std::vector<TextOptions::Match> matches_;
  JsonTexts texts_;
  JsonParser parser_;
  Message message_;

  const JsonNode* next_element_ = nullptr;
  const JsonNode* elements_end_ = nullptr;
  std::uint32_t elements_taken_ = 0;
  /// Of the next line, which has been read before.
  std::uint32_t elements_to_pass_ = 0;

  std::uint64_t skipped_ = 0;
  bool is_in_array_ = false;
  bool is_looking_ahead_ = false;
};

}  // namespace weir
