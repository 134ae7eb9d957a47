#include "connectors/network/socket.hpp"

#include <boost/asio/post.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <fmt/core.h>

#include "connectors/network/error_token.hpp"
#include "weir/status.hpp"

namespace weir::net {
namespace {

using boost::system::error_code;
using Tcp = asio::ip::tcp;

// The read buffer starts small, as idle connections need little, and grows whenever a read fills it.
constexpr std::size_t kMinReadBuffer = 2048;
constexpr std::size_t kMaxReadBuffer = std::size_t{128} * 1024;

template <class Start>
Task<std::size_t> transfer(const Start& start, error_code& error) {
  auto token = into(error);
  return asio::async_initiate<decltype(token), void(error_code, std::size_t)>(
      [&start](auto handler) { start(Socket::Transferred(std::move(handler))); }, token);
}

}  // namespace

struct Socket::Encryption {
  Encryption(Tcp::socket& tcp, Tls given) : context(std::move(given)), stream(tcp, *context) {}

  Tls context;
  asio::ssl::stream<Tcp::socket&> stream;
};

Socket::Socket(const IoExecutor& executor) : executor_(executor), tcp_(executor), timer_(executor) {}
Socket::~Socket() = default;

// Sends rows without delay, and uses keep-alives to detect a vanished peer within a minute.
void Socket::set_tcp_options() {
  for (const auto& [level, name, value] : {std::tuple{int{IPPROTO_TCP}, TCP_NODELAY, 1},
                                           {SOL_SOCKET, SO_KEEPALIVE, 1},
                                           {IPPROTO_TCP, TCP_KEEPIDLE, 30},
                                           {IPPROTO_TCP, TCP_KEEPINTVL, 10},
                                           {IPPROTO_TCP, TCP_KEEPCNT, 3}})
    ::setsockopt(tcp_.native_handle(), level, name, &value, sizeof value);
}

Task<> Socket::connect(Address address, Tls tls) {
  error_code error;
  Tcp::resolver resolver(executor_);
  const auto endpoints = co_await resolver.async_resolve(address.host, address.port, into(error));
  for (const auto& entry : endpoints) {
    if (is_closed_ || has_expired_) check(asio::error::operation_aborted);
    // A token may go to localhost without TLS, so that name must not lead anywhere else.
    if (address.is_loopback() && !entry.endpoint().address().is_loopback())
      throw Error(fmt::format("{} resolves to an address beyond loopback", address.host));
    tcp_ = Tcp::socket(executor_);
    co_await tcp_.async_connect(entry.endpoint(), into(error));
    if (!error) break;
  }
  check(error);
  set_tcp_options();
  if (!tls) co_return;
  tls_ = std::make_unique<Encryption>(tcp_, tls);
  SSL* session = tls_->stream.native_handle();
  if (::X509_VERIFY_PARAM_set1_ip_asc(::SSL_get0_param(session), address.host.c_str()) != 1 &&
      (::SSL_set1_host(session, address.host.c_str()) != 1 ||
       SSL_set_tlsext_host_name(session, address.host.c_str()) != 1))
    throw Error("TLS cannot check that host's name");
  co_await tls_->stream.async_handshake(asio::ssl::stream_base::client, into(error));
  if (const long verify_result = ::SSL_get_verify_result(session); verify_result != X509_V_OK)
    throw Refused(
        fmt::format("its certificate is not trusted: {}", ::X509_verify_cert_error_string(verify_result)));
  check(error);
}

Task<> Socket::start_serving(Tls tls) {
  set_tcp_options();
  if (!tls) co_return;
  tls_ = std::make_unique<Encryption>(tcp_, tls);
  error_code error;
  co_await tls_->stream.async_handshake(asio::ssl::stream_base::server, into(error));
  check(error);
}

void Socket::start_read(asio::mutable_buffer buffer, Transferred done) {
  tls_ ? tls_->stream.async_read_some(buffer, std::move(done))
       : tcp_.async_read_some(buffer, std::move(done));
}

void Socket::start_write(const std::vector<asio::const_buffer>& buffers, Transferred done) {
  tls_ ? tls_->stream.async_write_some(buffers, std::move(done))
       : tcp_.async_write_some(buffers, std::move(done));
}

void Socket::check(error_code error) const {
  if (has_expired_) throw TimedOut("it timed out");
  if (error) throw Error(error.message());
}

Task<std::optional<std::string_view>> Socket::read() {
  check({});
  if (buffer_.empty() || has_filled_buffer_)
    buffer_.resize(std::clamp(buffer_.size() * 4, kMinReadBuffer, kMaxReadBuffer));
  error_code error;
  const auto start = [this](Transferred done) { start_read(asio::buffer(buffer_), std::move(done)); };
  const std::size_t size = co_await transfer(start, error);
  // The protocols above mark the ends of their own messages, so a missing TLS close_notify is no error.
  if (error == asio::error::eof || error == asio::ssl::error::stream_truncated) co_return std::nullopt;
  if (error) check(error);
  has_filled_buffer_ = size == buffer_.size();
  co_return std::string_view(buffer_.data(), size);
}

Task<> Socket::write(std::string_view bytes) {
  error_code error;
  const auto start = [&](Transferred done) { start_write({asio::buffer(bytes)}, std::move(done)); };
  while (!bytes.empty()) {
    check({});
    const std::size_t size = co_await transfer(start, error);
    if (error) check(error);
    bytes.remove_prefix(size);
  }
}

void Socket::expire_after(Duration time) {
  expire_at(Clock::now() + std::min<Duration>(time, std::chrono::years(100)));
}

void Socket::expire_at(Clock::time_point deadline) {
  has_expired_ = false;
  deadline_ = deadline;
  if (deadline_ < timer_at_) watch_deadline();
}

void Socket::watch_deadline() {
  timer_.expires_at(timer_at_ = deadline_);
  timer_.async_wait([weak = weak_from_this()](error_code cancelled) {
    const auto socket = weak.lock();
    if (cancelled || !socket) return;
    if (Clock::now() < socket->deadline_) return socket->watch_deadline();
    socket->timer_at_ = Clock::time_point::max();
    socket->has_expired_ = true;
    if (socket->tcp_.is_open()) socket->tcp_.cancel();
  });
}

void Socket::stop_sending() { ::shutdown(tcp_.native_handle(), SHUT_WR); }

bool Socket::has_unsent_bytes() {
  int bytes = 0;
  return ::ioctl(tcp_.native_handle(), TIOCOUTQ, &bytes) == 0 && bytes > 1;  // The end counts as one.
}

void Socket::close() {
  is_closed_ = true;
  const Tcp::socket closing = std::move(tcp_);
}

}  // namespace weir::net
