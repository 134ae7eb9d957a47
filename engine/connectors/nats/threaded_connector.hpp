// The base class of the `nats` source and sink, and their factories.
#pragma once

#include <thread>

#include "connectors/nats/retrier.hpp"
#include "runtime/connector.hpp"

namespace weir::nats {

/// A live connector that has a thread to itself, as libnats blocks.
class ThreadedConnector : public LiveConnector, public std::enable_shared_from_this<ThreadedConnector> {
 public:
  std::string name() const final { return name_; }
  const Counts& counts() const final { return counts_; }
  std::shared_ptr<Waker> waker() final { return waker_; }
  void attach(std::shared_ptr<Channel> channel) final { channel_ = std::move(channel); }
  std::jthread start(std::function<void()> on_end) final;
  void stop() final;

 protected:
  ThreadedConnector(std::string name, const ConnectorRequest& request);

  /// The thread's work. What it throws is logged as an error, except for a NatsError, which follows a stop.
  virtual void run() = 0;
  virtual void on_end() = 0;

  /// Repeats `work` until it succeeds or the connector is stopped, and keeps the connection's counts.
  template <class Work>
  auto retry(const Work& work) {
    return retrier_([&] {
      try {
        auto result = work();
        if (!counts_.is_connected.exchange(true)) ++counts_.connections;
        return result;
      } catch (const NatsError&) {
        counts_.is_connected = false;
        throw;
      }
    });
  }
  /// Counts and logs a loss of rows. `rows` is how many are known to be lost.
  void report_gap(std::uint64_t rows, std::string_view what);
  void report_postponed(std::string_view what);

  Channel& channel() const { return *channel_; }
  EventCount& event_count() const { return *waker_; }
  bool is_stopping() const { return stop_.stop_requested(); }
  Log& log() const { return log_; }

 private:
  std::string name_;
  std::string log_prefix_;
  Log& log_;
  Counts counts_;
  std::shared_ptr<EventCount> waker_ = std::make_shared<EventCount>();
  std::shared_ptr<Channel> channel_;
  std::stop_source stop_;
  Retrier retrier_;
};

std::shared_ptr<LiveConnector> nats_source(const ConnectorRequest& request);
std::shared_ptr<LiveConnector> nats_sink(const ConnectorRequest& request);

}  // namespace weir::nats
