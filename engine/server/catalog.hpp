#pragma once

#include <set>

#include "cluster/cluster.hpp"
#include "runtime/supervisor.hpp"
#include "server/descriptor_budget.hpp"

namespace weir::server {

/// What a client sends to start a project, or to change its code.
struct Deployment {
  ProjectConfig project;
  /// By their paths from the client's folder. The top module is among them.
  std::map<std::string, std::string> files;
  std::vector<std::string> drops = {};
  bool is_dry_run = false;
};

/// What a deploy did, or would do.
struct DeployOutcome {
  bool replaces_code = false;
  /// The streams and tables whose statements start without their earlier state.
  std::set<std::string> emptied = {};
};

/// The projects that a daemon runs. Any thread may call it.
class Catalog {
 public:
  /// The projects as they are at one moment.
  struct View {
    Topology topology;
    std::vector<std::shared_ptr<Worker>> workers;
    std::vector<Endpoints::Live> connectors;

    /// Throws an HttpError if there is none.
    ProjectId project_named(std::string_view name) const;
  };

  /// Opens all that the config names, or throws. `port` is the daemon's.
  Catalog(Config config, const Topology& topology, Endpoints endpoints, DataFolder* data,
          std::string_view port, const ServerSettings& settings, FileSystem& files, Log& log);

  const Registry& registry() const { return registry_; }
  DescriptorBudget& descriptors() { return descriptors_; }
  std::shared_ptr<const View> view() const;

  /// Null without [cluster].
  const cluster::Cluster* cluster() const { return cluster_ ? &*cluster_ : nullptr; }

  void start(Supervisor::Kind kind);
  // These block, and throw an HttpError or a diagnostic. They then have changed nothing.
  DeployOutcome deploy(const Deployment& deployment, WorkerPause::Deadline deadline, Log& warnings);
  void undeploy(const std::string& name);
  /// Runs every row that has been taken, and ends the projects.
  RunResult stop();

 private:
  void check_hosts(const plan::Plan& plan) const;
  void check_connectors(const Config& config, const Topology& next, ProjectId project, Log& warnings) const;
  void check_is_running() const;
  void publish(Topology topology);

  DataFolder* data_;
  FileSystem& files_;
  Log& log_;
  const Registry registry_;
  DescriptorBudget descriptors_;
  std::set<std::string> allowed_hosts_;

  std::mutex change_mutex_;
  Config config_;
  /// Of the projects that have been undeployed, as the config may still have them.
  std::map<std::string, std::shared_ptr<const journal::ProjectCode>> earlier_code_;
  bool is_stopped_ = false;
  Supervisor run_;
  std::optional<cluster::Cluster> cluster_;

  mutable std::mutex view_mutex_;
  std::shared_ptr<const View> view_;
};

}  // namespace weir::server
