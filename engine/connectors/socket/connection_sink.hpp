// The sink that writes on the WebSocket of a `[connections]` table, whose sources read the replies.
#pragma once

#include <atomic>

#include "connectors/socket/web_socket_session.hpp"

namespace weir::net {

/// Where a source offers its current session to the sinks of its connection. Thread-safe.
class SharedSession {
 public:
  void offer(const std::shared_ptr<WebSocketSession>& session);
  /// Returns a session that is open. Throws Unavailable if the source offers none within a few seconds.
  std::shared_ptr<WebSocketSession> await(const std::stop_token& stop);

  /// How many sinks are open. The last one to close also closes the connection.
  std::atomic<int> open_sinks = 0;

 private:
  std::mutex mutex_;
  std::condition_variable_any offered_;
  std::weak_ptr<WebSocketSession> session_;
};

/// `name` is the name of the connection's source.
std::unique_ptr<Sink> connection_sink(std::shared_ptr<SharedSession> shared, std::string name,
                                      const ConnectorRequest& request);

}  // namespace weir::net
