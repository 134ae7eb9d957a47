// Selects the JSON objects that become rows, as the options `root` and `match` say.
#pragma once

#include "formats/json/json_parser.hpp"
#include "formats/json/json_texts.hpp"
#include "formats/text_options.hpp"

namespace weir {

/// Each such object is a message. An array of objects yields one message for each element.
class JsonMessages {
 public:
  struct Message {
    /// Null if the message is not a valid object, and then `fault` says why.
    const JsonNode* object = nullptr;
    std::string_view fault;
    std::string_view raw;
    LineBuffer::Position line;
    std::uint32_t element = 0;
  };

  JsonMessages(LineBuffer& buffer, const TextOptions& options);

  /// Returns the next message, or null if the buffered bytes hold no more. The message is valid until the
  /// next call, or until the buffer is filled. Throws as JsonTexts::next does.
  const Message* next();
  /// Rewinds, so that `next` returns the message at this line and element again.
  void go_back_to(const LineBuffer::Position& line, std::uint32_t element);
  bool at_end() const { return buffer_.at_end() && next_element_ == elements_end_; }

  /// Whether the latest message was its whole line, in a file that is read line by line with no `root` or
  /// `match`. The fast path needs that.
  bool is_whole_line() const {
    return texts_.has_lines() && root_.empty() && matches_.empty() && !is_in_array_;
  }
  std::uint64_t skipped() const { return skipped_; }
  /// Skipped messages are not counted during a look-ahead, because they will be read again.
  void set_is_looking_ahead(bool is_looking_ahead) { is_looking_ahead_ = is_looking_ahead; }

 private:
  /// This function and the next three return whether `message_` is now a message to hand out. An array is not
  /// one itself: its elements follow.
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
  /// After a rewind, how many elements of the next array were already read.
  std::uint32_t elements_to_skip_ = 0;

  std::uint64_t skipped_ = 0;
  bool is_in_array_ = false;
  bool is_looking_ahead_ = false;
};

}  // namespace weir
