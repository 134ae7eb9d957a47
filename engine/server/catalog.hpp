// The set of projects that a daemon runs, and the deploys and undeploys that change it.
#pragma once

#include <set>

#include "cluster/cluster.hpp"
#include "runtime/engine.hpp"
#include "server/descriptor_budget.hpp"

namespace weir::server {

/// Adds to the Engine what only a daemon has: the cluster, and limits on what clients may deploy. Any thread
/// may call it.
class Catalog {
 public:
  using View = Engine::View;

  /// Opens everything that the config names, or throws. `port` is the port on which the daemon listens.
  Catalog(Config config, const Topology& topology, Endpoints endpoints, DataFolder* data,
          std::string_view port, const ServerSettings& settings, FileSystem& files, Log& log);

  const Registry& registry() const { return config_.registry; }
  DescriptorBudget& descriptors() { return descriptors_; }
  FileSystem& files() const { return files_; }
  std::shared_ptr<const View> view() const { return engine_.view(); }

  /// Returns null if the config has no [cluster].
  const cluster::Cluster* cluster() const { return cluster_ ? &*cluster_ : nullptr; }

  void start(Supervisor::Kind kind);
  // See Engine.
  /// `files` has the text of each uploaded file, by its path relative to the client's folder.
  DeployOutcome deploy(Deployment deployment, const std::map<std::string, std::string>& files, Log& warnings);
  void undeploy(const std::string& name);
  /// Runs every row that has been accepted, and then ends the projects.
  RunResult stop();

 private:
  void check_hosts(const plan::Plan& plan) const;
  void reserve_descriptors();

  FileSystem& files_;

  DescriptorBudget descriptors_;
  /// The hosts that deployed code may bind to: the config's [peers], and those that projects bound to at
  /// startup.
  std::set<std::string> allowed_hosts_;

  std::mutex change_mutex_;
  /// The config as it was at the start.
  const Config config_;
  Engine engine_;
  std::optional<cluster::Cluster> cluster_;
};

}  // namespace weir::server
