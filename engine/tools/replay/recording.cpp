#include "tools/replay/recording.hpp"

#include <fmt/core.h>

#include "runtime/config/recorded_config.hpp"
#include "runtime/durability/data_folder.hpp"

namespace weir::tools {

Recording::Recording(Config config, FileSystem& files, Log& log) : files_(files), log_(log) {
  if (!config.storage) config.storage = config.default_storage;
  if (!config.storage) fail_at({}, fmt::format("{} keeps no journal, so nothing was recorded", config.file));
  config.projects.clear();
  config.sources.clear();
  config.sinks.clear();
  for (const std::string& project : recorded_projects(config, *local_disk())) {
    const JournalHandle journal_handle = journal_handle_of(project, config, local_disk(), log);
    const auto code = latest_code(journal::FolderScan::of(journal_handle.folder, log));
    if (!code) continue;
    config.projects.push_back(config_of(project, code));
    recorded_.push_back(journal_handle.compile(code->encoded()));
  }
  if (recorded_.empty())
    fail_at(
        config.storage->where, fmt::format("{} has no journal", config.storage->folder),
        config.default_storage ? "for a daemon under systemd, set STATE_DIRECTORY to its state folder" : "");
  topology_.projects = recorded_;
  config_ = std::move(config);
}

void Recording::find_removed_stream(const std::string& stream) {
  const plan::StreamUri uri = stream_named(stream, {});
  const ProjectId project = config_.project_named(uri.project, {});
  if (!changed_.empty() || recorded_[project].plan->find_stream(uri.path)) return;
  const JournalHandle own = journal_handle(project);
  const journal::Checkpoint start = own.folder.oldest_checkpoint(log_);
  const auto look_at = [&](const journal::Marks& marks) {
    const auto mark = marks.find(journal::kProjectMark);
    if (mark == marks.end()) return;
    const CompiledProject earlier = own.compile(mark->second.text);
    if (earlier.plan->find_stream(uri.path)) topology_.projects[project] = recorded_[project] = earlier;
  };
  look_at(start.marks);
  journal::FrameReader frames(own.folder, start.segment);
  while (const auto frame = frames.next()) {
    journal::Marks changed;
    journal::read_marks(frame->marks(), changed);
    look_at(changed);
  }
}

void Recording::change_code(std::vector<ProjectConfig> projects, std::set<ProjectId> changed) {
  config_.projects = std::move(projects);
  changed_ = std::move(changed);
  if (changed_.empty()) return;
  Topology unchanged;
  for (ProjectId id = 0; id < recorded_.size(); ++id) {
    if (!changed_.contains(id)) unchanged.projects.push_back(recorded_[id]);
  }
  topology_ = compile_topology(config_, files_, log_, unchanged);
}

JournalHandle Recording::journal_handle(ProjectId project) const {
  return journal_handle_of(config_.projects[project].name.text, config_, local_disk(), log_);
}

std::optional<CompiledProject> Recording::changed(ProjectId project) const {
  for (const Binding& binding : topology_.bindings) {
    if (binding.subscriber != project || !changed(binding.publisher)) continue;
    fail_at(
        {},
        fmt::format(
            "project '{}' is replayed with the rows that it recorded, so the change to '{}' cannot reach it",
            topology_.plan(project).project, topology_.plan(binding.publisher).project),
        fmt::format("write {} with --out, and give that file to weir run", topology_.publisher_uri(binding)));
  }
  return changed_.contains(project) ? std::optional(topology_.projects[project]) : std::nullopt;
}

}  // namespace weir::tools
