#include "runtime/engine.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "runtime/config/recorded_config.hpp"

namespace weir {

namespace {

// In a daemon, the cluster carries the rows to a partitioned project.
Topology local_part_of(Topology topology, const Config& config) {
  std::erase_if(topology.bindings, [&](const Binding& binding) {
    return config.is_served && topology.projects[binding.subscriber].partition_plan;
  });
  return topology;
}

void refuse_if_partitioned(const CompiledProject& project) {
  if (project.partition_plan)
    throw DeployConflict(
        fmt::format("project '{}' is partitioned, and such a project comes only from the config, as all "
                    "daemons must agree on it\n  hint: to change its code, stop all the daemons, edit it, "
                    "and start them again",
                    project.plan->project));
}

UndeclaredHistory checked_history(const Config& config, const Topology& topology,
                                  const Endpoints& endpoints) {
  UndeclaredHistory history = config.is_served ? UndeclaredHistory(topology, endpoints) : UndeclaredHistory();
  history.check(topology);
  return history;
}

/// The streams of a project whose rows are meant for others.
std::set<std::string> outputs_of(const Config& config, const Topology& topology, ProjectId project) {
  const plan::Plan& plan = topology.plan(project);
  std::set<plan::StreamId> streams;
  for (plan::StreamId id = 0; id < plan.streams.size(); ++id) {
    if (plan.streams[id].is_top_level && plan.streams[id].role == plan::Stream::Role::Output)
      streams.insert(id);
  }
  for (const ConnectorConfig& sink : config.sinks) {
    if (sink.project == plan.project) streams.insert(plan.stream_at(sink.stream, sink.where));
  }
  for (const Binding& binding : topology.bindings) {
    if (binding.publisher == project) streams.insert(binding.stream);
  }
  std::set<std::string> paths;
  for (const plan::StreamId id : streams) {
    if (plan.streams[id].role != plan::Stream::Role::Table) paths.insert(plan.streams[id].path);
  }
  return paths;
}

std::string_view what_runs(const Config& config) { return config.is_served ? "daemon" : "runtime"; }

// A deploy leaves the project's sources and sinks running as they are. They must also fit the new code, or
// this config could not be started again.
void check_connectors(const Config& config, const plan::Plan& before, const plan::Plan& after,
                      Log& warnings) {
  const std::string_view owner = config.is_served ? "config" : "runtime";
  for (const std::vector<ConnectorConfig>* connectors : {&config.sources, &config.sinks}) {
    const std::string_view kind = connectors == &config.sources ? "source" : "sink";
    for (const ConnectorConfig& connector : *connectors) {
      if (connector.project != after.project) continue;
      const std::optional<plan::StreamId> stream = after.find_stream(connector.stream);
      const bool fits = stream && (kind == "sink" || find_input(after, connector.stream));
      if (!fits)
        fail_at(
            connector.where,
            fmt::format("the {} has a {} for {}, which the new code lacks", owner, kind, connector.stream),
            config.is_served ? "to change both, edit the config and start the daemon again"
                             : "to change both, make a new runtime");
      const Schema& columns = before.schema_of(before.stream_at(connector.stream, {}));
      if (const auto column =
              kind == "sink" ? retyped_column(after.schema_of(*stream), columns) : std::nullopt)
        fail_at(connector.where,
                fmt::format("the {} has a sink for {}, whose column '{}' would change its type", owner,
                            connector.stream, *column),
                config.is_served ? "to change it, edit the config's module and start the daemon again"
                                 : "to change it, make a new runtime with the new code");
      if (kind == "sink") report_streams_of(connector, after);
      if (kind == "sink"
              ? RowConverter::is_needed(columns, after.schema_of(*stream))
              : RowConverter::is_needed(before.stored_schema_of(before.stream_at(connector.stream, {})),
                                        after.stored_schema_of(*stream)))
        warnings.warning(fmt::format("warning: the {} of {} keeps the old columns until the {} starts again",
                                     kind, connector.stream, what_runs(config)));
    }
  }
}

}  // namespace

ProjectId Engine::View::project_named(std::string_view name) const {
  std::vector<std::string> names;
  for (const CompiledProject& project : topology.projects) {
    if (project.plan->project == name) return names.size();
    names.push_back(project.plan->project);
  }
  const std::string hint = suggestion(name, names);
  throw NoSuchProject(
      fmt::format("there is no project '{}'{}{}", excerpt(name), hint.empty() ? "" : "; ", hint));
}

Engine::Engine(Config config, const Topology& topology, Endpoints endpoints, DataFolder* data,
               FileSystem& files, Log& log)
    : data_(data),
      files_(files),
      log_(log),
      undeclared_history_(checked_history(config, topology, endpoints)),
      supervisor_(local_part_of(topology, config), std::move(endpoints), log,
                  data != nullptr ? kJournalledChannels : ChannelSize{}, data) {
  update_view(std::move(config), topology);
}

std::shared_ptr<const Engine::View> Engine::view() const {
  const std::scoped_lock lock(view_mutex_);
  return view_;
}

void Engine::update_view(Config config, Topology topology) {
  auto view =
      std::make_shared<const View>(View{std::move(config), std::move(topology), supervisor_.workers()});
  const std::scoped_lock lock(view_mutex_);
  view_.swap(view);
}

void Engine::check_takes_changes() const {
  if (is_ending_) throw ProjectBusy(fmt::format("the {} is stopping", what_runs(view()->config)));
  if (!supervisor_.is_live()) throw DeployConflict("code can be deployed only after start()");
}

DeployOutcome Engine::deploy(const Deployment& deployment, FileSystem& modules, Log& warnings) {
  const std::scoped_lock lock(change_mutex_);
  check_takes_changes();
  const std::string& name = deployment.project.name.text;
  const std::shared_ptr before = view();

  Config config = before->config;
  const ProjectId project =
      std::ranges::find(config.projects, name, [](const ProjectConfig& each) { return each.name.text; }) -
      config.projects.begin();
  DeployOutcome outcome{.replaces_code = project != config.projects.size()};
  Topology others = before->topology;
  if (outcome.replaces_code) {
    refuse_if_partitioned(others.projects[project]);
    config.projects[project] = revised(config.projects[project], deployment.project, modules);
    others.projects.erase(others.projects.begin() + static_cast<std::ptrdiff_t>(project));
  } else {
    config.projects.push_back(deployment.project);
  }
  config.projects[project].origin = origin_after_deploy(
      outcome.replaces_code ? before->topology.projects[project].code.get() : undeployed_code_[name].get(),
      deployment.project);
  if (!outcome.replaces_code) forget_config_keys(config.projects[project]);

  Topology next = compile_topology(config, modules, warnings, others);
  refuse_if_partitioned(next.projects[project]);
  if (deployment.check) deployment.check(config, next, project);
  if (outcome.replaces_code) {
    check_connectors(config, before->topology.plan(project), next.plan(project), warnings);
    check_bound_columns(next, project, before->topology.plan(project), warnings);
  }

  undeclared_history_.check(next);
  Supervisor::Change change{before->topology,
                            next,
                            project,
                            {},
                            deployment.drops,
                            deployment.rebuild,
                            rebuilds_.get_token(),
                            warnings,
                            deployment.on_pause,
                            deployment.on_new_code};
  add_remote_bindings(change.remote, project, config, next, files_, log_);
  if (outcome.replaces_code && deployment.is_dry_run) {
    auto [state, outputs] = supervisor_.try_replacing(change, outputs_of(config, next, project));
    outcome = {true, std::move(state), std::move(outputs)};
  } else if (outcome.replaces_code) {
    outcome.state = supervisor_.replace_project(std::move(change));
  } else {
    deployment.is_dry_run ? check_cpu(next.projects[project].settings, name)
                          : supervisor_.add_project(std::move(change));
  }
  if (deployment.is_dry_run) return outcome;

  const std::string changes = outcome.state.text();
  log_.info(fmt::format("project '{}' is deployed{}{}", name, changes.empty() ? "" : "; ", changes));
  for (const Binding& binding : next.bindings) {
    if (binding.publisher == project || binding.subscriber == project) log_.info(next.describe(binding));
  }
  update_view(std::move(config), std::move(next));
  return outcome;
}

void Engine::undeploy(const std::string& name, const Worker::Command& check) {
  const std::scoped_lock lock(change_mutex_);
  check_takes_changes();
  const std::shared_ptr before = view();
  const ProjectId removed = before->project_named(name);
  refuse_if_partitioned(before->topology.projects[removed]);
  for (const CompiledProject& other : before->topology.projects) {
    if (std::ranges::any_of(other.plan->external_bindings,
                            [&](const plan::ExternalBinding& link) { return link.other.is_in(name); }))
      throw DeployConflict(fmt::format("project '{}' is bound to '{}', and must be undeployed first",
                                       other.plan->project, name));
  }
  Config config = before->config;
  config.projects.erase(config.projects.begin() + static_cast<std::ptrdiff_t>(removed));
  Topology topology = compile_topology(config, files_, log_, before->topology);
  if (check) check(WorkerPause(*before->workers[removed], pause_deadline()).project());
  supervisor_.remove_project(removed, topology);
  undeployed_code_[name] = before->topology.projects[removed].code;
  log_.info(fmt::format("project '{}' is undeployed", name));
  update_view(std::move(config), std::move(topology));
  if (data_ != nullptr) log_.info(fmt::format("its journal is moved to {}", data_->retire(name)));
}

void Engine::begin_end(EndReason end_reason) {
  cancel_rebuilds();
  const std::scoped_lock lock(change_mutex_);
  is_ending_ = true;
  if (end_reason == EndReason::Interrupted) supervisor_.stop();
}

RunResult Engine::end() {
  supervisor_.drain();
  return supervisor_.result();
}

}  // namespace weir
