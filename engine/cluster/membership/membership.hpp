// Tracks the cluster's daemons by their heartbeats, and claims and releases this daemon's partitions.
#pragma once

#include "cluster/partition/owner.hpp"

namespace weir::cluster {

/// Daemons tell each other which partitions they hold, and each works out the same shares from that. Leases
/// only decide when to claim: if daemons disagree, the commit logs' fencing lets only one of them write.
class Membership {
 public:
  struct Holding {
    std::string daemon;
    PartitionReport report;
  };
  /// Keyed by the project's index and the partition's number.
  using Holdings = std::map<std::pair<std::size_t, std::size_t>, Holding>;

  /// Listens for the other daemons. Throws an Error if one has another config, or a NatsError.
  Membership(const PartitionedProjects& projects, const ClusterSettings& settings, std::string name,
             nats::Connection& connection, Log& log);
  ~Membership() { leave(); }

  void start();
  /// Hands this daemon's partitions over, and stops the thread.
  void leave() { thread_ = {}; }

  // For any thread.
  Holdings holdings() const;
  std::size_t members() const;
  /// Whether this daemon's own heartbeats come back from NATS.
  bool is_connected() const { return is_connected_; }

 private:
  struct Peer {
    Heartbeat latest;
    /// How many of this daemon's own regular heartbeats have come back since the peer's last one. Leases are
    /// measured by this count, so a pause or a lost connection of this daemon expires no peer's lease.
    int missed_beats = 0;
  };
  using Key = Holdings::key_type;
  /// An early heartbeat announces a change before the next regular one is due.
  enum class Beat { Regular, Early };

  void run_round();
  void send_heartbeat(Beat kind);
  void report_out_of_reach(const Unavailable& why);
  void on_heartbeat(Heartbeat received);
  /// Claims and releases partitions to match this daemon's share. Returns whether it has claimed any.
  bool rebalance();
  bool rebalance_project(std::size_t project, std::size_t favoured);
  bool drop_ended();
  /// The holder's id and report, for each partition that is held. The highest epoch wins.
  std::map<Key, std::pair<std::uint64_t, const PartitionReport*>> holders() const;

  const PartitionedProjects& projects_;
  Nanos period_;
  std::string subject_;
  nats::Connection& connection_;
  nats::NatsSubscription subscription_;
  Log& log_;
  /// The Health of the heartbeats, in each project.
  std::vector<std::shared_ptr<Health>> links_;
  Heartbeat own_;
  std::map<Key, Owner> owners_;
  /// Steady times before which a partition that was lost is not claimed again.
  std::map<Key, Nanos> claim_backoffs_;
  Nanos next_beat_ = 0;
  int unanswered_ = 0;
  int answered_ = 0;
  std::atomic<bool> is_connected_ = false;

  /// Guards `peers_`, which only the membership thread changes. This daemon is among the peers.
  mutable std::mutex mutex_;
  std::map<std::uint64_t, Peer> peers_;
  std::jthread thread_;
};

}  // namespace weir::cluster
