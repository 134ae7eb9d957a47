#include "connectors/network/http_client.hpp"

#include <fmt/core.h>

#include "connectors/network/destination.hpp"
#include "connectors/network/http.hpp"

namespace weir::net {
namespace {

using OnRows = std::function<bool(std::string_view)>;

constexpr Duration kClientConnectTimeout = std::chrono::seconds(10);
constexpr std::size_t kLargestAnswer = std::size_t{256} << 20U;

std::string head_of(const HttpRequest& request) {
  Headers headers{{"Host", request.address.text()},
                  {"User-Agent", "weir"},
                  {"Accept", request.accept},
                  {"TE", "trailers"},
                  {"Connection", "close, TE"}};
  if (!request.token.empty()) headers.emplace_back("Authorization", "Bearer " + request.token);
  if (request.body)
    headers.insert(headers.end(), {{"Content-Type", request.content_type}, {"Transfer-Encoding", "chunked"}});
  return request_head(request.method, request.target, headers);
}

// A server that refuses early stops reading, and its answer then says more than the failed write.
Task<> send_body(Socket& socket, const HttpRequest& request) {
  for (bool has_more = true; has_more;) {
    const std::optional<std::string_view> piece = request.body();
    has_more = piece.has_value();
    if (has_more && piece->empty()) continue;
    std::string chunk;
    append_chunk(chunk, piece.value_or(""));
    try {
      co_await socket.write(chunk);
    } catch (const Error&) {
      co_return;
    }
  }
}

Task<> exchange(Socket& socket, const HttpRequest& request, const OnRows& on_rows, HttpAnswer& answer) {
  socket.expire_after(kClientConnectTimeout);
  try {
    co_await socket.connect(request.address, request.tls);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot connect to {}: {}", request.address.text(), error.what()));
  }
  socket.never_expire();
  const std::string head = head_of(request);
  co_await socket.write(head);
  if (request.body) co_await send_body(socket, request);

  HttpReader reader(socket, HttpReader::Of::Responses);
  const bool has_answer = co_await reader.read_header();
  if (!has_answer)
    throw Error(fmt::format("{} gave no answer{}", request.address.text(),
                            request.tls ? "" : "; if it has TLS, write weirs://"));
  answer.status = reader.status();
  if (answer.status != 200 || !on_rows) {
    answer.body = co_await reader.read_whole_body(kLargestAnswer);
    co_return;
  }
  for (bool wants_more = true; wants_more;) {
    const auto piece = co_await reader.read_body();
    wants_more = piece && on_rows(*piece);
    if (const auto fault = reader.header("weir-error"); fault && !piece) throw Error(error_in(*fault));
  }
}

Task<> keeping_failure(Task<> task, asio::io_context& context, std::exception_ptr& failure) {
  try {
    co_await std::move(task);
  } catch (...) {
    failure = std::current_exception();
  }
  context.stop();
}

}  // namespace

HttpAnswer ask(const HttpRequest& request, const OnRows& on_rows) {
  asio::io_context context(1);
  const auto socket = std::make_shared<Socket>(context.get_executor());
  HttpAnswer answer;
  std::exception_ptr failure;
  spawn(context.get_executor(),
        keeping_failure(exchange(*socket, request, on_rows, answer), context, failure));
  context.run();
  if (failure) std::rethrow_exception(failure);
  return answer;
}

}  // namespace weir::net
