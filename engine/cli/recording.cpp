#include "cli/recording.hpp"

#include <filesystem>

#include <fmt/core.h>

#include "base/glob.hpp"
#include "connectors/file_choice.hpp"
#include "runtime/data_folder.hpp"
#include "runtime/project_code.hpp"

namespace weir::cli {

Recording::Recording(const Arguments& arguments, FileSystem& files, Log& log) : files_(files), log_(log) {
  if (!arguments.names_a_config()) fail_at({}, "weir replay takes a config, whose name ends in .toml");
  Arguments only_config;
  only_config.file = arguments.file;
  only_config.plugins = arguments.plugins;
  Config& config = job_.config = config_of(only_config, files);
  if (!config.storage)
    fail_at({}, fmt::format("{} has no data_dir, so nothing was recorded", arguments.file));
  for (const ProjectConfig& project : std::exchange(config.projects, {}))
    files_in_use_.push_back(project.module.text);
  for (std::vector<ConnectorConfig>* connectors : {&config.sources, &config.sinks}) {
    for (const ConnectorConfig& connector : std::exchange(*connectors, {})) {
      if (connector.settings.find("file") == nullptr) continue;
      std::ranges::move(paths_matching(choose_file(connector.settings, config.folder()).path),
                        std::back_inserter(files_in_use_));
    }
  }
  for (const std::string& project : recorded_projects(config, *local_disk())) {
    const Archive archive = archive_of(project, config, local_disk(), log);
    const auto code = latest_code(journal::Survey::of(archive.folder, log));
    if (!code) continue;
    config.projects.push_back(weir::config_of(project, code));
    recorded_.push_back(archive.compile(code->encoded()));
  }
  if (recorded_.empty())
    fail_at(config.storage->where, fmt::format("{} has no journal", config.storage->folder));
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

void Recording::check_can_write(const std::string& path) const {
  namespace fs = std::filesystem;
  if (path == kStandardStream) return;
  const std::optional<std::string> identity = files_.identity(path, FileSystem::Use::Write);
  const auto is_it = [&](const std::string& other) {
    return other != kStandardStream && files_.identity(other, FileSystem::Use::Write) == identity;
  };
  const fs::path from_data =
      fs::weakly_canonical(fs::absolute(path)).lexically_relative(fs::canonical(job_.config.storage->folder));
  const bool is_in_journal = from_data.begin()->extension() == ".project";
  if (is_in_journal || (identity && std::ranges::any_of(files_in_use_, is_it)))
    fail_at({}, fmt::format("refusing to overwrite {}, which is a file of the daemon", path));
}

}  // namespace weir::cli
