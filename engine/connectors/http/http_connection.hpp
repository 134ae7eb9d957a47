// One connection of an HTTP sink, which carries one request at a time, with calls that block.
#pragma once

#include <stop_token>

#include <boost/asio/executor_work_guard.hpp>

#include "connectors/network/destination.hpp"
#include "connectors/network/send_watch.hpp"

namespace weir::net {

/// A failure throws Unavailable, or Refused for a certificate that is not trusted.
class HttpConnection {
 public:
  struct Response {
    SinkReply reply;
    /// The value of the header Retry-After, or empty.
    std::string retry_after;
  };

  /// Each call waits for at most `timeout`, and for only a few seconds once a stop is requested.
  HttpConnection(const std::stop_token& stop, Duration timeout);

  void connect(const Destination& destination);
  /// Whether it can carry another request, as far as is known.
  bool is_open() const;
  /// Sends the bytes of a request, which must have arrived by `deadline`. Once the status of the response is
  /// known, it no longer throws, and a body that is cut off or larger than `max_body` is a fault of the
  /// reply.
  Response exchange(std::string_view request, Timestamp deadline, std::size_t max_body);

 private:
  /// Runs the task to its end, and throws what it does.
  void await(Task<> task);
  Task<> send_and_read(std::string_view request, std::size_t max_body, Response& response);

  asio::io_context context_{1};
  asio::executor_work_guard<IoExecutor> work_guard_{context_.get_executor()};
  std::shared_ptr<Socket> socket_ = std::make_shared<Socket>(context_.get_executor());
  SendWatch watch_{socket_};
  bool keeps_alive_ = true;

  std::stop_token stop_;
  Duration timeout_;
  std::stop_callback<std::function<void()>> on_stop_;
};

}  // namespace weir::net
