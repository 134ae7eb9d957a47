// The engine under the daemon, the command line and weir::Runtime: the projects of a config, and deploys.
#pragma once

#include "runtime/endpoints/warm_up.hpp"
#include "runtime/supervisor.hpp"

namespace weir {

class NoSuchProject : public Error {
 public:
  using Error::Error;
};

/// A deploy or an undeploy that the other projects, or the config, rule out.
class DeployConflict : public Error {
 public:
  using Error::Error;
};

/// A request to start a project, or to change its code.
struct Deployment {
  ProjectConfig project;
  /// The tables and columns that the new code is allowed to lose.
  std::vector<std::string> drops = {};
  bool is_dry_run = false;
  RebuildPolicy rebuild = RebuildPolicy::Exact;
  /// The caller's own checks of the compiled code, which may throw.
  std::function<void(const Config&, const Topology& next, ProjectId)> check = {};
  /// See Supervisor::Change.
  Worker::Command on_pause = {};
  Worker::Command on_new_code = {};
};

/// What a deploy did, or would do.
struct DeployOutcome {
  bool replaces_code = false;
  StateChanges state = {};
  /// Set by a dry run of a project that has a journal.
  std::optional<OutputChanges> outputs = {};
};

/// Any thread may call an Engine. Deploys and undeploys run one at a time.
class Engine {
 public:
  /// An immutable snapshot of the running projects.
  struct View {
    Config config;
    Topology topology;
    std::vector<std::shared_ptr<Worker>> workers;

    /// Throws NoSuchProject.
    ProjectId project_named(std::string_view name) const;
  };

  /// Recovers the projects from `data`, if it is set, and opens the endpoints. Throws if it cannot.
  Engine(Config config, const Topology& topology, Endpoints endpoints, DataFolder* data, FileSystem& files,
         Log& log);

  std::shared_ptr<const View> view() const;
  /// Starts the run, and watches it. Only the engine may change its projects, or stop it.
  Supervisor& supervisor() { return supervisor_; }

  // `deploy` and `undeploy` block, and need a live run. If they throw, they have changed nothing.
  /// The project's modules are read from `modules`.
  DeployOutcome deploy(const Deployment& deployment, FileSystem& modules, Log& warnings);
  /// `check` is called with the paused project, and may throw.
  void undeploy(const std::string& name, const Worker::Command& check = {});

  /// Makes a deploy that is rebuilding, and any later one that would, throw ProjectBusy.
  void cancel_rebuilds() { rebuilds_.request_stop(); }
  /// Refuses further deploys. With EndReason::Interrupted, also stops the sources before their ends.
  void begin_end(EndReason end_reason);
  /// After `begin_end`: runs every row that has been accepted, and then ends the projects.
  RunResult end();

 private:
  void check_takes_changes() const;
  void update_view(Config config, Topology topology);

  DataFolder* data_;
  FileSystem& files_;
  Log& log_;

  std::mutex change_mutex_;
  /// The last code of each undeployed project. A later deploy of that name needs the code's origin, because
  /// the config file may still list the project.
  std::map<std::string, std::shared_ptr<const journal::ProjectCode>> undeployed_code_;
  bool is_ending_ = false;
  std::stop_source rebuilds_;
  UndeclaredHistory undeclared_history_;
  Supervisor supervisor_;

  mutable std::mutex view_mutex_;
  std::shared_ptr<const View> view_;
};

}  // namespace weir
