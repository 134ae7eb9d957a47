#include "runtime/endpoints.hpp"

#include <filesystem>

#include <fmt/core.h>

#include "base/file_name.hpp"
#include "base/text.hpp"

namespace weir {
namespace {

template <class Made>
std::unique_ptr<Made> make(const ConnectorKinds::Factories<Made>& kinds, const ConnectorConfig& config,
                           const ConnectorRequest& request) {
  for (const Setting& setting : config.settings.all()) {
    const auto kind = kinds.find(setting.key.substr(0, setting.key.find('.')));
    if (kind != kinds.end()) return kind->second(request);
  }
  std::vector<std::string> names;
  for (const auto& [name, factory] : kinds) names.push_back(name);
  for (const Setting& setting : config.settings.all()) {
    Settings alone;
    alone.set(setting);
    if (near_miss(setting.key, names)) alone.allow_only(names, {});
    for (const std::string_view planned : {"tcp", "websocket", "nats"}) {
      if (setting.key.starts_with(planned)) fail_unsupported(setting.where, fmt::format("'{}'", planned));
    }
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

Endpoints make_endpoints(const Config& config, const Topology& topology, const ConnectorKinds& kinds,
                         FileSystem& files, Log& log) {
  const std::string folder = std::filesystem::path(config.file).parent_path();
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
    auto source = make(kinds.sources, wanted,
                       {wanted.settings, folder, wanted.stream, input_layout(plan, input),
                        plan.inputs[input].time_column, files, log});
    if (const auto path = source->path()) claims.read(*path, wanted.where);
    endpoints.sources.push_back({project, input, std::move(source)});
  }
  for (const ConnectorConfig& wanted : config.sinks) {
    const ProjectId project = config.project_named(wanted.project, wanted.where);
    const plan::Plan& plan = topology.plan(project);
    const plan::StreamId stream = plan.stream_at(wanted.stream, wanted.where);
    auto sink =
        make(kinds.sinks, wanted,
             {wanted.settings, folder, wanted.stream, RowLayout(plan.schema_of(stream)), {}, files, log});
    if (const auto path = sink->path()) claims.write(*path, wanted.where);
    endpoints.sinks.push_back({project, stream, std::move(sink)});
  }
  return endpoints;
}

}  // namespace weir
