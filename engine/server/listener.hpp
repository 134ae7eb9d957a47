#pragma once

#include "server/routes.hpp"

namespace weir::server {

/// Takes connections, and their requests one after the other. It belongs to the network's thread.
class Listener {
 public:
  /// Opens the port, or throws a diagnostic.
  Listener(const net::Executor& executor, const ServerSettings& settings);

  net::Address address() const;
  void start(ServerContext& context);

  /// Takes no more, and ends those that wait for a request.
  void close();
  enum class Which { AllButReaders, All };
  void cut_off(Which which);
  /// For any thread.
  bool has_ended() const { return tasks_ == 0; }

 private:
  enum class Doing { Waiting, Reading, Writing };

  Task<> accept_all(ServerContext& context);
  Task<> serve(std::shared_ptr<net::Socket> socket, ServerContext& context);
  /// Gives whether the connection stays open.
  Task<bool> serve_request(std::shared_ptr<net::Socket> socket, net::HttpReader& reader,
                           ServerContext& context);

  net::Executor executor_;
  net::asio::ip::tcp::acceptor acceptor_;
  std::map<net::Socket*, Doing> connections_;
  std::atomic<std::size_t> tasks_ = 0;
};

}  // namespace weir::server
