#include "connectors/network/http_client.hpp"

#include <fmt/core.h>

#include "connectors/network/destination.hpp"
#include "connectors/network/http.hpp"

namespace weir::net {
namespace {

using OnRows = std::function<bool(std::string_view)>;

constexpr std::size_t kMaxResponseBytes = std::size_t{256} << 20U;

std::string head_of(const HttpRequest& request) {
  Headers headers{{"Host", request.address.text()},
                  {"User-Agent", "weir"},
                  {"Accept", request.accept},
                  {"TE", "trailers"},
                  {"Connection", "close, TE"}};
  if (!request.token.empty()) headers.emplace_back("Authorization", "Bearer " + request.token);
  if (!request.idempotency_key.empty()) headers.emplace_back("Idempotency-Key", request.idempotency_key);
  if (request.body)
    headers.insert(headers.end(), {{"Content-Type", request.content_type}, {"Transfer-Encoding", "chunked"}});
  return request_head(request.method, request.target, headers);
}

/// One request on a connection of its own. The response is read while the body is sent, so an early refusal
/// stops the sending at once.
class ClientCall {
 public:
  ClientCall(const HttpRequest& request, const OnRows& on_rows) : request_(request), on_rows_(on_rows) {}

  HttpResponse run() {
    start(exchange());
    context_.run();
    if (failure_) std::rethrow_exception(failure_);
    return std::move(response_);
  }

 private:
  void start(Task<> task) { spawn(context_.get_executor(), stopping_at_failure(std::move(task))); }

  Task<> stopping_at_failure(Task<> task) {
    try {
      co_await std::move(task);
    } catch (...) {
      if (!failure_) failure_ = std::current_exception();
      context_.stop();
    }
  }

  Task<> exchange() {
    const std::string head = head_of(request_);
    co_await connect();
    start(send(head));
    HttpReader reader(*socket_, HttpReader::Of::Responses);
    co_await read_response(reader);
    for (bool wants_more = is_streaming_rows(); wants_more;) {
      const auto piece = co_await reader.read_body();
      wants_more = piece && on_rows_(*piece);
      if (const auto fault = reader.header("weir-error"); fault && !piece) throw Error(error_in(*fault));
    }
    context_.stop();
  }

  Task<> connect() {
    socket_->expire_after(request_.connect_timeout);
    try {
      co_await socket_->connect(request_.address, request_.tls);
    } catch (const Error& error) {
      const std::string message =
          fmt::format("cannot connect to {}: {}", request_.address.text(), error.what());
      // Another try is no use if the host is unknown, so that no socket was opened, or if TLS has failed.
      boost::system::error_code has_no_peer;
      socket_->tcp().remote_endpoint(has_no_peer);
      if (socket_->tcp().is_open() && has_no_peer)
        throw ConnectionError(message, ConnectionPhase::Connecting);
      throw Error(message);
    }
    socket_->never_expire();
  }

  // Writes `bytes`, and then the request's body. A failed write is not reported, as the response, or the lack
  // of one, says more.
  Task<> send(std::string bytes) {
    for (bool has_more = request_.body != nullptr;;) {
      try {
        co_await socket_->write(bytes);
      } catch (const Error&) {
        co_return;
      }
      co_await yield();
      if (!has_more || response_.status != 0) co_return;
      const std::optional<std::string_view> piece = request_.body();
      has_more = piece.has_value();
      bytes.clear();
      if (!has_more || !piece->empty()) append_chunk(bytes, piece.value_or(""));
    }
  }

  bool is_streaming_rows() const { return response_.status == 200 && on_rows_; }

  // Reads the status, and also the body unless that is streamed to `on_rows_`.
  Task<> read_response(HttpReader& reader) {
    try {
      const bool has_answer = co_await reader.read_header();
      if (has_answer) response_.status = reader.status();
      if (has_answer && !is_streaming_rows())
        response_.body = co_await reader.read_whole_body(kMaxResponseBytes);
    } catch (const HttpError&) {
      throw;
    } catch (const Error& error) {
      throw broken(fmt::format(" ({})", error.what()));
    }
    if (response_.status == 0) throw broken("");
  }

  ConnectionError broken(std::string_view cause) const {
    return {fmt::format("{} gave no answer{}{}", request_.address.text(), cause,
                        request_.tls ? "" : "; if it has TLS, write weirs://"),
            ConnectionPhase::Connected};
  }

  const HttpRequest& request_;
  const OnRows& on_rows_;
  asio::io_context context_{1};
  std::shared_ptr<Socket> socket_ = std::make_shared<Socket>(context_.get_executor());
  HttpResponse response_;
  std::exception_ptr failure_;
};

}  // namespace

HttpResponse send_request(const HttpRequest& request, const OnRows& on_rows) {
  return ClientCall(request, on_rows).run();
}

}  // namespace weir::net
