#include "base/health/health.hpp"

#include <array>

#include <fmt/core.h>

namespace weir {
namespace {

// A connection that has lasted this long has worked, even if it had no rows to move.
constexpr Nanos kLastingConnection = 5 * kSecond;
constexpr std::string_view kStalled = "it has taken no rows for 10 s";

}  // namespace

std::string_view text_of(ConnectorStatus::Kind kind) {
  return std::array{"source", "sink", "store", "cluster"}[static_cast<std::size_t>(kind)];
}

std::string_view text_of(ConnectorStatus::State state) {
  return std::array{"running", "retrying", "failed", "ended"}[static_cast<std::size_t>(state)];
}

Health::Health(ConnectorStatus status, Log& log, Listener listener)
    : log_(log),
      listener_(std::move(listener)),
      log_prefix_(status.stream.empty() ? status.peer : fmt::format("{} ({})", status.peer, status.stream)),
      trouble_began_(coarse_steady_time()),
      status_(std::move(status)),
      state_began_(trouble_began_) {
  status_.state = State::Retrying;
  status_.reason = "it has not connected yet";
  status_.since = Timestamp(Interval(wall_time()));
}

void Health::log(Log::Level level, std::string_view message) const {
  log_.write(level, fmt::format("{}: {}", log_prefix_, message));
}

bool Health::change(State state, std::string_view reason) {
  if (is_retired_) return false;
  is_stalled_ = reason == kStalled;
  if (status_.state == state && status_.reason == reason) return false;
  if (status_.state != state) {
    const Nanos now = coarse_steady_time();
    // A fault that is reported during a Call dates from the start of that call.
    const Nanos call_began = call_began_;
    if (status_.state == State::Running &&
        (trouble_began_ == kNoTime || now - state_began_ >= kLastingConnection))
      trouble_began_ = call_began == kNoTime ? now : call_began;
    state_began_ = now;
    status_.since = Timestamp(Interval(wall_time()));
  }
  status_.state = state;
  status_.reason = reason;
  is_running_ = state == State::Running;
  if (listener_) listener_(status_);
  return true;
}

void Health::start_running() {
  const std::scoped_lock lock(mutex_);
  if (is_running_ || is_retired_) return;
  ++status_.connections;
  change(State::Running, {});
  if (status_.is_remote) {
    const bool is_routine = status_.kind != ConnectorStatus::Kind::Source &&
                            status_.kind != ConnectorStatus::Kind::Sink && status_.connections == 1;
    log(is_routine ? Log::Level::Debug : Log::Level::Info,
        status_.connections == 1 ? "connected" : "connected again");
  }
}

void Health::report_retry(const Unavailable& error) {
  const std::scoped_lock lock(mutex_);
  if (change(error.is_lasting() ? State::Failed : State::Retrying, error.what()))
    log(error.is_lasting() ? Log::Level::Error : Log::Level::Warning,
        fmt::format("{}; trying again", error.what()));
}

void Health::report_failure(std::string_view reason) {
  const std::scoped_lock lock(mutex_);
  change(State::Failed, reason);
}

void Health::report_end() {
  const std::scoped_lock lock(mutex_);
  if (status_.state != State::Failed) change(State::Ended, {});
}

void Health::retire() {
  const std::scoped_lock lock(mutex_);
  change(State::Ended, {});
  is_retired_ = true;
}

void Health::pass_gaps_to(std::weak_ptr<Health> successor) {
  const std::scoped_lock lock(mutex_);
  successor_ = std::move(successor);
}

void Health::report_gap(std::uint64_t rows, std::string_view what) {
  const std::scoped_lock lock(mutex_);
  if (const std::shared_ptr<Health> successor = successor_.lock()) return successor->report_gap(rows, what);
  ++status_.gaps;
  status_.missed_rows += rows;
  if (listener_) listener_(status_);
  log(Log::Level::Warning, fmt::format("there is a gap: {}", what));
}

void Health::count_unmatched(std::uint64_t messages) {
  const std::scoped_lock lock(mutex_);
  status_.unmatched += messages;
}

void Health::end_call() {
  call_began_ = kNoTime;
  if (!is_stalled_) return;
  const std::scoped_lock lock(mutex_);
  // A call that throws is reported next, with its own reason.
  if (is_stalled_ && std::uncaught_exceptions() == 0) change(State::Running, {});
}

ConnectorStatus Health::status() {
  const std::scoped_lock lock(mutex_);
  const Nanos now = coarse_steady_time();
  if (const Nanos began = call_began_; is_running_ && began != kNoTime && now - began >= kMaxStall) {
    // `end_call` reads the flag after it clears the time, so one of the two threads sees the other.
    is_stalled_ = true;
    if (call_began_ == began) {
      change(State::Retrying, kStalled);
      trouble_began_ = began;
    }
  }
  ConnectorStatus status = status_;
  const Nanos trouble_began = trouble_began_ == kNoTime ? state_began_ : trouble_began_.load();
  status.is_healthy =
      status.state != State::Failed && (status.state != State::Retrying || now - trouble_began < kMaxStall);
  return status;
}

}  // namespace weir
