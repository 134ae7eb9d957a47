#include "runtime/durability/data_folder.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "journal/file_header.hpp"
#include "runtime/config/recorded_config.hpp"

namespace weir {
namespace {

// Folder names need a suffix, as a project may be called `..`.
constexpr std::string_view kProjectSuffix = ".project";
constexpr std::string_view kUndeployed = ".undeployed-";

// A folder that has other files too, such as sinks, keeps its mode, and only the journals in it are private.
void make_private(Disk& disk, const std::string& folder) {
  bool has_only_journals = true;
  for (const std::string& name : disk.names_in(folder)) {
    const bool is_journal = name.ends_with(kProjectSuffix) || name.find(kUndeployed) != std::string::npos;
    if (is_journal) disk.make_private(fmt::format("{}/{}", folder, name));
    has_only_journals &= is_journal;
  }
  if (has_only_journals) disk.make_private(folder);
}

// Throws CorruptFile if a folder with an empty journal holds a sink's offset, unless loss is accepted. A
// sink's offset is stored only after its project's code, so an empty journal beside one has been truncated.
void check_has_had_no_sink(Disk& disk, const std::string& folder, const journal::Options& options) {
  const auto is_position = [](const std::string& name) {
    return name.ends_with(".sink") || name.ends_with(".nats");
  };
  if (!options.accepts_loss && std::ranges::any_of(disk.names_in(folder), is_position))
    throw journal::CorruptFile(fmt::format(
        "{} is damaged: its journal is empty, though the project has had sinks\n  hint: put back a "
        "sound copy of the folder. Or start once with --accept-loss, and the project starts empty",
        folder));
}

}  // namespace

std::string folder_of_project(const std::string& project, const Config& config) {
  return fmt::format("{}/{}{}", config.storage->folder, project, kProjectSuffix);
}

std::vector<std::string> recorded_projects(const Config& config, Disk& disk) {
  std::vector<std::string> projects;
  for (const std::string& name : disk.names_in(config.storage->folder)) {
    if (name.ends_with(kProjectSuffix))
      projects.push_back(name.substr(0, name.size() - kProjectSuffix.size()));
  }
  return projects;
}

JournalHandle journal_handle_of(const std::string& project, const Config& config, std::shared_ptr<Disk> disk,
                                Log& log) {
  return {{std::move(disk), folder_of_project(project, config)},
          project,
          config.registry,
          config.store_drivers,
          log};
}

std::shared_ptr<const journal::ProjectCode> latest_code(const journal::FolderScan& scan) {
  const auto mark = scan.marks.find(journal::kProjectMark);
  if (mark == scan.marks.end()) return nullptr;
  return std::make_shared<const journal::ProjectCode>(journal::ProjectCode::decode(mark->second.text));
}

DataFolder::DataFolder(Config& config, std::shared_ptr<Disk> disk, FileSystem& files, Log& log)
    : config_(config), disk_(std::move(disk)), log_(log) {
  const std::string& folder = config.storage->folder;
  disk_->make_folder(folder);
  lock_ = disk_->lock(folder);
  if (!lock_)
    fail_at(config.storage->where, fmt::format("{} is in use by another daemon or runtime", folder),
            "stop that one, or give this one another data_dir");
  make_private(*disk_, folder);
  for (const std::string& project : recorded_projects(config, *disk_)) {
    const journal::FolderScan& scan = scans_[project] =
        journal::FolderScan::of({disk_, folder_of_project(project, config)}, log);
    const std::shared_ptr<const journal::ProjectCode> code = latest_code(scan);
    if (!code) {
      check_has_had_no_sink(*disk_, folder_of_project(project, config), config.storage->options);
      continue;
    }
    restore_deployed(config, project, code, files);
    const auto own =
        std::ranges::find(config.projects, project, [](const ProjectConfig& each) { return each.name.text; });
    if (own == config.projects.end()) {
      scans_.erase(project);
      log.warning(fmt::format("the config has no project '{}', so {} is left as it is", project,
                              folder_of_project(project, config)));
    } else if (own->recorded) {
      log.info(fmt::format("project '{}' runs the code that was deployed, from {}", project, code->module));
    }
  }
  config.qualify_drops();
  config_.drops = config.drops;
  // A killed process may have left directory entries that are not on the disk yet.
  disk_->sync_folder(folder);
}

std::unique_ptr<InputJournal> DataFolder::open(const std::string& project) {
  JournalHandle journal_handle = journal_handle_of(project, config_, disk_, log_);
  auto scanned = scans_.extract(project);
  journal::FolderScan scan =
      scanned ? std::move(scanned.mapped()) : journal::FolderScan::of(journal_handle.folder, log_);
  return std::make_unique<InputJournal>(std::move(journal_handle), std::move(scan), config_.storage->options);
}

std::string DataFolder::retire(const std::string& project) {
  const std::string& folder = config_.storage->folder;
  const std::vector<std::string> taken = disk_->names_in(folder);
  for (int number = 1;; ++number) {
    const std::string name = fmt::format("{}{}{}", project, kUndeployed, number);
    if (std::ranges::count(taken, name) != 0) continue;
    std::string retired = fmt::format("{}/{}", folder, name);
    disk_->rename(folder_of_project(project, config_), retired);
    disk_->sync_folder(folder);
    return retired;
  }
}

std::unique_ptr<DataFolder> open_data_folder(Config& config, bool accepts_loss, FileSystem& files, Log& log) {
  if (!config.storage) return nullptr;
  try {
    local_disk()->make_folder(config.storage->folder);
  } catch (const Error& error) {
    fail_at(config.storage->where, error.what(),
            config.is_served
                ? "set data_dir to a folder for the journal, or to false for a daemon that keeps nothing"
                : "set data_dir to a folder for the journal");
  }
  config.storage->options.accepts_loss = accepts_loss;
  return std::make_unique<DataFolder>(config, local_disk(), files, log);
}

Topology compile_with_deployed(const Config& config, FileSystem& files, Log& log) {
  try {
    return compile_topology(config, files, log);
  } catch (const DiagnosticError& error) {
    std::string message = error.what();
    for (const ProjectConfig& project : config.projects) {
      if (project.recorded)
        message += fmt::format(
            "\n  hint: project '{}' has deployed code; if that no longer fits, undo the edit and deploy, "
            "or move {} away",
            project.name.text, folder_of_project(project.name.text, config));
    }
    throw DiagnosticError(message);
  }
}

}  // namespace weir
