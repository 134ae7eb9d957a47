#include "runtime/endpoints/endpoints.hpp"

#include <fmt/core.h>

#include "base/io/file_name.hpp"
#include "base/io/glob.hpp"
#include "base/text.hpp"
#include "runtime/endpoints/max_ahead_source.hpp"
#include "runtime/endpoints/reverse_order_check.hpp"

namespace weir {
namespace {

/// Creates the connector that the request's settings choose. Returns null if they choose none of `kinds`.
template <class Made>
Made make(const ConnectorKinds::Factories<Made>& kinds, const ConnectorRequest& request) {
  for (const Setting& setting : request.settings.all()) {
    const auto kind = kinds.find(setting.key.substr(0, setting.key.find('.')));
    if (kind != kinds.end()) return kind->second(request);
  }
  return nullptr;
}

template <class Kinds, class LiveKinds>
[[noreturn]] void refuse_kind(const ConnectorConfig& config, const Kinds& kinds,
                              const LiveKinds& live_kinds) {
  std::vector<std::string> names;
  for (const auto& [name, factory] : kinds) names.push_back(name);
  for (const auto& [name, factory] : live_kinds) names.push_back(name);
  for (const Setting& setting : config.settings.all()) {
    Settings alone;
    alone.set(setting);
    if (setting.key == "tcp" || setting.key == "websocket" || setting.key == "nats")
      fail_needs_connectors(setting.where, "'" + setting.key + "'");
    if (near_miss(setting.key, names)) alone.allow_only(names);
  }
  fail_at(config.where, fmt::format("{} needs the key {}", config.stream, joined(names, " or ")));
}

void warn_of_empty_capture(const plan::Plan& plan, plan::InputId input, Log& log) {
  const auto generic = plan.generic_streams.find(plan.streams[plan.inputs[input].stream].path);
  if (generic == plan.generic_streams.end()) return;
  for (const Field& field : generic->second) {
    if (!field.type.is_capture() || !field.type.members().empty()) continue;
    log.warning(
        fmt::format("'{}' of {} captures no column, as only a bound stream has typed columns\n  hint: LOAD "
                    "this module from one that declares them",
                    field.name, generic->first));
  }
}

std::unique_ptr<Source> with_time_checks(std::unique_ptr<Source> file, const ProjectSettings& project,
                                         const Config& config, Log& log) {
  if (config.is_served && project.executor.clock == ClockKind::Event)
    file = with_max_ahead(std::move(file), project.max_ahead);
  return with_reverse_order_check(std::move(file), project.executor, log);
}

/// Refuses to write a file that is in use, and to read standard input twice.
class FileClaims {
 public:
  explicit FileClaims(FileSystem& files) : files_(files) {}

  void read(const std::string& path, const Location& where = {}) {
    if (path == kStandardStream && std::exchange(reads_standard_input_, true))
      fail_at(where, "only one source can read standard input");
    if (const auto identity = files_.identity(path, FileSystem::Use::Read)) uses_[*identity] = "an input";
  }

  void write(const std::string& path, const Location& where) {
    if (path == kStandardStream && std::exchange(writes_standard_output_, true))
      fail_at(where, "only one sink can write to standard output");
    const auto identity = files_.identity(path, FileSystem::Use::Write);
    if (!identity) return;
    const auto [use, is_first] = uses_.emplace(*identity, "another output");
    if (is_first) return;
    fail_at(where, fmt::format("refusing to overwrite {}, which is {} of this run",
                               file_name(path, FileSystem::Use::Write), use->second));
  }

