#pragma once

#include "cluster/partition/owner.hpp"

namespace weir::cluster {

/// Keeps this daemon's share of the partitions. Daemons tell each other what they hold, and each works out
/// the same shares from that. It only says when to claim: where they disagree, the commit logs decide.
class Membership {
 public:
  struct Holding {
    std::string daemon;
    PartitionReport report;
  };
  /// By the project's index, and the partition's number.
  using Holdings = std::map<std::pair<std::size_t, std::size_t>, Holding>;

  /// Listens for the others. Throws an Error if one has another config, or a Fault.
  Membership(const PartitionedProjects& projects, const ClusterSettings& settings, std::string name,
             nats::Connection& connection, Log& log);
  ~Membership() { leave(); }

  void start();
  /// Hands its partitions over.
  void leave() { thread_ = {}; }

  // For any thread.
  Holdings holdings() const;
  std::size_t members() const;
  /// Whether its heartbeats come back.
  bool is_connected() const { return is_connected_; }

 private:
  struct Peer {
    Heartbeat latest;
    /// Its own regular heartbeats that it has heard since. So a pause of its own takes nobody's lease.
    int unheard = 0;
  };
  using Key = Holdings::key_type;
  /// An early heartbeat brings news before the next regular one is due.
  enum class Beat { Regular, Early };

  void run_round();
  void beat(Beat kind);
  void hear(Heartbeat received);
  /// Gives whether what it holds has changed.
  bool take_share();
  bool take_share_of(std::size_t project, std::size_t favoured);
  bool drop_ended();
  /// The member's id, for each partition that has one.
  std::map<Key, std::pair<std::uint64_t, const PartitionReport*>> holders() const;

  const PartitionedProjects& projects_;
  Nanos period_;
  std::string subject_;
  nats::Connection& connection_;
  nats::NatsSubscription inbox_;
  Log& log_;
  Heartbeat own_;
  std::map<Key, Owner> owners_;
  /// Steady times before which a partition that was lost is not claimed again.
  std::map<Key, Nanos> rests_;
  Nanos next_beat_ = 0;
  int unanswered_ = 0;
  int answered_ = 0;
  std::atomic<bool> is_connected_ = false;

  /// Only the thread changes them, under the mutex. This daemon is among them.
  mutable std::mutex mutex_;
  std::map<std::uint64_t, Peer> peers_;
  std::jthread thread_;
};

}  // namespace weir::cluster
