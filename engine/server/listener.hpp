// The daemon's listening socket: it accepts connections, and passes their requests to the routes.
#pragma once

#include "server/routes.hpp"

namespace weir::server {

/// Each connection is a coroutine that serves its requests one at a time. All of them run on the network
/// thread, so they need no locks.
class Listener {
 public:
  /// Opens the port, or throws a diagnostic.
  Listener(const net::IoExecutor& executor, const ServerSettings& settings);

  net::Address address() const;
  void start(ServerContext& context);

  /// Stops accepting, and closes the connections that are idle between requests.
  void close();
  enum class Which { AllButReaders, All };
  void close_connections(Which which);
  /// Whether accepting has stopped and every connection has ended. Any thread may call this.
  bool has_ended() const { return tasks_ == 0; }

 private:
  /// What a connection is doing: waiting for a request, serving one that only reads from the daemon (a
  /// subscription, a query, the status), or serving one that writes to it.
  enum class ConnectionState { Waiting, Reading, Writing };

  Task<> accept_all(ServerContext& context);
  Task<> serve(std::shared_ptr<net::Socket> socket, ServerContext& context);
  /// Returns whether the connection stays open for another request.
  Task<bool> serve_request(std::shared_ptr<net::Socket> socket, net::HttpReader& reader,
                           ServerContext& context);

  net::IoExecutor executor_;
  net::asio::ip::tcp::acceptor acceptor_;
  std::map<net::Socket*, ConnectionState> connections_;
  std::atomic<std::size_t> tasks_ = 0;
};

}  // namespace weir::server