 private:
  FileSystem& files_;
  std::map<std::string, std::string_view> uses_;
  bool reads_standard_input_ = false;
  bool writes_standard_output_ = false;
};

}  // namespace

std::vector<Endpoints::Live> remote_bindings_of(ProjectId project, const Config& config,
                                                const Topology& topology, FileSystem& files, Log& log) {
  std::vector<Endpoints::Live> bindings;
  const plan::Plan& plan = topology.plan(project);
  for (const auto& [direction, stream, other, where] : plan.external_bindings) {
    if (other.host.empty()) continue;
    const bool is_input = direction == plan::ExternalBinding::Direction::In;
    const auto& factory =
        is_input ? config.connector_kinds().remote_input : config.connector_kinds().remote_output;
    if (!factory) fail_needs_connectors(where, "a binding to a daemon");
    const auto peer =
        std::ranges::find(config.peers, other.host, [](const NamedSettings& each) { return each.name.text; });
    Settings settings = peer == config.peers.end() ? Settings() : peer->settings;
    settings.set({"uri", other.text(), where});
    settings.set({"strict_bindings", fmt::format("{}", topology.projects[project].settings.strict_bindings)});
    const auto time_column = is_input ? plan.inputs[plan.input_of(stream, where)].time_column : std::nullopt;
    bindings.push_back({.project = project,
                        .stream = plan.streams[stream].path,
                        .is_source = is_input,
                        .is_binding = true,
                        .where = where,
                        .connector = factory({settings, config.folder(), plan.uri_of(stream),
                                              RowLayout(plan.schema_of(stream)), time_column, files, log})});
  }
  return bindings;
}

Endpoints make_endpoints(const Config& config, const Topology& topology, FileSystem& files, Log& log) {
  const ConnectorKinds& kinds = config.connector_kinds();
  FileClaims claims(files);
  if (!config.file.empty()) claims.read(config.file);
  for (const ast::Name& plugin : config.plugins) claims.read(plugin.text);
  for (const CompiledProject& project : topology.projects) {
    for (const std::string& module : project.plan->files) claims.read(module);
  }

  Endpoints endpoints;
  for (const ConnectorConfig& wanted : config.sources) {
    const ProjectId project = config.project_named(wanted.project, wanted.where);
    const plan::Plan& plan = topology.plan(project);
    const plan::InputId input = plan.input_of(plan.stream_at(wanted.stream, wanted.where), wanted.where);
    warn_of_empty_capture(plan, input, log);
    const ConnectorRequest request{wanted.settings,
                                   config.folder(),
                                   wanted.stream,
                                   input_layout(plan, input),
                                   plan.inputs[input].time_column,
                                   files,
                                   log};
    if (auto live = make(kinds.live_sources, request)) {
      endpoints.live.push_back({.project = project,
                                .stream = plan.streams[plan.inputs[input].stream].path,
                                .is_source = true,
                                .where = wanted.where,
                                .connector = std::move(live)});
      continue;
    }
    auto source = make(kinds.sources, request);
    if (!source) refuse_kind(wanted, kinds.sources, kinds.live_sources);
    if (const auto path = source->path()) {
      for (const std::string& each : paths_matching(*path)) claims.read(each, wanted.where);
      if (!source->is_live())
        source = with_time_checks(std::move(source), topology.projects[project].settings, config, log);
    }
    endpoints.sources.push_back({project, input, std::move(source)});
  }
  for (const ConnectorConfig& wanted : config.sinks) {
    const ProjectId project = config.project_named(wanted.project, wanted.where);
    const plan::Plan& plan = topology.plan(project);
    const plan::StreamId stream = plan.stream_at(wanted.stream, wanted.where);
    const ConnectorRequest request{.settings = wanted.settings,
                                   .folder = config.folder(),
                                   .stream_name = wanted.stream,
                                   .layout = RowLayout(plan.schema_of(stream)),
                                   .time_column = {},
                                   .files = files,
                                   .log = log,
                                   .is_table = plan.streams[stream].role == plan::Stream::Role::Table,
                                   .is_served = config.is_served};
    if (auto live = make(kinds.live_sinks, request)) {
      endpoints.live.push_back({.project = project,
                                .stream = plan.streams[stream].path,
                                .where = wanted.where,
                                .connector = std::move(live)});
      continue;
    }
    auto sink = make(kinds.sinks, request);
    if (!sink) refuse_kind(wanted, kinds.sinks, kinds.live_sinks);
    if (const auto path = sink->path()) claims.write(*path, wanted.where);
    endpoints.sinks.push_back({project, stream, std::move(sink)});
  }
  for (ProjectId project = 0; project < topology.projects.size(); ++project)
    std::ranges::move(remote_bindings_of(project, config, topology, files, log),
                      std::back_inserter(endpoints.live));
  return endpoints;
}

}  // namespace weir
