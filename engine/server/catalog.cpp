#include "server/catalog.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "connectors/network/http_error.hpp"
#include "server/sent_files.hpp"

namespace weir::server {

using net::HttpError;

ProjectId Catalog::View::project_named(std::string_view name) const {
  std::vector<std::string> names;
  for (const CompiledProject& project : topology.projects) {
    if (project.plan->project == name) return names.size();
    names.push_back(project.plan->project);
  }
  const std::string hint = suggestion(name, names);
  throw HttpError(404,
                  fmt::format("there is no project '{}'{}{}", excerpt(name), hint.empty() ? "" : "; ", hint));
}

Catalog::Catalog(Config config, const Topology& topology, Endpoints endpoints, FileSystem& files, Log& log)
    : files_(files),
      log_(log),
      registry_(config.registry),
      config_(std::move(config)),
      run_(topology, std::move(endpoints), log) {
  for (const NamedSettings& peer : config_.peers) allowed_hosts_.insert(peer.name.text);
  for (const CompiledProject& project : topology.projects) {
    for (const plan::Link& link : project.plan->links) allowed_hosts_.insert(link.other.host);
  }
  publish(topology);
}

std::shared_ptr<const Catalog::View> Catalog::view() const {
  const std::scoped_lock lock(view_mutex_);
  return view_;
}

void Catalog::publish(Topology topology) {
  auto view = std::make_shared<const View>(View{std::move(topology), run_.workers(), run_.endpoints().live});
  const std::scoped_lock lock(view_mutex_);
  view_.swap(view);
}

void Catalog::check_is_running() const {
  if (is_stopped_) throw HttpError(503, "the daemon is stopping");
}

void Catalog::check_hosts(const plan::Plan& plan) const {
  for (const plan::Link& link : plan.links) {
    if (link.other.host.empty() || allowed_hosts_.contains(link.other.host)) continue;
    fail_at(link.where,
            fmt::format("the daemon's config does not name the host {}", excerpt(link.other.host)),
            "what is deployed may bind only to those under [peers]");
  }
}

void Catalog::deploy(const Deployment& deployment, Log& warnings) {
  const std::scoped_lock lock(change_mutex_);
  check_is_running();
  const std::string& name = deployment.project.name.text;
  if (std::ranges::count(config_.projects, name,
                         [](const ProjectConfig& project) { return project.name.text; }) != 0)
    throw HttpError(
        409,
        fmt::format("project '{}' is running, and changing its code is not supported yet: undeploy it first",
                    name));
  Config config = config_;
  config.projects.push_back(deployment.project);
  const ProjectId added = config.projects.size() - 1;
  Topology topology = compile_topology(config, *sent_files(deployment.files, config.module_path, files_),
                                       warnings, view()->topology);
  check_hosts(topology.plan(added));
  Endpoints own{
      .sources = {}, .sinks = {}, .live = remote_bindings_of(added, config, topology, files_, log_)};
  if (deployment.is_dry_run) return check_cpu(topology.projects[added].settings, name);

  run_.add_project(topology, std::move(own));
  log_.info(fmt::format("project '{}' is deployed", name));
  for (const Binding& binding : topology.bindings) {
    if (binding.publisher == added || binding.subscriber == added) log_.info(topology.describe(binding));
  }
  config_ = std::move(config);
  publish(std::move(topology));
}

void Catalog::undeploy(const std::string& name) {
  const std::scoped_lock lock(change_mutex_);
  check_is_running();
  const std::shared_ptr before = view();
  const ProjectId removed = before->project_named(name);
  for (const CompiledProject& other : before->topology.projects) {
    if (std::ranges::any_of(other.plan->links,
                            [&](const plan::Link& link) { return link.other.is_in(name); }))
      throw HttpError(409, fmt::format("project '{}' is bound to '{}', and must be undeployed first",
                                       other.plan->project, name));
  }
  Config config = config_;
  config.projects.erase(config.projects.begin() + static_cast<std::ptrdiff_t>(removed));
  Topology topology = compile_topology(config, files_, log_, before->topology);
  run_.remove_project(removed, topology);
  log_.info(fmt::format("project '{}' is undeployed", name));
  config_ = std::move(config);
  publish(std::move(topology));
}

RunResult Catalog::stop() {
  const std::scoped_lock lock(change_mutex_);
  is_stopped_ = true;
  run_.stop();
  run_.drain();
  return run_.result();
}

}  // namespace weir::server
