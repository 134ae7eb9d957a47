#include "connectors/socket/reconnecting_connector.hpp"

#include <fmt/core.h>

#include "base/exceptions.hpp"

namespace weir::net {
namespace {

using Clock = std::chrono::steady_clock;

constexpr Duration kMinReconnectBackoff = std::chrono::milliseconds(50);
constexpr Duration kMaxReconnectBackoff = std::chrono::seconds(5);
constexpr Duration kConnectTimeout = std::chrono::seconds(10);

}  // namespace

ReconnectingConnector::ReconnectingConnector(IoExecutor executor, Destination destination,
                                             const ConnectorRequest& request)
    : executor_(std::move(executor)),
      destination_(std::move(destination)),
      log_prefix_(fmt::format("{} ({})", destination_.name, request.stream_name)),
      log_(request.log),
      socket_(std::make_shared<Socket>(executor_)),
      backoff_signal_(executor_) {}

std::jthread ReconnectingConnector::start(std::function<void()> on_end) {
  spawn(executor_, run(shared_from_this(), std::move(on_end)));
  return {};
}

void ReconnectingConnector::stop() {
  post(executor_, [self = shared_from_this()] {
    if (!std::exchange(self->is_stopping_, true)) self->on_stop();
    self->end_backoff();
  });
}

void ReconnectingConnector::report_connected() {
  socket_->never_expire();
  counts_.is_connected = true;
  log_.info(fmt::format("{}: connected{}", log_prefix_, ++counts_.connections == 1 ? "" : " again"));
}

void ReconnectingConnector::report_gap(std::uint64_t rows, std::string_view what) {
  ++counts_.gaps;
  counts_.missed_rows += rows;
  log_.warning(fmt::format("{}: there is a gap: {}", log_prefix_, what));
}

Task<std::string> ReconnectingConnector::attempt() {
  socket_ = std::make_shared<Socket>(executor_);
  socket_->expire_after(kConnectTimeout);
  try {
    const Headers own = headers();
    const std::shared_ptr<ByteStream> connection = co_await destination_.connect(socket_, own);
    co_await serve(connection);
    co_return "the other side closed it";
  } catch (...) {
    co_return message_of(std::current_exception());
  }
}

Task<> ReconnectingConnector::run(std::shared_ptr<ReconnectingConnector> self, std::function<void()> on_end) {
  self->on_start();
  std::string last_fault;
  for (Duration backoff = kMinReconnectBackoff; !self->is_done();
       backoff = std::min(2 * backoff, kMaxReconnectBackoff)) {
    const Clock::time_point start = Clock::now();
    const std::string fault = co_await self->attempt();
    self->socket_->close();
    const bool was_connected = self->counts_.is_connected.exchange(false);
    self->on_disconnect();
    if (self->is_done()) break;
    // Only a connection that has lasted resets the backoff.
    if (was_connected && Clock::now() - start > kMaxReconnectBackoff) backoff = kMinReconnectBackoff;
    if (std::exchange(last_fault, fault) != fault || was_connected) {
      self->log_.warning(fmt::format("{}: {}: {}; trying again", self->log_prefix_,
                                     was_connected ? "the connection has ended" : "cannot connect", fault));
    }
    co_await self->backoff_signal_.wait_for(backoff);
  }
  self->on_end();
  on_end();
}

}  // namespace weir::net
