// Decodes NATS messages into rows.
#pragma once

#include <functional>
#include <set>

#include "connectors/nats/message_format.hpp"
#include "schema/row_mapper.hpp"

namespace weir::nats {

/// Each message is a whole CSV or JSON Lines text, or a binary schema with its rows. Whatever cannot be read
/// becomes a rejected row.
class MessageReader {
 public:
  /// Returns a batch that has room for another row.
  using BatchProvider = std::function<Batch&()>;

  /// With no format, the messages are binary.
  MessageReader(TextTarget target, std::optional<FileFormat> format, std::string subject, Log& log);

  void read(std::string_view message, std::uint64_t sequence, const BatchProvider& get_batch);

 private:
  /// Logs each distinct text only once, as NATS messages are mostly alike and would repeat it.
  class MessageLogFilter final : public Log {
   public:
    explicit MessageLogFilter(Log& log) : log_(log) {}
    void write(Level level, std::string_view message) override;

   private:
    Log& log_;
    std::set<std::string, std::less<>> logged_;
  };

  struct Text {
    Text(const TextTarget& target, FileFormat format, const std::string& name, Log& log);
    void read(std::string_view piece, const BatchProvider& get_batch);

    ArrivingBytes bytes;
    TextRows rows;
  };

  /// The schema of the latest binary message, and its mapping to the input's columns.
  struct Columns {
    std::string bytes;
    RowLayout layout;
    std::unique_ptr<RowMapper> mapper;
  };

  void read_text(std::string_view message, const std::string& name, const BatchProvider& get_batch);
  void read_binary(std::string_view message, const std::string& name, const BatchProvider& get_batch);
  void learn_columns(std::string_view bytes);

  TextTarget live_target_;
  TextTarget target_;
  std::optional<FileFormat> format_;
  std::string subject_;
  MessageLogFilter log_;
  /// A reader that is reused for the common kind of message, which is one line of JSON.
  std::optional<Text> lines_;
  std::optional<Columns> columns_;
};

}  // namespace weir::nats
