// A deterministic daemon on one thread, for the crash tests.
#pragma once

#include <random>

#include "journal/simulated_disk.hpp"
#include "runtime/durability/data_folder.hpp"
#include "runtime/worker/worker_loop.hpp"
#include "runtime/worker_graph.hpp"

namespace weir::testing {

/// One run of a daemon's projects, sources and sinks, from a start to a stop or a crash. They take turns on
/// the calling thread, in an order that a seed decides. Every call throws an Error once the disk has crashed,
/// or a project has failed.
class SimulatedDaemon {
 public:
  static constexpr const char* kConfig = "simulated/weir.toml";
  using Rows = std::vector<std::vector<Value>>;

  SimulatedDaemon(const std::shared_ptr<SimulatedDisk>& disk, FileSystem& files, Log& log,
                  std::uint64_t seed);

  /// Runs turns until no project, source or sink has work left.
  void run_until_idle();
  /// Sends rows as one request with the idempotency key `key`, and returns once they are acknowledged.
  PublishAck post(ProjectId project, const std::string& input, const std::string& key, const Rows& rows);
  void deploy(ProjectId project, const std::string& module);
  void stop();

 private:
  /// Runs one turn of `actor`, and returns whether it had any work. The workers come first, then the
  /// sources, then the sinks.
  bool take_turn(std::size_t actor);
  void take_any_turn() { take_turn(random_() % actors()); }
  std::size_t actors() const { return graph_.workers.size() + graph_.sources.size() + graph_.sinks.size(); }

  SimulatedDisk& disk_;
  FileSystem& files_;
  Log& log_;
  std::mt19937_64 random_;
  Config config_;
  DataFolder data_;
  Topology topology_;
  WorkerGraph graph_;
  std::vector<WorkerLoop> loops_;
  ProjectAccess projects_ = [this](ProjectId id) -> RunningProject& { return loops_[id].project(); };
};

}  // namespace weir::testing
