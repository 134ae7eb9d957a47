// One connection of a socket source or sink, with calls that block on the connector's own thread.
#pragma once

#include <stop_token>

#include <boost/asio/executor_work_guard.hpp>

#include "connectors/network/destination.hpp"

namespace weir::net {

/// How long a source waits for bytes in one call, and a sink for its peer once the runtime is stopping.
constexpr Duration kSourceWait = std::chrono::milliseconds(100);
constexpr Duration kSinkGrace = std::chrono::seconds(3);
/// How often a source reads in one call. Messages that bring no row must not keep it from being stopped.
constexpr int kMaxReads = 4096;
constexpr Duration kConnectTimeout = std::chrono::seconds(10);
/// How long a peer may take no bytes.
constexpr Duration kWriteTimeout = std::chrono::seconds(30);

constexpr std::string_view kCannotConnect = "cannot connect";
constexpr std::string_view kHasEnded = "the connection has ended";
constexpr const char* kClosedByPeer = "the other side closed it";

/// It runs the network's coroutines only during its own calls. So a source that is held back reads nothing,
/// and its peer's silence is not timed meanwhile. A lost connection throws Unavailable, and a refusal
/// Refused.
class BlockingConnection {
 public:
  /// Once a stop is requested, a call waits for at most `grace`.
  BlockingConnection(const std::stop_token& stop, Duration grace);

  void connect(const Destination& destination, const Headers& headers = {});

  /// Returns some bytes or one message, valid until the next call, or nothing if none arrive within `wait`.
  std::optional<std::string_view> read(Duration wait);
  /// Waits for the peer's answer during a handshake.
  std::string_view read_answer();
  /// From now on, all that arrives during any call goes to `on_message`, and `read` must not be called.
  void listen(std::function<void(std::string_view)> on_message);
  /// Handles what has arrived, and throws if the connection has ended.
  void poll();

  /// Writes the messages in order, and counts each in `begun` before it starts on it.
  void write(std::span<const std::string> messages, std::size_t& begun);
  void write(const std::string& message);
  /// Listens until the condition holds, or a few seconds have passed.
  void wait_until(const std::function<bool()>& holds);
  /// Whether the peer has closed the connection after it has read all that was written.
  bool has_ended_cleanly() const;
  /// Says that no more will be written, and waits for the peer to close. Returns false if the peer has not
  /// taken all the bytes.
  bool close();

 private:
  using Clock = std::chrono::steady_clock;

  /// Runs the task to its end, within the timeout. `what` starts the message of a failure.
  void await(Task<> task, Duration timeout, std::string_view what);
  void run_until(const std::function<bool()>& holds, Clock::time_point deadline);
  void check() const;
  Task<> read_one();
  Task<> read_all(std::function<void(std::string_view)> on_message);

  asio::io_context context_{1};
  asio::executor_work_guard<IoExecutor> work_guard_{context_.get_executor()};
  std::shared_ptr<Socket> socket_ = std::make_shared<Socket>(context_.get_executor());
  std::shared_ptr<ByteStream> stream_;

  std::stop_token stop_;
  Duration grace_;
  bool is_awaiting_ = false;
  bool is_reading_ = false;
  std::optional<std::string_view> message_;
  /// Why no more can be read.
  std::optional<std::string> end_;
  std::stop_callback<std::function<void()>> on_stop_;
};

}  // namespace weir::net
