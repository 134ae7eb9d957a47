#include "cli/job.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include <fmt/core.h>

#include "base/text.hpp"
#include "connectors/common/format_choice.hpp"
#include "connectors/file_connectors.hpp"
#include "formats/value/value_text.hpp"
#include "runtime/endpoints/pacing.hpp"
#include "server/daemon.hpp"
#include "weir/connectors.hpp"

namespace weir::cli {
namespace {

namespace fs = std::filesystem;

ConnectorConfig file_connector(const std::string& project, const Assignment& stream_and_file) {
  ConnectorConfig connector{project, stream_and_file.name};
  connector.settings.set({"file", stream_and_file.value});
  return connector;
}

Config config_of_module(const Arguments& arguments) {
  const std::string name = fs::path(arguments.file).stem();
  Config config;
  config.projects.push_back({{name, {}}, {arguments.file, {}}});
  for (const std::string& input : arguments.inputs)
    config.sources.push_back(file_connector(name, split_assignment(input, "--in STREAM=FILE")));
  for (const std::string& output : arguments.outputs)
    config.sinks.push_back(file_connector(name, split_assignment(output, "--out STREAM=FILE")));
  return config;
}

// Returns the project that `PROJECT.NAME=VALUE` names, and strips `PROJECT.` from the name. If the command
// was given a module, there is only one project, and the name has no prefix.
ProjectConfig& take_project(Config& config, Assignment& assignment) {
  if (config.file.empty()) return config.projects.front();
  std::vector<std::string> names;
  for (ProjectConfig& project : config.projects) {
    names.push_back(project.name.text);
    if (!assignment.name.starts_with(project.name.text + ".")) continue;
    assignment.name.erase(0, project.name.text.size() + 1);
    return project;
  }
  fail_at({}, fmt::format("'{}' names no project of the config", excerpt(assignment.name)),
          "write PROJECT.NAME=VALUE; the projects are " + joined(names));
}

void add_only_output(Config& config, const plan::Plan& plan) {
  std::vector<std::string> outputs;
  for (const plan::Stream& stream : plan.streams) {
    if (stream.is_top_level && stream.role == plan::Stream::Role::Output) outputs.push_back(stream.path);
  }
  if (outputs.empty()) {
    fail_at({}, fmt::format("project '{}' has no output stream", plan.project),
            "declare one with CREATE OUTPUT STREAM, or choose any stream with --out STREAM=FILE");
  }
  if (outputs.size() > 1) {
    fail_at({}, fmt::format("project '{}' has several outputs: {}", plan.project, joined(outputs)),
            fmt::format("choose with --out, as in --out {}=- for standard output", outputs.front()));
  }
  config.sinks.push_back(file_connector(plan.project, {outputs.front(), std::string(kStandardStream)}));
}

// `S.REJECT.format` also starts with `S.`, so the longest stream name wins.
void apply_option(Config& config, const Assignment& option) {
  std::vector<ConnectorConfig*> matches;
  std::vector<std::string> streams;
  for (auto* connectors : {&config.sources, &config.sinks}) {
    for (ConnectorConfig& connector : *connectors) {
      streams.push_back(connector.stream);
      if (!option.name.starts_with(connector.stream + ".")) continue;
      if (!matches.empty() && matches.front()->stream.size() < connector.stream.size()) matches.clear();
      if (matches.empty() || matches.front()->stream == connector.stream) matches.push_back(&connector);
    }
  }
  if (matches.empty()) {
    fail_at({}, fmt::format("--option {} names no stream that has a file", excerpt(option.name)),
            "write STREAM.KEY=VALUE; the streams with files are " + joined(streams));
  }
  const std::string key = option.name.substr(matches.front()->stream.size() + 1);
  // A stream may have both a source and a sink, and some keys apply to only one of them.
  const auto is_source = [&](const ConnectorConfig* connector) {
    return std::ranges::any_of(config.sources,
                               [&](const ConnectorConfig& source) { return &source == connector; });
  };
  if (key == "spreadsheet") {
    // `spreadsheet=false` applies to both. `true` goes only to the sinks, if there are any, because a JSON
    // source would refuse a `true` that is meant for a CSV sink.
    if (parse_bool(option.value) != false && !is_source(matches.back())) std::erase_if(matches, is_source);
  } else if (is_key_of_a_format(config.registry, key) && is_source(matches.front())) {
    std::erase_if(matches, std::not_fn(is_source));
  } else if (find_format(config.registry, &Format::sink_keys, key) != nullptr && !is_source(matches.back())) {
    std::erase_if(matches, is_source);
  }
  for (ConnectorConfig* connector : matches) connector->settings.set({key, option.value});
}

}  // namespace

// In a build tree, the symbolic link `weir-modules` beside the program points to the modules.
std::string standard_modules() {
  const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
  const fs::path link = folder / "weir-modules";
  return fs::weakly_canonical(fs::exists(link) ? link : folder / WEIR_MODULES_FROM_PROGRAM);
}

Assignment split_assignment(const std::string& text, std::string_view usage) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos || equals == 0)
    fail_at({}, fmt::format("expected {}, but found '{}'", usage,
                            usage.starts_with("--param") ? kMask : excerpt(text)));
  return {text.substr(0, equals), text.substr(equals + 1)};
}

