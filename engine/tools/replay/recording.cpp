#include "tools/replay/recording.hpp"

#include <fmt/core.h>

#include "runtime/durability/data_folder.hpp"
#include "runtime/config/recorded_config.hpp"

namespace weir::cli {

Recording::Recording(const Arguments& arguments, FileSystem& files, Log& log) : files_(files), log_(log) {
  if (!arguments.names_a_config()) fail_at({}, "weir replay takes a config, whose name ends in .toml");
  Arguments only_config;
  only_config.file = arguments.file;
  only_config.plugins = arguments.plugins;
  Config& config = job_.config = config_of(only_config, files);
  daemon_files_.emplace(config, files);
  if (!config.storage) config.storage = config.default_storage;
  if (!config.storage)
    fail_at({}, fmt::format("{} keeps no journal, so nothing was recorded", arguments.file));
  config.projects.clear();
  config.sources.clear();
  config.sinks.clear();
  for (const std::string& project : recorded_projects(config, *local_disk())) {
    const Archive archive = archive_of(project, config, local_disk(), log);
    const auto code = latest_code(journal::Survey::of(archive.folder, log));
    if (!code) continue;
    config.projects.push_back(weir::config_of(project, code));
    recorded_.push_back(archive.compile(code->encoded()));
  }
  if (recorded_.empty())
    fail_at(
        config.storage->where, fmt::format("{} has no journal", config.storage->folder),
        config.default_storage ? "for a daemon under systemd, set STATE_DIRECTORY to its state folder" : "");
  job_.topology.projects = recorded_;
  change_projects(arguments);
  for (const std::string& output : arguments.outputs)
    go_back_for(split_assignment(output, "--out PROJECT/STREAM=FILE").name);
}

void Recording::go_back_for(const std::string& stream) {
  const plan::StreamUri uri = stream_named(stream, {});
  const ProjectId project = job_.config.project_named(uri.project, {});
  if (!changed_.empty() || recorded_[project].plan->find_stream(uri.path)) return;
  const Archive own = archive(project);
  const journal::Checkpoint start = own.folder.oldest(log_);
  const auto look_at = [&](const journal::Marks& marks) {
    const auto mark = marks.find(journal::kProjectMark);
    if (mark == marks.end()) return;
    const CompiledProject earlier = own.compile(mark->second.text);
    if (earlier.plan->find_stream(uri.path)) job_.topology.projects[project] = recorded_[project] = earlier;
  };
  look_at(start.marks);
  journal::FrameReader frames(own.folder, start.segment);
  while (const auto frame = frames.next()) {
    journal::Marks changed;
    journal::read_marks(frame->marks(), changed);
    look_at(changed);
  }
}

void Recording::change_projects(const Arguments& arguments) {
  Config& config = job_.config;
  for (const std::string& text : arguments.modules) {
    const auto [name, file] = split_assignment(text, "--module PROJECT=FILE");
    ProjectConfig& project = config.projects[config.project_named(name, {})];
    project = revised(project, {project.name, {file, {}}}, files_);
    changed_.insert(&project - config.projects.data());
  }
  override_projects(config, arguments);
  for (ProjectId id = 0; id < config.projects.size(); ++id) {
    const auto names_it = [&](const std::string& text) {
      return text.starts_with(config.projects[id].name.text + ".");
    };
    if (std::ranges::any_of(arguments.parameters, names_it) ||
        std::ranges::any_of(arguments.settings, names_it))
      changed_.insert(id);
  }
  if (changed_.empty()) return;
  Topology unchanged;
  for (ProjectId id = 0; id < recorded_.size(); ++id) {
    if (!changed_.contains(id)) unchanged.projects.push_back(recorded_[id]);
  }
  job_.topology = compile_topology(config, files_, log_, unchanged);
}

Archive Recording::archive(ProjectId project) const {
  return archive_of(job_.config.projects[project].name.text, job_.config, local_disk(), log_);
}

std::optional<CompiledProject> Recording::changed(ProjectId project) const {
  for (const Binding& binding : job_.topology.bindings) {
    if (binding.subscriber != project || !changed(binding.publisher)) continue;
    fail_at(
        {},
        fmt::format(
            "project '{}' is replayed with the rows that it recorded, so the change to '{}' cannot reach it",
            job_.topology.plan(project).project, job_.topology.plan(binding.publisher).project),
        fmt::format("write {} with --out, and give that file to weir run",
                    job_.topology.publisher_uri(binding)));
  }
  return changed_.contains(project) ? std::optional(job_.topology.projects[project]) : std::nullopt;
}

}  // namespace weir::cli
