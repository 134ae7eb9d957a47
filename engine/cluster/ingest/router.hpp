// Forwards the rows that clients publish on this daemon to a project's partitions.
#pragma once

#include <list>
#include <thread>

#include "cluster/ingest/keyed_request.hpp"
#include "cluster/ingest/partitioner.hpp"
#include "runtime/admission/input_route.hpp"

namespace weir::cluster {

/// Runs on a thread of its own, and batches the rows of all waiting clients into shared messages.
class Router {
 public:
  Router(const PartitionedProject& project, nats::Connection& connection);
  ~Router() { stop(); }

  const std::shared_ptr<EventCount>& waker() const { return waker_; }
  /// Adds a client's channel, with its Idempotency-Key, if any. The client's ack counts the rows that
  /// JetStream has stored. Thread-safe.
  void add(InputChannel channel, plan::InputId input, std::optional<std::string> key);
  /// Stops the thread, and fails the clients that have not ended.
  void stop();

 private:
  struct Client : InputChannel {
    plan::InputId input;
    std::optional<KeyedRequest> keyed = {};
    Partitioner::Series series = {};
    bool has_ended = false;
    bool has_more_blocks = false;
  };

  void run();
  /// Takes each client's waiting rows, and flushes them. Returns whether there were any.
  bool run_round();
  /// Asks after the input stream, so that the link's status is true while no client has rows.
  void probe();
  bool take_rows(Client& client);
  void dispatch(const Batch::Entry& entry, Client& client);
  static void end(Client& client, std::string failure);

  const PartitionedProject& project_;
  std::stop_source stop_;
  Retrier retrier_;
  nats::JetStream jet_stream_;
  Partitioner partitioner_;
  KeyClaims claims_;
  /// The series for clients with no Idempotency-Key, so that a message that is sent twice counts once.
  Partitioner::Series own_series_;
  std::list<Client> clients_;
  std::shared_ptr<EventCount> waker_ = std::make_shared<EventCount>();

  std::mutex mutex_;
  std::list<Client> added_;
  bool has_stopped_ = false;
  std::jthread thread_;
};

}  // namespace weir::cluster