Settings single_file_settings(const Arguments& arguments) {
  Settings keys;
  if (!arguments.format.empty()) keys.set({"format", arguments.format});
  for (const std::string& text : arguments.options) {
    const Assignment option = split_assignment(text, "--option KEY=VALUE");
    keys.set({option.name, option.value});
  }
  keys.set({"file", arguments.file});
  return keys;
}

void override_projects(Config& config, const Arguments& arguments) {
  for (const std::string& text : arguments.parameters) {
    Assignment given = split_assignment(text, "--param NAME=VALUE");
    auto& parameters = take_project(config, given).parameters;
    std::erase_if(parameters,
                  [&](const plan::NamedText& earlier) { return earlier.name.text == given.name; });
    parameters.push_back({{given.name, {}}, given.value});
  }
  for (const std::string& text : arguments.settings) {
    Assignment given = split_assignment(text, "--set KEY=VALUE");
    ProjectConfig& project = take_project(config, given);
    project.settings.set({given.name, given.value});
  }
}

Config config_of(const Arguments& arguments, FileSystem& files) {
  const bool has_file_flags =
      !arguments.inputs.empty() || (arguments.outputs.empty() && !arguments.options.empty());
  if (arguments.names_a_config() && has_file_flags)
    fail_at({}, "--in is for a module, and so is --option without --out",
            "a config has [[sources]] and [[sinks]]");
  Config config =
      arguments.names_a_config() ? read_config(arguments.file, files) : config_of_module(arguments);
  override_projects(config, arguments);
  config.module_path.push_back(standard_modules());
  for (const std::string& plugin : arguments.plugins) config.plugins.push_back({plugin, {}});
  add_connectors(config.registry);
  add_file_connectors(config.registry);
  config.prepare();
  server::check_server(config);
  return config;
}

Job compile_job(const Arguments& arguments, FileSystem& files, Log& log) {
  Config config = config_of(arguments, files);
  Topology topology = compile_topology(config, files, log);
  return {std::move(config), std::move(topology)};
}

Endpoints endpoints_of(const Job& job, const Arguments& arguments, FileSystem& files, Log& log) {
  Endpoints endpoints = make_endpoints(job.config, job.topology, files, log,
                                       job.config.is_served && job.config.storage ? local_disk() : nullptr);
  if (!arguments.speed) return endpoints;
  if (!(*arguments.speed > 0) || std::isinf(*arguments.speed))
    fail_at({}, "--speed must be a number above 0");
  pace_sources(endpoints, job.topology, *arguments.speed);
  return endpoints;
}

void complete_connectors(Job& job, const Arguments& arguments) {
  if (!arguments.names_a_config() && arguments.outputs.empty())
    add_only_output(job.config, job.topology.plan(0));
  apply_options(job.config, arguments);
}

void apply_options(Config& config, const Arguments& arguments) {
  for (const std::string& option : arguments.options)
    apply_option(config, split_assignment(option, "--option STREAM.KEY=VALUE"));
}

}  // namespace weir::cli
