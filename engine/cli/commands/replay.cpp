// `weir replay`, which runs a daemon's journals again, through the same or changed code.
#include "tools/replay/replay.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/daemon_files.hpp"
#include "cli/job.hpp"
#include "runtime/config/recorded_config.hpp"

namespace weir::cli {
namespace {

/// Applies --module, --param and --set.
void change_code(tools::Recording& recording, const Arguments& arguments, FileSystem& files) {
  Config config = recording.config();
  std::set<ProjectId> changed;
  for (const std::string& text : arguments.modules) {
    const auto [name, file] = split_assignment(text, "--module PROJECT=FILE");
    ProjectConfig& project = config.projects[config.project_named(name, {})];
    project = revised(project, {project.name, {file, {}}}, files);
    changed.insert(&project - config.projects.data());
  }
  override_projects(config, arguments);
  for (ProjectId id = 0; id < config.projects.size(); ++id) {
    const auto names_it = [&](const std::string& text) {
      return text.starts_with(config.projects[id].name.text + ".");
    };
    if (std::ranges::any_of(arguments.parameters, names_it) ||
        std::ranges::any_of(arguments.settings, names_it))
      changed.insert(id);
  }
  recording.change_code(std::move(config.projects), std::move(changed));
}

Endpoints outputs_of(const tools::Recording& recording, const DaemonFiles& daemon_files,
                     const Arguments& arguments, FileSystem& files, Log& log) {
  Job job{recording.config(), recording.topology()};
  replace_sinks(job.config, arguments.outputs, daemon_files);
  const auto prints = [](const ConnectorConfig& sink) {
    return sink.settings.find("file")->text == kStandardStream;
  };
  if (!arguments.diff.empty() && std::ranges::any_of(job.config.sinks, prints))
    fail_at({}, "--diff prints to standard output, so --out cannot");
  complete_connectors(job, arguments);
  Endpoints endpoints = make_endpoints(job.config, job.topology, files, log);
  std::erase_if(endpoints.sinks, std::mem_fn(&Endpoint::is_binding));
  return endpoints;
}

}  // namespace

ExitStatus replay(const Arguments& arguments, FileSystem& files, Log& log) {
  if (!arguments.names_a_config()) fail_at({}, "weir replay takes a config, whose name ends in .toml");
  Arguments only_config;
  only_config.file = arguments.file;
  only_config.plugins = arguments.plugins;
  const Config config = config_of(only_config, files);
  const DaemonFiles daemon_files(config, files);
  tools::Recording recording(config, files, log);
  change_code(recording, arguments, files);
  for (const std::string& output : arguments.outputs)
    recording.find_removed_stream(split_assignment(output, "--out PROJECT/STREAM=FILE").name);
  if (arguments.outputs.empty() && arguments.diff.empty())
    fail_at({}, "a replay writes only what it is asked for",
            "give --out PROJECT/STREAM=FILE, or --diff PROJECT/STREAM");
  const Endpoints endpoints = outputs_of(recording, daemon_files, arguments, files, log);

  const auto [written, difference, leaves_windows_open] = tools::replay_journals(
      recording, endpoints.sinks, {.compared_stream = arguments.diff, .finishes = arguments.finish}, log);
  if (!endpoints.sinks.empty()) log.info("wrote " + counted(written, "row"));
  if (arguments.diff.empty()) return ExitStatus::Done;
  if (leaves_windows_open)
    log.warning("windows that are open at the end of the journal are not compared; --finish closes them");
  print(files, difference.text());
  const std::uint64_t lost = difference.only_in(RowDifference::Side::Recorded);
  const std::uint64_t gained = difference.only_in(RowDifference::Side::Changed);
  log.info(lost + gained == 0 ? fmt::format("{} is the same", arguments.diff)
                              : fmt::format("{} loses {} and gains {}", arguments.diff, counted(lost, "row"),
                                            with_thousands(gained)));
  return lost + gained == 0 ? ExitStatus::Done : ExitStatus::Differs;
}

}  // namespace weir::cli
