#include "runtime/endpoints/endpoints.hpp"

#include <fmt/core.h>

#include "base/io/file_name.hpp"
#include "base/io/file_pattern.hpp"
#include "base/io/glob.hpp"
#include "base/text.hpp"
#include "runtime/channel/batch_state.hpp"
#include "runtime/endpoints/computed_times.hpp"
#include "runtime/endpoints/shared_connections.hpp"
#include "runtime/endpoints/time_checks.hpp"
#include "runtime/endpoints/warm_up.hpp"

namespace weir {
namespace {

// The kind of the connectors that a host program has made.
constexpr const char* kHostKind = "host";

template <class Kinds>
[[noreturn]] void refuse_kind(const ConnectorConfig& config, const Kinds& kinds) {
  std::vector<std::string> names;
  for (const auto& [name, factory] : kinds) names.push_back(name);
  for (const Setting& setting : config.settings.all()) {
    Settings alone;
    alone.set(setting);
    if (setting.key == "tcp" || setting.key == "websocket" || setting.key == "http" || setting.key == "nats")
      fail_needs_connectors(setting.where, "'" + setting.key + "'");
    if (near_miss(setting.key, names)) alone.allow_only(names);
  }
  fail_at(config.where, fmt::format("{} needs the key {}", config.stream, joined(names, " or ")));
}

/// Creates the connector that the request's settings choose, and sets `kind` to the key that chose it.
template <class Kinds>
auto make(const Kinds& kinds, const ConnectorConfig& config, const ConnectorRequest& request,
          std::string& kind) {
  for (const Setting& setting : request.settings.all()) {
    kind = setting.key.substr(0, setting.key.find('.'));
    if (!kinds.contains(kind)) continue;
    auto connector = kinds.at(kind)(ConnectorSetup(request));
    if constexpr (requires { connector->send_policy(); }) {
      if (const auto policy = connector->send_policy()) request.allow(send_keys(*policy));
    }
    request.allow_only({kind});
    return connector;
  }
  refuse_kind(config, kinds);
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

/// Refuses to write a file that is in use, and to read standard input twice.
class FileClaims {
 public:
  explicit FileClaims(FileSystem& files) : uses_(files) {}

  void read(const std::string& path, const Location& where = {}) {
    if (path == kStandardStream && std::exchange(reads_standard_input_, true))
      fail_at(where, "only one source can read standard input");
    uses_.add(path, FileSystem::Use::Read, "an input");
  }

  void write(const std::string& path, const Location& where) {
    if (path == kStandardStream && std::exchange(writes_standard_output_, true))
      fail_at(where, "only one sink can write to standard output");
    if (const auto purpose = uses_.overwritten_by(path))
      fail_at(where, fmt::format("refusing to overwrite {}, which is {} of this run",
                                 file_name(path, FileSystem::Use::Write), *purpose));
    uses_.add(path, FileSystem::Use::Write, "another output");
  }

 private:
  FileUses uses_;
  bool reads_standard_input_ = false;
  bool writes_standard_output_ = false;
};

}  // namespace

RowBatch rows_for(const Endpoints::In& in, const plan::Plan& plan) {
  const plan::Input& input = plan.inputs[in.input];
  return in.is_binding() ? BatchState::handle(RowLayout(plan.stored_schema_of(input.stream)))
                         : BatchState::handle(input_layout(plan, in.input),
                                              stored_time_column(plan, in.input), in.source->name());
}

void add_remote_bindings(Endpoints& endpoints, ProjectId project, const Config& config,
                         const Topology& topology, FileSystem& files, Log& log) {
  const detail::Extensions& kinds = detail::Extensions::of(config.registry);
  const plan::Plan& plan = topology.plan(project);
  for (const auto& [direction, stream, other, where] : plan.external_bindings) {
    if (other.host.empty()) continue;
    if (!kinds.remote_input) fail_needs_connectors(where, "a binding to a daemon");
    const auto peer =
        std::ranges::find(config.peers, other.host, [](const NamedSettings& each) { return each.name.text; });
    Settings settings = peer == config.peers.end() ? Settings() : peer->settings;
    settings.set({"uri", other.text(), where});
    settings.set({"strict_bindings", fmt::format("{}", topology.projects[project].settings.strict_bindings)});
    const bool is_input = direction == plan::ExternalBinding::Direction::In;
    const RowLayout layout(is_input ? plan.stored_schema_of(stream) : plan.schema_of(stream));
    const ConnectorRequest request{settings, config.folder(), plan.uri_of(stream), layout, {}, files,
                                   log,      config.registry};
    const Endpoint endpoint{project, plan.streams[stream].path, {}, where};
    if (is_input) {
      endpoints.sources.push_back(
          {endpoint, plan.input_of(stream, where), kinds.remote_input(ConnectorSetup(request))});
    } else {
      endpoints.sinks.push_back({endpoint, kinds.remote_output(ConnectorSetup(request))});
    }
  }
}

Endpoints make_endpoints(const Config& config, const Topology& topology, FileSystem& files, Log& log,
                         const std::shared_ptr<Disk>& journal_disk) {
  const detail::Extensions& kinds = detail::Extensions::of(config.registry);
  FileClaims claims(files);
  if (!config.file.empty()) claims.read(config.file);
  for (const ast::Name& plugin : config.plugins) claims.read(plugin.text);
  for (const CompiledProject& project : topology.projects) {
    for (const std::string& module : project.plan->files) claims.read(module);
  }

  // A journal outlasts the run, so a start must spare existing files, and no row may spoil the clock.
  const bool is_lasting = config.is_served || journal_disk != nullptr;
  const auto request_for = [&](const ConnectorConfig& wanted, const plan::Stream& stream, RowLayout layout,
                               std::optional<std::size_t> time_column) {
    return ConnectorRequest{wanted.settings,
                            config.folder(),
                            wanted.stream,
                            std::move(layout),
                            time_column,
                            files,
                            log,
                            config.registry,
                            stream.role == plan::Stream::Role::Table,
                            is_lasting,
                            journal_disk};
  };

  Endpoints endpoints;
  SharedConnections connections(config);
  for (const ConnectorConfig& wanted : config.sources) {
    const ProjectId project = config.project_named(wanted.project, wanted.where);
    const plan::Plan& plan = topology.plan(project);
    const plan::InputId input = plan.input_of(plan.stream_at(wanted.stream, wanted.where), wanted.where);
    const plan::Stream& stream = plan.streams[plan.inputs[input].stream];
    warn_of_empty_capture(plan, input, log);
    Endpoints::In in{{project, stream.path, kHostKind, wanted.where}, input, wanted.source};
    ConnectorRequest request =
        request_for(wanted, stream, input_layout(plan, input), stored_time_column(plan, input));
    request.preview = {topology.projects[project].plan, input};
    if (connections.has(wanted)) {
      connections.add_source(std::move(in), request);
      continue;
    }
    if (!in.source) {
      request.allow({"warm_up"});
      in.source = make(kinds.sources, wanted, request, in.kind);
      in.warm_up = warm_up_of(wanted, in, topology);
    }
    if (const auto path = in.source->path()) {
      for (const std::string& each : paths_matching(*path)) claims.read(each, wanted.where);
    }
    if (RowPreview preview(topology.projects[project].plan, input);
        preview.gives_times() && !in.source->is_live())
      in.source = with_computed_times(in.source, std::move(preview));
    // Generated trades may lie at any time.
    if (!in.source->is_live() && in.kind != "generate")
      in.source = with_time_checks(in.source, topology.projects[project].settings, is_lasting, log);
    endpoints.sources.push_back(std::move(in));
  }
  connections.make_sources(endpoints.sources);
  for (const ConnectorConfig& wanted : config.sinks) {
    const ProjectId project = config.project_named(wanted.project, wanted.where);
    const plan::Plan& plan = topology.plan(project);
    const plan::StreamId stream = plan.stream_at(wanted.stream, wanted.where);
    Endpoints::Out out{{project, plan.streams[stream].path, kHostKind, wanted.where}, wanted.sink};
    if (connections.has(wanted))
      connections.make_sink(out,
                            request_for(wanted, plan.streams[stream], RowLayout(plan.schema_of(stream)), {}));
    if (!out.sink)
      out.sink =
          make(kinds.sinks, wanted,
               request_for(wanted, plan.streams[stream], RowLayout(plan.schema_of(stream)), {}), out.kind);
    if (const auto policy = out.sink->send_policy()) {
      if (!out.sink->is_live() || out.sink->path())
        fail_at(wanted.where,
                fmt::format("{} has a send policy, so it must be live and have no path", out.sink->name()));
      out.sending = send_settings_of(wanted, *policy, plan);
    }
    if (const auto path = out.sink->path()) claims.write(*path, wanted.where);
    endpoints.sinks.push_back(std::move(out));
  }
  for (ProjectId project = 0; project < topology.projects.size(); ++project)
    add_remote_bindings(endpoints, project, config, topology, files, log);
  return endpoints;
}

void check_is_recorded(const Topology& topology, const Endpoints& endpoints) {
  const auto check = [](const Endpoint& endpoint, const Connector& connector) {
    if (!connector.is_live()) return;
    fail_at(endpoint.where,
            fmt::format("{}{} is live, and this run goes over files to their end",
                        endpoint.kind == "file" ? "the followed file " : "", connector.name()),
            "use weir serve");
  };
  for (const Endpoints::In& in : endpoints.sources) check(in, *in.source);
  for (const Endpoints::Out& out : endpoints.sinks) check(out, *out.sink);
  for (const auto& [plan, settings, code, partition_plan] : topology.projects) {
    if (settings.executor.clock != ClockKind::Arrival) continue;
    fail_at(settings.clock_at,
            fmt::format("project '{}' has the arrival clock, which only a live run has", plan->project),
            "over files, the event clock gives each row the time in its TIME column");
  }
}

}  // namespace weir
