// The channel that carries one client's rows to one input of a project, for as long as the client publishes.
#pragma once

#include <memory>

#include "cluster/cluster.hpp"
#include "connectors/network/socket.hpp"
#include "server/routes/publisher.hpp"

namespace weir::server {

/// Each publishing connection has its own channel. When that is full the connection is not read, so TCP
/// passes the backpressure on to the client.
class Publication {
 public:
  /// Who sends the rows. Unlike a client, a project in another daemon sends watermarks with its rows.
  enum class Sender { Client, Project };

  Publication(Worker& worker, InputRoute route, Sender sender, const net::IoExecutor& executor);
  /// Publishes to a partitioned project. `key` is the request's Idempotency-Key, if it has one.
  Publication(const cluster::Cluster& cluster, InputRoute route, plan::InputId input,
              std::optional<std::string> key, const net::IoExecutor& executor);
  Publication(const Publication&) = delete;
  Publication& operator=(const Publication&) = delete;
  ~Publication() { publisher_.channel().close(EndReason::Complete); }

  Publisher& publisher() { return publisher_; }
  void close_at_end_of_project(const std::shared_ptr<net::Socket>& socket) const;
  /// Closes the channel, and waits until every row has run and, if the project is durable, has been
  /// committed.
  net::Task<PublishAck> end();

 private:
  struct Outcome;

  InputChannel open(const ChannelSize& size, std::shared_ptr<Waker> consumer, InputRoute route,
                    const net::IoExecutor& executor);

  Publisher publisher_;
  std::shared_ptr<Outcome> outcome_;
};

}  // namespace weir::server
