#include "runtime/endpoints/connector_driver.hpp"

#include <fmt/core.h>

#include "base/exceptions.hpp"
#include "runtime/thread.hpp"

namespace weir {

ConnectorDriver::ConnectorDriver(std::shared_ptr<Connector> connector, std::shared_ptr<Health> health,
                                 Backoff backoff)
    : connector_(std::move(connector)), context_(std::move(health), stop_.get_token()), backoff_(backoff) {}

std::jthread ConnectorDriver::start(const OnEnd& on_end) {
  try {
    return start_thread([this, on_end] {
      name_this_thread("connector");
      while (!has_ended_) {
        const EventCount::Ticket ticket = waker_->ticket();
        if (const std::optional<Nanos> until = step()) waker_->wait_past(ticket, *until);
      }
      on_end(failure_);
    });
  } catch (...) {
    fail();
    on_end(failure_);
    return {};
  }
}

std::optional<Nanos> ConnectorDriver::step() {
  try {
    return work();
  } catch (const Unavailable& error) {
    // A run that has an end must not wait for a person.
    error.is_lasting() && !connector_->is_live() ? fail() : retry_later(error);
  } catch (...) {
    fail();
  }
  return std::nullopt;
}

void ConnectorDriver::stop() {
  stop_.request_stop();
  waker_->wake();
}

std::optional<Nanos> ConnectorDriver::next_attempt() const {
  const Nanos left = retry_at_ - steady_time();
  return left > 0 ? std::optional(wall_time() + left) : std::nullopt;
}

void ConnectorDriver::record_open() {
  is_open_ = true;
  opened_at_ = steady_time();
  health().report_running();
}

void ConnectorDriver::record_rows(std::uint64_t rows) {
  if (rows == 0) return;
  rows_ += rows;
  health().report_progress();
}

std::optional<Nanos> ConnectorDriver::end() {
  health().report_end();
  has_ended_ = true;
  return std::nullopt;
}

void ConnectorDriver::retry_later(const Unavailable& error) {
  if (!is_stopping()) health().report_retry(error);
  connector_->abort();
  const bool was_open = std::exchange(is_open_, false);
  // Only a connection that has lasted resets the backoff.
  if (was_open && steady_time() - opened_at_ > Backoff::kMaxPause) backoff_.reset();
  retry_at_ = steady_time() + backoff_.next_pause();
  on_interruption(was_open);
}

void ConnectorDriver::fail() {
  std::string message = message_of(std::current_exception());
  if (connector_->is_live() && !message.starts_with(connector_->name()))
    message = fmt::format("{}: {}", connector_->name(), message);
  failure_ = std::make_exception_ptr(Error(message));
  connector_->abort();
  health().report_failure(message);
  leave_channel();
  has_ended_ = true;
}

}  // namespace weir
