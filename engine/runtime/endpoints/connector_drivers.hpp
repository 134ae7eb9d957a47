// Drivers move batches between connectors and channels. They run on a pool of Asio threads, which keeps
// parsing and formatting off the workers.
#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <memory>

#include "runtime/channel/channel.hpp"
#include "runtime/connector.hpp"

namespace weir {

class DriverPool {
 public:
  explicit DriverPool(std::size_t drivers);
  ~DriverPool();

  void post(std::function<void()> step);
  /// Runs one step on the calling thread. Returns false if none is waiting.
  bool run_step();
  /// Waits until no step is left.
  void join();

 private:
  struct Pool;
  std::unique_ptr<Pool> pool_;
};

/// When woken, runs steps on the pool, one at a time, until there is nothing more to do.
class ConnectorDriver : public Waker {
 public:
  /// Called once, when the driver ends, with its failure if there is one.
  using OnEnd = std::function<void(const std::exception_ptr&)>;

  void attach(std::shared_ptr<Channel> channel) { channel_ = std::move(channel); }
  void wake() final;
  /// The number of rows moved so far. Any thread may call this.
  std::uint64_t rows() const { return rows_; }

 protected:
  enum class Step { Worked, Waits, Ended };

  ConnectorDriver(DriverPool& threads, OnEnd on_end) : threads_(threads), on_end_(std::move(on_end)) {}
  Channel& channel() const { return *channel_; }
  void count(const Batch& batch) { rows_ += batch.entries().size(); }

 private:
  virtual Step step() = 0;
  /// Closes or abandons the channel, after `step` has thrown.
  virtual void close_after_failure() = 0;
  bool try_step();
  void run();

  DriverPool& threads_;
  OnEnd on_end_;
  std::shared_ptr<Channel> channel_;
  std::atomic<std::uint64_t> pending_wakes_ = 0;
  std::atomic<std::uint64_t> rows_ = 0;
  bool has_ended_ = false;
};

class SourceDriver final : public ConnectorDriver {
 public:
  SourceDriver(Source& source, DriverPool& threads, OnEnd on_end)
      : ConnectorDriver(threads, std::move(on_end)), source_(source), total_(source.progress().total) {}

  // For any thread.
  Progress progress() const { return {done_, total_}; }
  /// Stops the source after the current batch.
  void stop();

 private:
  Step step() override;
  void close_after_failure() override;
  void send();

  Source& source_;
  std::optional<std::uint64_t> total_;
  std::atomic<std::uint64_t> done_ = 0;
  std::atomic<bool> is_stopped_ = false;
};

class SinkDriver final : public ConnectorDriver {
 public:
  SinkDriver(Sink& sink, DriverPool& threads, OnEnd on_end)
      : ConnectorDriver(threads, std::move(on_end)), sink_(sink) {}

  /// Whether the sink's project had failed. Valid once the driver has ended.
  bool was_aborted() const { return was_aborted_; }

 private:
  Step step() override;
  void close_after_failure() override;

  Sink& sink_;
  bool was_aborted_ = false;
};

}  // namespace weir
