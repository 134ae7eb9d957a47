#include "server/catalog.hpp"

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "cluster/binding_checks.hpp"
#include "server/uploaded_files.hpp"

namespace weir::server {

Catalog::Catalog(Config config, const Topology& topology, Endpoints endpoints, DataFolder* data,
                 std::string_view port, const ServerSettings& settings, FileSystem& files, Log& log)
    : files_(files),

      descriptors_(settings, log),
      config_(std::move(config)),
      engine_(config_, topology, cluster::local_part_of(std::move(endpoints), topology), data, files, log) {
  if (config_.cluster) cluster_.emplace(config_, topology, view()->workers, port, files, log);
  for (const NamedSettings& peer : config_.peers) allowed_hosts_.insert(peer.name.text);
  for (const CompiledProject& project : topology.projects) {
    for (const plan::ExternalBinding& link : project.plan->external_bindings)
      allowed_hosts_.insert(link.other.host);
  }
  reserve_descriptors();
}

void Catalog::start(Supervisor::Kind kind) {
  engine_.supervisor().start(kind);
  if (cluster_) cluster_->start();
}

void Catalog::reserve_descriptors() {
  const std::shared_ptr now = view();
  descriptors_.reserve_for(now->config, now->topology);
}

void Catalog::check_hosts(const plan::Plan& plan) const {
  for (const plan::ExternalBinding& link : plan.external_bindings) {
    if (link.other.host.empty() || allowed_hosts_.contains(link.other.host)) continue;
    fail_at(link.where,
            fmt::format("the daemon's config does not name the host {}", excerpt(link.other.host)),
            "what is deployed may bind only to those under [peers]");
  }
}

DeployOutcome Catalog::deploy(Deployment deployment, const std::map<std::string, std::string>& files,
                              Log& warnings) {
  const std::scoped_lock lock(change_mutex_);
  std::optional<DescriptorBudget::Claim> claim;
  deployment.check = [&](const Config& config, const Topology& next, ProjectId project) {
    check_hosts(next.plan(project));
    for (const Binding& binding : next.bindings) cluster::check_binding(config, next, binding);
    claim.emplace(descriptors_, config, next);
  };
  DeployOutcome outcome =
      engine_.deploy(deployment, *uploaded_files(files, config_.module_path, files_), warnings);
  reserve_descriptors();
  return outcome;
}

void Catalog::undeploy(const std::string& name) {
  const std::scoped_lock lock(change_mutex_);
  engine_.undeploy(name);
  reserve_descriptors();
}

RunResult Catalog::stop() {
  engine_.cancel_rebuilds();
  const std::scoped_lock lock(change_mutex_);
  if (cluster_) cluster_->stop();
  engine_.begin_end(EndReason::Interrupted);
  return engine_.end();
}

}  // namespace weir::server
