#include "connectors/network/web_socket.hpp"

#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/websocket/stream.hpp>
#include <fmt/core.h>

#include "base/text.hpp"
#include "connectors/network/error_token.hpp"

namespace weir::net {
namespace {

namespace beast = boost::beast;
namespace websocket = beast::websocket;
using beast::error_code;

constexpr std::chrono::seconds kWebSocketIdleTimeout{60};
constexpr std::chrono::seconds kWebSocketHandshakeTimeout{10};

}  // namespace

/// Adapts a Socket to Beast's stream concept, so that Beast's code is compiled once for both TCP and TLS.
// NOLINTNEXTLINE(misc-use-internal-linkage): a class that is not internal holds one.
class BeastSocket {
 public:
  using executor_type = asio::any_io_executor;

  explicit BeastSocket(std::shared_ptr<Socket> socket) : socket_(std::move(socket)) {}

  executor_type get_executor() const { return socket_->executor(); }
  Socket& socket() const { return *socket_; }
  friend void beast_close_socket(BeastSocket& stream) { stream.socket().close(); }

  template <class Buffers, class Handler>
  void async_read_some(const Buffers& buffers, Handler&& handler) {
    const auto first = std::find_if(asio::buffer_sequence_begin(buffers), asio::buffer_sequence_end(buffers),
                                    [](asio::mutable_buffer buffer) { return buffer.size() != 0; });
    socket_->start_read(
        first == asio::buffer_sequence_end(buffers) ? asio::mutable_buffer() : asio::mutable_buffer(*first),
        Socket::Transferred(std::forward<Handler>(handler)));
  }

  template <class Buffers, class Handler>
  void async_write_some(const Buffers& buffers, Handler&& handler) {
    const std::vector<asio::const_buffer> all(asio::buffer_sequence_begin(buffers),
                                              asio::buffer_sequence_end(buffers));
    socket_->start_write(all, Socket::Transferred(std::forward<Handler>(handler)));
  }

  template <class Handler>
  friend void async_teardown(beast::role_type /*role*/, BeastSocket& stream, Handler&& handler) {
    stream.socket().stop_sending();
    asio::post(stream.get_executor(),
               beast::bind_front_handler(std::forward<Handler>(handler), error_code()));
  }

 private:
  std::shared_ptr<Socket> socket_;
};

struct WebSocket::Stream {
  explicit Stream(std::shared_ptr<Socket> socket) : beast(std::move(socket)) {}

  void check(error_code error) const {
    if (error == beast::error::timeout) throw TimedOut("it timed out");
    if (error) beast.next_layer().socket().check(error);
  }

  void start_idle_timeout() {
    if (!std::exchange(has_idle_timeout, true))
      beast.set_option(
          websocket::stream_base::timeout{kWebSocketHandshakeTimeout, kWebSocketIdleTimeout, true});
  }

  websocket::stream<BeastSocket> beast;
  beast::flat_buffer message;
  bool has_idle_timeout = false;
};

WebSocket::WebSocket(std::shared_ptr<Socket> socket, std::string protocol)
    : stream_(std::make_unique<Stream>(std::move(socket))), protocol_(std::move(protocol)) {
  stream_->beast.binary(!protocol_.empty());
  stream_->beast.auto_fragment(false);
  stream_->beast.write_buffer_bytes(protocol_.empty() ? 4096 : 65536);
  stream_->start_idle_timeout();
  limit_messages(kMaxMessageBytes);
}

WebSocket::~WebSocket() = default;

void WebSocket::limit_messages(std::size_t bytes) { stream_->beast.read_message_max(bytes); }

void WebSocket::send_binary() { stream_->beast.binary(true); }

void WebSocket::offer_deflate() {
  websocket::permessage_deflate deflate;
  deflate.client_enable = true;
  stream_->beast.set_option(deflate);
}

bool WebSocket::has_read_binary() const { return stream_->beast.got_binary(); }

// Beast cancels its timer only if both timeouts are off.
void WebSocket::suspend_idle_timeout() {
  using Base = websocket::stream_base;
  stream_->beast.set_option(Base::timeout{Base::none(), Base::none(), false});
  stream_->has_idle_timeout = false;
}

Task<> WebSocket::handshake(std::string host, std::string target, Headers headers) {
  if (!protocol_.empty()) headers.emplace_back("Sec-WebSocket-Protocol", protocol_);
  stream_->beast.set_option(websocket::stream_base::decorator([headers](websocket::request_type& request) {
    for (const auto& [name, value] : headers) request.set(name, value);
  }));
  error_code error;
  websocket::response_type response;
  co_await stream_->beast.async_handshake(response, host, target, into(error));
  if (error == websocket::error::upgrade_declined)
    throw HttpError(static_cast<int>(response.result_int()), response.body());
  stream_->check(error);
}

Task<> WebSocket::accept(const HttpReader& request) {
  websocket::request_type upgrade(beast::http::verb::get, "/", 11);
  for (const std::string name :
       {"host", "connection", "upgrade", "sec-websocket-key", "sec-websocket-version"}) {
    if (const auto value = request.header(name)) upgrade.set(name, *value);
  }
  stream_->beast.set_option(
      websocket::stream_base::decorator([protocol = protocol_](websocket::response_type& response) {
        response.set("Server", "weir");
        if (!protocol.empty()) response.set("Sec-WebSocket-Protocol", protocol);
      }));
  error_code error;
  co_await stream_->beast.async_accept(upgrade, into(error));
  stream_->check(error);
}

Task<std::optional<std::string_view>> WebSocket::read() {
  stream_->start_idle_timeout();
  stream_->message.clear();
  error_code error;
  co_await stream_->beast.async_read(stream_->message, into(error));
  if (error == websocket::error::closed) {
    const websocket::reason_string& reason = stream_->beast.reason().reason;
    if (reason.empty()) co_return std::nullopt;
    throw Error(fmt::format("the other side closed it: {}", printable({reason.data(), reason.size()})));
  }
  stream_->check(error);
  co_return std::string_view(static_cast<const char*>(stream_->message.data().data()),
                             stream_->message.size());
}

Task<> WebSocket::write(std::string_view message) {
  error_code error;
  co_await stream_->beast.async_write(asio::buffer(message), into(error));
  stream_->check(error);
}

Task<> WebSocket::close(std::string reason) {
  stream_->start_idle_timeout();
  std::size_t size = std::min(reason.size(), websocket::reason_string::static_capacity);
  while (is_utf8_continuation(reason[size])) --size;
  const websocket::close_reason closing(
      reason.empty() ? websocket::close_code::normal : websocket::close_code::policy_error,
      beast::string_view(reason.data(), size));
  error_code ignored;
  co_await stream_->beast.async_close(closing, into(ignored));
}

}  // namespace weir::net
