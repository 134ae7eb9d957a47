// Runs one source or sink on a thread of its own: opens it, retries it, and reports its health.
#pragma once

#include <thread>

#include "base/health/retry.hpp"
#include "runtime/channel/channel.hpp"
#include "runtime/endpoints/health_context.hpp"

namespace weir {

/// Whether the connector's peer may be away, so that a runtime starts without waiting for it.
inline bool is_remote(const Connector& connector) { return connector.is_live() && !connector.path(); }

/// A driver moves batches between its connector and a channel, which keeps parsing and formatting off the
/// workers. It must be stopped, or have ended, before it is destroyed.
class ConnectorDriver {
 public:
  /// Called once, when the driver ends, with its failure if there is one.
  using OnEnd = std::function<void(const std::exception_ptr&)>;

  ConnectorDriver(const ConnectorDriver&) = delete;
  ConnectorDriver& operator=(const ConnectorDriver&) = delete;
  virtual ~ConnectorDriver() = default;

  /// Calls `step` on a new thread until the driver ends. If no thread can be started, the driver fails.
  [[nodiscard]] std::jthread start(const OnEnd& on_end);
  /// Does some work. Returns the wall time until which to wait for a wake-up, or nothing if there may be more
  /// work.
  std::optional<Nanos> step();

  // For any thread.
  const std::shared_ptr<EventCount>& waker() const { return waker_; }
  /// Ends a source. A sink still ends only with its channel, but no longer waits long for its peer.
  void stop();
  bool has_ended() const { return has_ended_; }
  /// The number of rows moved so far.
  std::uint64_t rows() const { return rows_; }

  Health& health() const { return context_.health(); }

 protected:
  ConnectorDriver(std::shared_ptr<Connector> connector, std::shared_ptr<Health> health, Backoff backoff);

  HealthContext& context() { return context_; }

  bool is_open() const { return is_open_; }
  bool is_stopping() const { return stop_.stop_requested(); }
  /// The wall time at which to open the connector again, or nothing if that is due.
  std::optional<Nanos> next_attempt() const;
  void record_open();
  void record_rows(std::uint64_t rows);
  /// Ends the driver, and returns what `work` then should.
  std::optional<Nanos> end();

 private:
  /// Like `step`, but may throw.
  virtual std::optional<Nanos> work() = 0;
  /// Called after the connector has thrown Unavailable, and has been aborted.
  virtual void on_interruption(bool was_open) = 0;
  /// Closes or abandons the channel, when the driver has failed for good.
  virtual void leave_channel() = 0;

  void retry_later(const Unavailable& error);
  void fail();

  std::shared_ptr<Connector> connector_;
  std::stop_source stop_;
  HealthContext context_;
  std::shared_ptr<EventCount> waker_ = std::make_shared<EventCount>();
  Backoff backoff_;
  bool is_open_ = false;
  /// Steady times.
  Nanos opened_at_ = 0;
  Nanos retry_at_ = 0;
  std::exception_ptr failure_;
  std::atomic<std::uint64_t> rows_ = 0;
  std::atomic<bool> has_ended_ = false;
};

}  // namespace weir
