#include "connectors/network/send_watch.hpp"

#include <array>

#include "weir/status.hpp"

namespace weir::net {
namespace {

// Linux's `tcpi_bytes_acked`, which lies past the end of glibc's `tcp_info`.
std::uint64_t acknowledged_bytes(int socket) {
  constexpr std::size_t kOffset = 120;
  std::array<std::uint64_t, (kOffset / sizeof(std::uint64_t)) + 1> info{};
  socklen_t size = sizeof info;
  ::getsockopt(socket, IPPROTO_TCP, TCP_INFO, info.data(), &size);
  return info.back();
}

std::optional<std::uint64_t> unacknowledged_bytes(int socket) {
  int bytes = 0;
  return ::ioctl(socket, TIOCOUTQ, &bytes) == 0 ? std::optional<std::uint64_t>(bytes) : std::nullopt;
}

}  // namespace

SendWatch::SendWatch(std::shared_ptr<Socket> socket)
    : socket_(std::move(socket)), timer_(socket_->executor()) {}

void SendWatch::begin_write(std::uint64_t last_row, Timestamp deadline) {
  const Duration left =
      std::min<Duration>(deadline - std::chrono::system_clock::now(), std::chrono::years(100));
  if (unacknowledged_.empty()) set_resets_on_close(true);
  unacknowledged_.push_back({last_row, Clock::now() + left});
  watch_first_deadline();
}

// An acknowledgement between the two readings makes the sum too high, which errs on the side of doubt.
void SendWatch::end_write() {
  const int socket = socket_->tcp().native_handle();
  if (const auto waiting = unacknowledged_bytes(socket))
    unacknowledged_.back().end = *waiting + acknowledged_bytes(socket);
}

std::uint64_t SendWatch::acknowledged() {
  if (unacknowledged_.empty() || socket_->is_closed()) return acknowledged_;
  const int socket = socket_->tcp().native_handle();
  const std::uint64_t bytes = unacknowledged_bytes(socket) == 0 ? UINT64_MAX - 1 : acknowledged_bytes(socket);
  for (; !unacknowledged_.empty() && unacknowledged_.front().end <= bytes; unacknowledged_.pop_front())
    acknowledged_ = unacknowledged_.front().last_row;
  if (unacknowledged_.empty()) set_resets_on_close(false);
  return acknowledged_;
}

void SendWatch::check() const {
  if (has_expired_) throw Unavailable(kHasExpired);
}

void SendWatch::watch_first_deadline() {
  if (unacknowledged_.empty() || std::exchange(is_watching_, true)) return;
  timer_.expires_at(unacknowledged_.front().deadline);
  timer_.async_wait([this](boost::system::error_code cancelled) {
    if (cancelled) return;
    is_watching_ = false;
    acknowledged();
    has_expired_ = !unacknowledged_.empty() && unacknowledged_.front().deadline <= Clock::now();
    has_expired_ ? socket_->close() : watch_first_deadline();
  });
}

// Asio would turn off an option that it has set itself, before it closes the socket.
void SendWatch::set_resets_on_close(bool resets) {
  const linger option{resets ? 1 : 0, 0};
  ::setsockopt(socket_->tcp().native_handle(), SOL_SOCKET, SO_LINGER, &option, sizeof option);
}

}  // namespace weir::net
