// Turns the messages of one WebSocket into the rows of the streams that it feeds.
#pragma once

#include <list>
#include <span>

#include "connectors/common/pushed_input.hpp"
#include "runtime/channel/batch.hpp"

namespace weir::net {

/// Each line of JSON is offered to each stream in turn, and a line that gives no row at all is unmatched. Any
/// other format feeds one stream: there a message of text ends a line, and any other message is a whole
/// input. The binding of a row is the index of its stream.
class MessageRouter {
 public:
  using OnUnmatched = std::function<void(std::string_view line)>;

  /// `feed` is the name that rejected rows show. Throws a diagnostic for a bad key.
  MessageRouter(std::span<const ConnectorRequest> streams, std::string feed, OnUnmatched on_unmatched);

  bool reads_json() const { return reads_json_; }

  /// Starts on a new connection, so that CSV has a header again.
  void restart();
  /// The message must stay valid until `route` has returned false.
  void start(std::string_view message);
  /// Returns true if the batch is full, and false once the message has no more rows.
  bool route(Batch& batch);
  /// Adds a rejected row to the first stream, for a message that cannot be read.
  void reject(Batch& batch, std::string_view cause);
  /// For a connection that has broken off: rejects what there is of an incomplete last row.
  void break_off(Batch& batch);

 private:
  struct Route {
    Route(std::uint32_t its_binding, RowBatch its_rows) : binding(its_binding), rows(std::move(its_rows)) {}

    std::uint32_t binding;
    RowBatch rows;
    std::optional<PushedInput> lines;
  };
  /// The readers of JSON would each log the lines that are for the other streams.
  struct SilentLog final : Log {
    void write(Level /*level*/, std::string_view /*message*/) override {}
  };

  bool route_line(Batch& batch);
  void add_unmatched(Batch& batch);

  std::string feed_;
  OnUnmatched on_unmatched_;
  SilentLog silence_;
  bool reads_json_ = true;
  std::list<Route> routes_;
  std::optional<Route> unmatched_;
  /// Set for a format that is not made of lines.
  std::optional<MessageDecoder> whole_messages_;
  std::uint64_t messages_ = 0;

  /// The current line, and the lines of its message that follow it.
  std::string_view line_;
  std::string_view rest_;
  /// The stream that is reading `line_`.
  std::list<Route>::iterator reading_;
  bool has_matched_ = false;
};

}  // namespace weir::net
