#include "connectors/http/http_connection.hpp"

#include <fmt/core.h>
#include <poll.h>

#include "connectors/network/run_to_end.hpp"
#include "connectors/socket/blocking_connection.hpp"

namespace weir::net {

HttpConnection::HttpConnection(const std::stop_token& stop, Duration timeout)
    : stop_(stop), timeout_(timeout), on_stop_(stop, [this] {
        post(context_.get_executor(), [this] { socket_->expire_after(std::min(timeout_, kSinkGrace)); });
      }) {}

void HttpConnection::await(Task<> task) {
  socket_->expire_after(stop_.stop_requested() ? std::min(timeout_, kSinkGrace) : timeout_);
  const std::exception_ptr failure = run_to_end(context_, std::move(task));
  socket_->never_expire();
  if (failure) std::rethrow_exception(failure);
}

void HttpConnection::connect(const Destination& destination) try {
  await(socket_->connect(destination.address, destination.tls));
} catch (const Refused& refusal) {
  throw Refused(fmt::format("cannot connect: {}", refusal.what()));
} catch (const Error& error) {
  throw Unavailable(fmt::format("cannot connect: {}", error.what()));
}

// Bytes that wait to be read say nothing, as TLS sends session tickets unasked.
bool HttpConnection::is_open() const {
  pollfd state{socket_->tcp().native_handle(), POLLRDHUP, 0};
  return keeps_alive_ && !socket_->is_closed() && ::poll(&state, 1, 0) == 0;
}

Task<> HttpConnection::send_and_read(std::string_view request, std::size_t max_body, Response& response) {
  co_await socket_->write(request);
  watch_.end_write();
  HttpReader reader(*socket_, HttpReader::Of::Responses);
  for (bool is_interim = true; is_interim; is_interim = reader.status() / 100 == 1) {
    const bool has_answer = co_await reader.read_header();
    if (!has_answer) throw Error("the other side closed the connection");
  }
  response.reply.status = reader.status();
  response.retry_after = reader.header("retry-after").value_or("");
  response.reply.body = co_await reader.read_whole_body(max_body);
  keeps_alive_ = reader.keeps_alive();
}

HttpConnection::Response HttpConnection::exchange(std::string_view request, Timestamp deadline,
                                                  std::size_t max_body) {
  Response response;
  keeps_alive_ = false;
  watch_.begin_write(0, deadline);
  try {
    await(send_and_read(request, max_body, response));
  } catch (const Error& error) {
    if (response.reply.status == 0) {
      watch_.check();
      throw Unavailable(fmt::format("a request got no answer: {}", error.what()));
    }
    response.reply.body_fault = error.what();
  }
  watch_.acknowledged();
  return response;
}

}  // namespace weir::net
