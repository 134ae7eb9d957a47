// The set of projects that a daemon runs, and the deploys and undeploys that change it.
#pragma once

#include <set>

#include "cluster/cluster.hpp"
#include "runtime/supervisor.hpp"
#include "server/descriptor_budget.hpp"

namespace weir::server {

/// What a client sends to start a project, or to change its code.
struct Deployment {
  ProjectConfig project;
  /// The text of each uploaded file, by its path relative to the client's folder. The top module is one of
  /// them.
  std::map<std::string, std::string> files;
  /// The tables and columns that the new code is allowed to lose (`--drop`).
  std::vector<std::string> drops = {};
  bool is_dry_run = false;
};

/// What a deploy did, or would do.
struct DeployOutcome {
  bool replaces_code = false;
  /// The streams and tables whose statements start without their earlier state.
  std::set<std::string> emptied = {};
};

/// Any thread may call a Catalog. Deploys, undeploys and `stop` run one at a time.
class Catalog {
 public:
  /// An immutable snapshot of the running projects.
  struct View {
    Topology topology;
    std::vector<std::shared_ptr<Worker>> workers;
    std::vector<Endpoints::Live> connectors;

    /// Throws an HttpError if there is no such project.
    ProjectId project_named(std::string_view name) const;
  };

  /// Opens everything that the config names, or throws. `port` is the port on which the daemon listens.
  Catalog(Config config, const Topology& topology, Endpoints endpoints, DataFolder* data,
          std::string_view port, const ServerSettings& settings, FileSystem& files, Log& log);

  const Registry& registry() const { return registry_; }
  DescriptorBudget& descriptors() { return descriptors_; }
  std::shared_ptr<const View> view() const;

  /// Returns null if the config has no [cluster].
  const cluster::Cluster* cluster() const { return cluster_ ? &*cluster_ : nullptr; }

  void start(Supervisor::Kind kind);
  // `deploy` and `undeploy` block. If they throw an HttpError or a diagnostic, they have changed nothing.
  DeployOutcome deploy(const Deployment& deployment, WorkerPause::Deadline deadline, Log& warnings);
  void undeploy(const std::string& name);
  /// Runs every row that has been accepted, and then ends the projects.
  RunResult stop();

 private:
  void check_hosts(const plan::Plan& plan) const;
  void check_connectors(const Config& config, const Topology& next, ProjectId project, Log& warnings) const;
  void check_is_running() const;
  void update_view(Topology topology);

  DataFolder* data_;
  FileSystem& files_;
  Log& log_;
  const Registry registry_;
  DescriptorBudget descriptors_;
  /// The hosts that deployed code may bind to: the config's [peers], and those that projects bound to at
  /// startup.
  std::set<std::string> allowed_hosts_;

  std::mutex change_mutex_;
  Config config_;
  /// The last code of each undeployed project. A later deploy of that name needs the code's origin, because
  /// the config file may still list the project.
  std::map<std::string, std::shared_ptr<const journal::ProjectCode>> undeployed_code_;
  bool is_stopped_ = false;
  Supervisor supervisor_;
  std::optional<cluster::Cluster> cluster_;

  mutable std::mutex view_mutex_;
  std::shared_ptr<const View> view_;
};

}  // namespace weir::server
