#pragma once

#include <memory>

#include "cluster/cluster.hpp"
#include "connectors/network/socket.hpp"
#include "connectors/socket/publisher.hpp"

namespace weir::server {

/// A channel to one input, for as long as a client publishes.
class Publication {
 public:
  /// Another daemon's project sends its clock with its rows.
  enum class Sender { Client, Project };

  Publication(Worker& worker, InputRoute route, Sender sender, const net::Executor& executor);
  /// To the partitions of a project, with any Idempotency-Key.
  Publication(const cluster::Cluster& cluster, InputRoute route, plan::InputId input,
              std::optional<std::string> key, const net::Executor& executor);
  Publication(const Publication&) = delete;
  Publication& operator=(const Publication&) = delete;
  ~Publication() { publisher_.channel().close(EndReason::Complete); }

  net::Publisher& publisher() { return publisher_; }
  void close_at_end_of_project(const std::shared_ptr<net::Socket>& socket) const;
  /// Waits until every row has run, and is on disk if it is to be.
  net::Task<PublishAck> end();

 private:
  struct Outcome;

  InputChannel open(const ChannelSize& size, std::shared_ptr<Waker> consumer, InputRoute route,
                    const net::Executor& executor);

  net::Publisher publisher_;
  std::shared_ptr<Outcome> outcome_;
};

}  // namespace weir::server
