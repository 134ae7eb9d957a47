// Selects the JSON objects that become rows, as the options `root`, `match` and `columns` say.
#pragma once

#include "formats/json/json_paths.hpp"
#include "formats/json/json_texts.hpp"
#include "formats/text_options.hpp"

namespace weir {

/// Each such object is a message. An array of objects yields one message for each element. With `columns`, so
/// does an array of arrays, and each message is a new object that has the values of those columns.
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
  bool at_end() const { return buffer_.at_end() && next_row_ == rows_.size(); }

  /// Whether the latest message was its whole line, in a file that is read line by line with no `root`,
  /// `match` or `columns`. The fast path needs that.
  bool is_whole_line() const {
    return texts_.has_lines() && root_.empty() && matches_.empty() && columns_.empty() && !is_in_array_;
  }
  std::uint64_t skipped() const { return skipped_; }
  /// Skipped messages are not counted during a look-ahead, because they will be read again.
  void set_is_looking_ahead(bool is_looking_ahead) { is_looking_ahead_ = is_looking_ahead; }

 private:
  void find_rows(const JsonNode& text);
  /// Returns whether `message_` is now a message to hand out.
  bool choose(const JsonPaths::Place& row);
  const JsonNode* with_columns(const JsonPaths::Place& row);
  void refuse(std::string_view fault);
  void count_skipped() { skipped_ += is_looking_ahead_ ? 0 : 1; }

  LineBuffer& buffer_;
  std::string root_;
  std::vector<TextOptions::Match> matches_;
  std::vector<TextOptions::ColumnPath> columns_;
  JsonTexts texts_;
  JsonParser parser_;
  JsonPaths paths_;
  Message message_;
  /// The nodes of the object that `with_columns` has made.
  std::vector<JsonNode> made_;

  /// The values in the latest text that may be rows.
  std::vector<JsonPaths::Place> rows_;
  std::size_t next_row_ = 0;
  /// After a rewind, how many rows of the next text were already read.
  std::size_t rows_to_skip_ = 0;
  /// How much the rows of the latest text have taken through `columns`, and the most that they may.
  std::size_t taken_ = 0;
  std::size_t max_taken_ = 0;

  std::uint64_t skipped_ = 0;
  bool is_in_array_ = false;
  bool is_looking_ahead_ = false;
};

}  // namespace weir
