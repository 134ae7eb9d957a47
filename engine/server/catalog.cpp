#include "server/catalog.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "cluster/binding_checks.hpp"
#include "connectors/network/http_error.hpp"
#include "runtime/config/recorded_config.hpp"
#include "server/uploaded_files.hpp"

namespace weir::server {

using net::HttpError;

namespace {

void refuse_if_partitioned(const CompiledProject& project) {
  if (project.partition_plan)
    throw HttpError(
        409, fmt::format("project '{}' is partitioned, and such a project comes only from the config, as all "
                         "daemons must agree on it",
                         project.plan->project));
}

void check_wiring_of_deploy(const Topology& next, ProjectId project, const Config& config) {
  refuse_if_partitioned(next.projects[project]);
  for (const Binding& binding : next.bindings) cluster::check_binding(config, next, binding);
}

}  // namespace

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

Catalog::Catalog(Config config, const Topology& topology, Endpoints endpoints, DataFolder* data,
                 std::string_view port, const ServerSettings& settings, FileSystem& files, Log& log)
    : data_(data),
      files_(files),
      log_(log),
      registry_(config.registry),
      descriptors_(settings, log),
      config_(std::move(config)),
      supervisor_(cluster::local_part_of(topology), cluster::local_part_of(std::move(endpoints), topology),
                  log, data != nullptr ? kJournalledChannels : ChannelSize{}, data) {
  if (config_.cluster) cluster_.emplace(config_, topology, supervisor_.workers(), port, files, log);
  for (const NamedSettings& peer : config_.peers) allowed_hosts_.insert(peer.name.text);
  for (const CompiledProject& project : topology.projects) {
    for (const plan::ExternalBinding& link : project.plan->external_bindings)
      allowed_hosts_.insert(link.other.host);
  }
  update_view(topology);
}

void Catalog::start(Supervisor::Kind kind) {
  supervisor_.start(kind);
  if (cluster_) cluster_->start();
}

std::shared_ptr<const Catalog::View> Catalog::view() const {
  const std::scoped_lock lock(view_mutex_);
  return view_;
}

void Catalog::update_view(Topology topology) {
  descriptors_.reserve_for(config_, topology);
  auto view = std::make_shared<const View>(
      View{std::move(topology), supervisor_.workers(), supervisor_.endpoints().live});
  const std::scoped_lock lock(view_mutex_);
  view_.swap(view);
}

void Catalog::check_is_running() const {
  if (is_stopped_) throw HttpError(503, "the daemon is stopping");
}

void Catalog::check_hosts(const plan::Plan& plan) const {
  for (const plan::ExternalBinding& link : plan.external_bindings) {
    if (link.other.host.empty() || allowed_hosts_.contains(link.other.host)) continue;
    fail_at(link.where,
            fmt::format("the daemon's config does not name the host {}", excerpt(link.other.host)),
            "what is deployed may bind only to those under [peers]");
  }
}

// A deploy leaves the project's sources and sinks running as they are. They must also fit the new code, or
// the daemon could not start again with this config.
void Catalog::check_connectors(const Config& config, const Topology& next, ProjectId project,
                               Log& warnings) const {
  const plan::Plan& before = view()->topology.plan(project);
  const plan::Plan& after = next.plan(project);
  for (const std::vector<ConnectorConfig>* connectors : {&config.sources, &config.sinks}) {
    const std::string_view kind = connectors == &config.sources ? "source" : "sink";
    for (const ConnectorConfig& connector : *connectors) {
      if (connector.project != after.project) continue;
      const std::optional<plan::StreamId> stream = after.find_stream(connector.stream);
      const bool fits = stream && (kind == "sink" || find_input(after, connector.stream));
      if (!fits)
        fail_at(connector.where,
                fmt::format("the config has a {} for {}, which the new code lacks", kind, connector.stream),
                "to change both, edit the config and start the daemon again");
      const Schema& columns = before.schema_of(before.stream_at(connector.stream, {}));
      if (const auto column =
              kind == "sink" ? retyped_column(after.schema_of(*stream), columns) : std::nullopt)
        fail_at(connector.where,
                fmt::format("the config has a sink for {}, whose column '{}' would change its type",
                            connector.stream, *column),
                "to change it, edit the config's module and start the daemon again");
      if (RowConverter::is_needed(columns, after.schema_of(*stream)))
        warnings.warning(
            fmt::format("warning: the {} of {} keeps the old columns until the daemon starts again", kind,
                        connector.stream));
    }
  }
}

DeployOutcome Catalog::deploy(const Deployment& deployment, WorkerPause::Deadline deadline, Log& warnings) {
  const std::scoped_lock lock(change_mutex_);
  check_is_running();
  const std::string& name = deployment.project.name.text;
  const std::shared_ptr before = view();
  const std::unique_ptr<FileSystem> files = uploaded_files(deployment.files, config_.module_path, files_);
  Config config = config_;
  const ProjectId project =
      std::ranges::find(config.projects, name, [](const ProjectConfig& each) { return each.name.text; }) -
      config.projects.begin();
  DeployOutcome outcome{.replaces_code = project != config.projects.size()};
  Topology others = before->topology;
  if (outcome.replaces_code) {
    refuse_if_partitioned(others.projects[project]);
    config.projects[project] = revised(config.projects[project], deployment.project, *files);
    others.projects.erase(others.projects.begin() + static_cast<std::ptrdiff_t>(project));
  } else {
    config.projects.push_back(deployment.project);
  }
  config.projects[project].origin = origin_after_deploy(
      outcome.replaces_code ? before->topology.projects[project].code.get() : undeployed_code_[name].get(),
      deployment.project);
  if (!outcome.replaces_code) forget_config_keys(config.projects[project]);
  Topology next = compile_topology(config, *files, warnings, others);
  check_hosts(next.plan(project));
  check_wiring_of_deploy(next, project, config);
  const DescriptorBudget::Claim claim(descriptors_, config, next);
  if (outcome.replaces_code) {
    check_connectors(config, next, project, warnings);
    check_bound_columns(next, project, before->topology.plan(project), warnings);
  }
  Supervisor::Change change{before->topology, next,
                            project,          remote_bindings_of(project, config, next, files_, log_),
                            deployment.drops, deadline};
  try {
    if (outcome.replaces_code) {
      outcome.emptied = supervisor_.replace_project(std::move(change), deployment.is_dry_run);
    } else {
      deployment.is_dry_run ? check_cpu(next.projects[project].settings, name)
                            : supervisor_.add_project(std::move(change));
    }
  } catch (const ProjectBusy& busy) {
    throw HttpError(503, busy.what());
  }
  if (deployment.is_dry_run) return outcome;
  log_.info(fmt::format("project '{}' is deployed{}", name,
                        outcome.emptied.empty() ? "" : "; " + emptied_text(outcome.emptied)));
  for (const Binding& binding : next.bindings) {
    if (binding.publisher == project || binding.subscriber == project) log_.info(next.describe(binding));
  }
  config_ = std::move(config);
  update_view(std::move(next));
  return outcome;
}

void Catalog::undeploy(const std::string& name) {
  const std::scoped_lock lock(change_mutex_);
  check_is_running();
  const std::shared_ptr before = view();
  const ProjectId removed = before->project_named(name);
  refuse_if_partitioned(before->topology.projects[removed]);
  for (const CompiledProject& other : before->topology.projects) {
    if (std::ranges::any_of(other.plan->external_bindings,
                            [&](const plan::ExternalBinding& link) { return link.other.is_in(name); }))
      throw HttpError(409, fmt::format("project '{}' is bound to '{}', and must be undeployed first",
                                       other.plan->project, name));
  }
  Config config = config_;
  config.projects.erase(config.projects.begin() + static_cast<std::ptrdiff_t>(removed));
  Topology topology = compile_topology(config, files_, log_, before->topology);
  supervisor_.remove_project(removed, topology);
  undeployed_code_[name] = before->topology.projects[removed].code;
  log_.info(fmt::format("project '{}' is undeployed", name));
  config_ = std::move(config);
  update_view(std::move(topology));
  if (data_ != nullptr) log_.info(fmt::format("its journal is moved to {}", data_->retire(name)));
}

RunResult Catalog::stop() {
  const std::scoped_lock lock(change_mutex_);
  is_stopped_ = true;
  if (cluster_) cluster_->stop();
  supervisor_.stop();
  supervisor_.drain();
  return supervisor_.result();
}

}  // namespace weir::server
