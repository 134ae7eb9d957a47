#include "cli/daemon_files.hpp"

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/diagnostics.hpp"
#include "base/io/disk.hpp"
#include "base/io/glob.hpp"
#include "cli/job.hpp"
#include "connectors/common/file_choice.hpp"

namespace weir::cli {
namespace {

namespace fs = std::filesystem;

const std::optional<Storage>& storage_of(const Config& config) {
  return config.storage ? config.storage : config.default_storage;
}

}  // namespace

DaemonFiles::DaemonFiles(const Config& config, FileSystem& files)
    : storage_(storage_of(config)), uses_(files) {
  const auto add = [&](const std::string& path) {
    if (path != kStandardStream) uses_.add(path, FileSystem::Use::Write, {});
  };
  for (const ProjectConfig& project : config.projects) add(project.module.text);
  for (const std::vector<ConnectorConfig>* connectors : {&config.sources, &config.sinks}) {
    for (const ConnectorConfig& connector : *connectors) {
      if (connector.settings.find("file") == nullptr) continue;
      std::ranges::for_each(paths_matching(path_of_file(connector.settings, config.folder())), add);
    }
  }
}

void DaemonFiles::check_can_write(const std::string& path) const {
  if (path == kStandardStream) return;
  const auto resolved = [](const std::string& each) { return fs::weakly_canonical(fs::absolute(each)); };
  const bool is_in_journal =
      storage_ &&
      resolved(path).lexically_relative(resolved(storage_->folder)).begin()->extension() == ".project";
  if (is_in_journal || uses_.overwritten_by(path))
    fail_at({}, fmt::format("refusing to overwrite {}, which is a file of the daemon", path));
}

ConfigLock::ConfigLock(const std::string& path)
    : descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {}

ConfigLock::~ConfigLock() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void ConfigLock::take() const { ::flock(descriptor_, LOCK_SH); }

bool ConfigLock::is_held_elsewhere() const {
  if (::flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return false;
  // Another command that is making this same check holds the lock exclusively, which a daemon never does.
  return errno == EWOULDBLOCK && ::flock(descriptor_, LOCK_SH | LOCK_NB) == 0;
}

// A stopped daemon leaves no data folder here if it has no journal, or keeps its journal under systemd. Then
// only the config's keys show that it is meant for a daemon, and a file sink is protected only if it is not
// empty.
void refuse_if_served(const Config& config, const Topology& topology) {
  const std::optional<Storage>& storage = storage_of(config);
  const bool is_served =
      (storage && fs::exists(storage->folder)) || ConfigLock(config.file).is_held_elsewhere();
  if (!is_served && (config.storage || !config.has_daemon_keys)) return;
  constexpr std::string_view kHint =
      "give --out PROJECT/STREAM=FILE, which takes the place of all the sinks and keeps shared tables in "
      "memory";
  for (const ConnectorConfig& sink : config.sinks) {
    if (sink.settings.find("file") == nullptr) continue;
    const std::string path = path_of_file(sink.settings, config.folder());
    const auto has_bytes = [](const std::string& file) {
      return local_disk()->size_of(file).value_or(0) != 0;
    };
    if (is_plain_file(path) &&
        (is_served || std::ranges::any_of(FilePattern(path).existing_files(), has_bytes)))
      fail_at({}, fmt::format("refusing to overwrite {}, which is a file of the daemon", path), kHint);
  }
  for (const CompiledProject& project : topology.projects) {
    for (const plan::Table& table : project.plan->tables) {
      if (table.store.text != plan::kMemoryStore)
        fail_at({}, fmt::format("refusing to write to {}, which is a shared table of the daemon", table.name),
                kHint);
    }
  }
}

void replace_sinks(Config& config, const std::vector<std::string>& outputs, const DaemonFiles& daemon_files) {
  config.sinks.clear();
  for (const std::string& text : outputs) {
    const auto [name, path] = split_assignment(text, "--out PROJECT/STREAM=FILE");
    daemon_files.check_can_write(path);
    const plan::StreamUri uri = stream_named(name, {});
    config.sinks.push_back({uri.project, uri.path});
    // The path is made absolute, because --out is relative to the working folder, while a path in a config is
    // relative to the config's folder.
    config.sinks.back().settings.set({"file", path == kStandardStream ? path : fs::absolute(path).string()});
  }
}

}  // namespace weir::cli
