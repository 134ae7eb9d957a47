// A TCP or TLS socket with deadlines, for coroutines.
#pragma once

#include <optional>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>

#include "connectors/network/address.hpp"
#include "connectors/network/async.hpp"
#include "connectors/network/tls.hpp"
#include "weir/error.hpp"

namespace weir::net {

class TimedOut : public Error {
 public:
  using Error::Error;
};

/// A connection, on which one read and one write may be under way. Failures throw an Error.
class ByteStream {
 public:
  virtual ~ByteStream() = default;

  /// Returns some bytes or one message, valid until the next read, or nothing once the other side has closed.
  virtual Task<std::optional<std::string_view>> read() = 0;
  virtual Task<> write(std::string_view bytes) = 0;
  /// Says that no more will be written.
  virtual Task<> end() = 0;
};

/// TCP, with or without TLS. It is always owned by a shared_ptr.
class Socket final : public ByteStream, public std::enable_shared_from_this<Socket> {
 public:
  using Transferred = Completion<boost::system::error_code, std::size_t>;

  explicit Socket(const IoExecutor& executor);
  ~Socket() override;

  const IoExecutor& executor() const { return executor_; }
  asio::ip::tcp::socket& tcp() { return tcp_; }

  /// With TLS, verifies the server's certificate, and that it is for the address's host.
  Task<> connect(Address address, Tls tls);
  /// Prepares a connection that has been accepted into `tcp()`, and does the TLS handshake, if any.
  Task<> start_serving(Tls tls);

  Task<std::optional<std::string_view>> read() override;
  Task<> write(std::string_view bytes) override;
  Task<> end() override { co_return stop_sending(); }

  // Callback-style reads and writes, for Beast.
  void start_read(asio::mutable_buffer buffer, Transferred done);
  void start_write(const std::vector<asio::const_buffer>& buffers, Transferred done);
  /// Throws TimedOut if the deadline has passed, or else an Error if `error` is set.
  void check(boost::system::error_code error) const;

  /// Sets the deadline. Operations that are pending at that time throw TimedOut, as do all later ones until
  /// another deadline is set.
  void expire_after(Duration time);
  void never_expire() { expire_at(Clock::time_point::max()); }

  void stop_sending();
  /// Whether the other side has yet to acknowledge some of what was written.
  bool has_unsent_bytes();
  /// Closes the socket, which makes pending operations throw.
  void close();
  bool is_closed() const { return is_closed_; }

 private:
  using Clock = std::chrono::steady_clock;
  struct Encryption;

  void set_tcp_options();
  void expire_at(Clock::time_point deadline);
  void watch_deadline();

  IoExecutor executor_;
  asio::ip::tcp::socket tcp_;
  std::unique_ptr<Encryption> tls_;
  std::vector<char> buffer_;
  bool has_filled_buffer_ = false;
  bool is_closed_ = false;

  /// The timer is reset only for an earlier deadline, as most deadlines are extended long before they pass.
  asio::steady_timer timer_;
  Clock::time_point timer_at_ = Clock::time_point::max();
  Clock::time_point deadline_ = Clock::time_point::max();
  bool has_expired_ = false;
};

}  // namespace weir::net
