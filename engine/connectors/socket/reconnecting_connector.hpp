// The base class of socket sources and sinks, which run on the network thread.
#pragma once

#include "connectors/network/destination.hpp"

namespace weir::net {

/// A connector that reconnects with exponential backoff until it is done.
class ReconnectingConnector : public LiveConnector,
                              public std::enable_shared_from_this<ReconnectingConnector> {
 public:
  std::string name() const final { return destination_.name; }
  const Counts& counts() const final { return counts_; }
  std::jthread start(std::function<void()> on_end) final;
  void stop() final;

 protected:
  ReconnectingConnector(IoExecutor executor, Destination destination, const ConnectorRequest& request);

  /// Uses one connection until it ends. It must call `report_connected` once the connection is known to work.
  virtual Task<> serve(std::shared_ptr<ByteStream> connection) = 0;
  virtual bool is_done() const = 0;
  /// Extra headers for the next WebSocket handshake.
  virtual Headers headers() const { return {}; }
  virtual void on_start() {}
  virtual void on_stop() = 0;
  virtual void on_disconnect() {}
  virtual void on_end() = 0;

  void report_connected();
  /// Counts and logs a loss of rows. `rows` is how many are known to be lost.
  void report_gap(std::uint64_t rows, std::string_view what);
  /// Ends the wait before the next attempt.
  void end_backoff() { backoff_signal_.notify(); }

  const IoExecutor& executor() const { return executor_; }
  const Destination& destination() const { return destination_; }
  const std::shared_ptr<Socket>& socket() const { return socket_; }
  Log& log() const { return log_; }
  bool is_stopping() const { return is_stopping_; }

 private:
  static Task<> run(std::shared_ptr<ReconnectingConnector> self, std::function<void()> on_end);
  /// Connects and serves once. Returns why the connection failed or ended.
  Task<std::string> attempt();

  IoExecutor executor_;
  Destination destination_;
  std::string log_prefix_;
  Log& log_;
  Counts counts_;
  std::shared_ptr<Socket> socket_;
  Signal backoff_signal_;
  bool is_stopping_ = false;
};

}  // namespace weir::net
