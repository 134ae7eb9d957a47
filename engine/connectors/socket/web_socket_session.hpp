// One WebSocket connection of a source, on which sinks may also write.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include <boost/asio/executor_work_guard.hpp>

#include "connectors/network/destination.hpp"
#include "connectors/network/send_watch.hpp"
#include "connectors/network/web_socket.hpp"

namespace weir::net {

/// A message that the peer needs at intervals, or else it closes the connection.
struct KeepAlive {
  std::string message;
  Duration period;
};

/// It has a thread of its own, so that keep-alives and a sink's rows go out while the source is held back.
/// Any thread may call it. Once the connection has ended, calls throw Unavailable, or Refused for a refusal.
class WebSocketSession {
 public:
  struct Message {
    std::string bytes;
    bool is_binary = false;
  };

  /// Starts to connect.
  WebSocketSession(Destination destination, std::optional<KeepAlive> keep_alive);
  WebSocketSession(const WebSocketSession&) = delete;
  WebSocketSession& operator=(const WebSocketSession&) = delete;
  ~WebSocketSession();

  /// Waits until the handshake is done and the opening messages are sent.
  void await_open(const std::stop_token& stop);
  /// These two also count a connection as ended once a write on it has failed.
  bool has_ended() const;
  void check() const;

  /// Replaces `messages` with those that have arrived, after waiting up to `wait` for one. It throws only
  /// once all of them have been taken.
  void take(std::vector<Message>& messages, Duration wait);
  /// Drops all later messages, as the source has ended.
  void stop_receiving();

  /// The messages of one `write` that the session has started on, in a numbering of all that it writes.
  struct Begun {
    std::uint64_t before = 0;
    std::size_t count = 0;
  };
  /// Writes the messages in order, and sets `begun`, also if it throws. If the peer's system has not
  /// acknowledged them by the deadline, the connection is reset.
  void write(std::vector<std::string> messages, Timestamp deadline, Begun& begun,
             const std::stop_token& stop);
  /// The number of the last message that the peer's system is known to have acknowledged.
  std::uint64_t acknowledged() const { return acknowledged_; }
  /// Whether the peer has closed the connection after it has read all that was written.
  bool has_ended_cleanly() const;
  /// Says that no more will be written, and waits for the peer to close.
  void close();
  /// Breaks the connection off.
  void end(const std::string& reason);

 private:
  using Lock = std::unique_lock<std::mutex>;
  enum class End { None, Broken, Refused, Clean };

  // These run on the session's thread.
  Task<> read_all();
  Task<> write_all();
  Task<> send_close();
  void record_open();
  void record_end(End how, const std::string& reason);
  void deliver(std::string_view bytes);
  bool has_room() const;
  std::optional<std::string> begin_write();
  void end_write();
  /// Returns whether all messages are acknowledged.
  bool update_acknowledged();

  /// These need the lock.
  void set_end(End how, const std::string& reason);
  void throw_if_ended() const;
  void throw_if_unwritable() const;
  /// Has the session's tasks look at what has changed.
  void wake();

  const Destination destination_;
  const std::optional<KeepAlive> keep_alive_;

  asio::io_context context_{1};
  asio::executor_work_guard<IoExecutor> work_guard_{context_.get_executor()};
  std::shared_ptr<Socket> socket_ = std::make_shared<Socket>(context_.get_executor());
  std::shared_ptr<WebSocket> stream_;
  Signal reader_{context_.get_executor()};
  Signal writer_{context_.get_executor()};
  bool is_closing_ = false;
  std::optional<SendWatch> watch_;
  std::atomic<std::uint64_t> acknowledged_ = 0;

  /// Held for the whole of a `write`, as several sinks may share the session.
  std::mutex write_mutex_;
  /// Guards the members below.
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  bool is_open_ = false;
  bool is_receiving_ = true;
  End end_ = End::None;
  std::string end_reason_;
  std::optional<std::string> write_failure_;
  std::vector<Message> inbox_;
  std::size_t inbox_bytes_ = 0;
  std::deque<std::string> outbox_;
  /// How many messages of the current `write` are not yet written in full.
  std::size_t unwritten_ = 0;
  Timestamp deadline_;
  /// How many messages the session has started on.
  std::uint64_t begun_ = 0;

  std::jthread thread_;
};

}  // namespace weir::net
