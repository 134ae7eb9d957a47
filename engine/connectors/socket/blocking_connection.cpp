#include "connectors/socket/blocking_connection.hpp"

#include <fmt/core.h>

#include "base/exceptions.hpp"
#include "connectors/network/run_to_end.hpp"

namespace weir::net {

namespace {

constexpr Duration kCloseTimeout = std::chrono::seconds(3);

Task<> connect_to(const Destination& destination, std::shared_ptr<Socket> socket, Headers headers,
                  std::shared_ptr<ByteStream>& stream) {
  stream = co_await destination.connect(socket, headers);
}

Task<> write_all(ByteStream& stream, std::span<const std::string> messages, std::size_t& begun,
                 std::function<void()> extend_deadline) {
  for (const std::string& message : messages) {
    ++begun;
    extend_deadline();
    co_await stream.write(message);
  }
}

}  // namespace

BlockingConnection::BlockingConnection(const std::stop_token& stop, Duration grace)
    : stop_(stop), grace_(grace), on_stop_(stop, [this] {
        post(context_.get_executor(), [this] {
          if (is_awaiting_ || grace_ == Duration::zero()) socket_->expire_after(grace_);
        });
      }) {}

void BlockingConnection::run_until(const std::function<bool()>& holds, Clock::time_point deadline) {
  while (!holds() && (context_.poll_one() != 0 || context_.run_one_until(deadline) != 0)) {
  }
}

void BlockingConnection::await(Task<> task, Duration timeout, std::string_view what) {
  socket_->expire_after(stop_.stop_requested() ? grace_ : timeout);
  is_awaiting_ = true;
  const std::exception_ptr failure = run_to_end(context_, std::move(task));
  is_awaiting_ = false;
  socket_->never_expire();
  try {
    if (failure) std::rethrow_exception(failure);
  } catch (const Refused& refusal) {
    throw Refused(fmt::format("{}: {}", what, refusal.what()));
  } catch (const std::exception& error) {
    throw Unavailable(fmt::format("{}: {}", what, error.what()));
  }
}

void BlockingConnection::connect(const Destination& destination, const Headers& headers) {
  await(connect_to(destination, socket_, headers, stream_), kConnectTimeout, kCannotConnect);
}

void BlockingConnection::check() const {
  if (end_) throw Unavailable(fmt::format("{}: {}", kHasEnded, *end_));
}

Task<> BlockingConnection::read_one() {
  try {
    message_ = co_await stream_->read();
    if (!message_) end_ = kClosedByPeer;
  } catch (...) {
    end_ = message_of(std::current_exception());
  }
  is_reading_ = false;
}

std::optional<std::string_view> BlockingConnection::read(Duration wait) {
  if (!is_reading_ && !message_ && !end_) {
    is_reading_ = true;
    spawn(context_.get_executor(), read_one());
  }
  run_until([this] { return !is_reading_; }, Clock::now() + wait);
  check();
  return std::exchange(message_, std::nullopt);
}

// A daemon that refuses a binding closes the WebSocket with its reason.
std::string_view BlockingConnection::read_answer() {
  if (!message_) await(read_one(), kConnectTimeout, kCannotConnect);
  if (end_ && end_->starts_with(std::string(kClosedByPeer) + ": the binding is refused"))
    throw Refused(fmt::format("{}: {}", kCannotConnect, *end_));
  if (end_) throw Unavailable(fmt::format("{}: {}", kCannotConnect, *end_));
  return *std::exchange(message_, std::nullopt);
}

Task<> BlockingConnection::read_all(std::function<void(std::string_view)> on_message) {
  try {
    for (auto message = co_await stream_->read(); message; message = co_await stream_->read())
      on_message(*message);
    end_ = kClosedByPeer;
  } catch (...) {
    end_ = message_of(std::current_exception());
  }
}

void BlockingConnection::listen(std::function<void(std::string_view)> on_message) {
  spawn(context_.get_executor(), read_all(std::move(on_message)));
}

void BlockingConnection::poll() {
  // A peer that sends without pause must not keep the caller here.
  constexpr int kMaxHandlers = 1000;
  for (int handlers = 0; handlers < kMaxHandlers && context_.poll_one() != 0; ++handlers) {
  }
  check();
}

void BlockingConnection::write(std::span<const std::string> messages, std::size_t& begun) {
  poll();
  const auto extend_deadline = [this] {
    socket_->expire_after(stop_.stop_requested() ? grace_ : kWriteTimeout);
  };
  await(write_all(*stream_, messages, begun, extend_deadline), kWriteTimeout, kHasEnded);
}

void BlockingConnection::write(const std::string& message) {
  std::size_t begun = 0;
  write({&message, 1}, begun);
}

void BlockingConnection::wait_until(const std::function<bool()>& holds) {
  const Clock::time_point deadline = Clock::now() + kCloseTimeout;
  run_until([&] { return end_ || holds() || Clock::now() > deadline; }, deadline);
}

// A peer that closes with bytes unread resets the connection instead.
bool BlockingConnection::has_ended_cleanly() const {
  return end_ == kClosedByPeer && !socket_->has_unsent_bytes();
}

// Closing at once would lose the bytes in flight, should the other side send anything.
bool BlockingConnection::close() {
  if (end_) return true;
  await(stream_->end(), kCloseTimeout, kHasEnded);
  wait_until([] { return false; });
  return !socket_->has_unsent_bytes();
}

}  // namespace weir::net
