#pragma once

#include <functional>
#include <set>

#include "connectors/nats/message_format.hpp"
#include "schema/row_mapper.hpp"

namespace weir::nats {

/// Makes rows of messages, each of which is a whole text or a schema with its rows. What cannot be read is a
/// rejected row.
class MessageReader {
 public:
  /// A batch that is not full.
  using Room = std::function<Batch&()>;

  /// With no format, the messages are binary.
  MessageReader(TextTarget target, std::optional<FileFormat> format, std::string subject, Log& log);

  void read(std::string_view message, std::uint64_t sequence, const Room& get_batch);

 private:
  /// The messages are mostly alike, so what has been said of one is not said of the next.
  class LogOfMessages final : public Log {
   public:
    explicit LogOfMessages(Log& log) : log_(log) {}
    void write(Level level, std::string_view message) override;

   private:
    Log& log_;
    std::set<std::string, std::less<>> said_;
  };

  struct Text {
    Text(const TextTarget& target, FileFormat format, const std::string& name, Log& log);
    void read(std::string_view piece, const Room& get_batch);

    ArrivingBytes bytes;
    TextRows rows;
  };

  struct Columns {
    std::string bytes;
    RowLayout layout;
    std::unique_ptr<RowMapper> mapper;
  };

  void read_text(std::string_view message, const std::string& name, const Room& get_batch);
  void read_binary(std::string_view message, const std::string& name, const Room& get_batch);
  void learn_columns(std::string_view bytes);

  TextTarget live_target_;
  TextTarget target_;
  std::optional<FileFormat> format_;
  std::string subject_;
  LogOfMessages log_;
  /// For the usual message, which is one line of JSON.
  std::optional<Text> lines_;
  std::optional<Columns> columns_;
};

}  // namespace weir::nats
