#include "api/runtime_config.hpp"

#include <set>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/io/string_reader.hpp"
#include "base/text.hpp"
#include "connectors/file_connectors.hpp"

namespace weir::detail {
namespace {

std::vector<plan::NamedText> named_texts(const std::map<std::string, std::string>& texts) {
  std::vector<plan::NamedText> named;
  for (const auto& [name, text] : texts) named.push_back({{name, {}}, text});
  return named;
}

Settings settings_of(const ProjectSpec& project) {
  Settings settings;
  const auto set_interval = [&](const char* key, Interval value) {
    settings.set({key, fmt::format("{}ns", value.count())});
  };
  set_interval("max_delay", project.max_delay);
  set_interval("max_ahead", project.max_ahead);
  if (project.idle) set_interval("idle", *project.idle);
  settings.set({"late", project.late == LatePolicy::Accept   ? "accept"
                        : project.late == LatePolicy::Reject ? "reject"
                                                             : "own_window"});
  settings.set({"clock", project.clock == ClockKind::Arrival ? "arrival" : "event"});
  settings.set({"strict_bindings", fmt::format("{}", project.strict_bindings)});
  settings.set({"busy_poll", fmt::format("{}", project.busy_poll)});
  settings.set({"max_partial_matches", std::to_string(project.max_partial_matches)});
  if (project.max_memory) settings.set({"max_memory", std::to_string(*project.max_memory)});
  if (project.cpu) settings.set({"cpu", std::to_string(*project.cpu)});
  return settings;
}

std::string module_of(const ProjectSpec& project) {
  return project.module.empty() ? fmt::format("<{}>", project.name) : project.module;
}

class TextModules final : public FileSystem {
 public:
  explicit TextModules(const std::vector<ProjectSpec>& projects) {
    for (const ProjectSpec& project : projects) {
      if (project.module.empty()) texts_[module_of(project)] = project.sql;
    }
  }

  std::unique_ptr<ByteReader> open(const std::string& path) override {
    if (texts_.contains(path)) return std::make_unique<StringReader>(texts_.at(path));
    return local_->open(path);
  }
  std::unique_ptr<FileWriter> create(const std::string& path) override { return local_->create(path); }
  bool is_file(const std::string& path) override { return texts_.contains(path) || local_->is_file(path); }
  std::optional<std::string> identity(const std::string& path, Use use) override {
    return local_->identity(path, use);
  }

 private:
  std::map<std::string, std::string> texts_;
  std::unique_ptr<FileSystem> local_ = local_file_system();
};

void set_storage(Config& config, const RuntimeOptions& options) {
  if (!options.data_dir.empty()) {
    const std::optional<Storage>& known = config.storage ? config.storage : config.default_storage;
    config.storage = Storage{options.data_dir, {}, known ? known->options : journal::Options()};
  }
  if (!config.storage) {
    if (options.sync || options.checkpoint_interval || options.keep_journal || !options.drops.empty() ||
        options.accept_loss || options.rebuild != RebuildPolicy::Exact)
      throw Error("sync, checkpoint_interval, keep_journal, drops, accept_loss and rebuild need data_dir");
    return;
  }
  journal::Options& own = config.storage->options;
  config.drops = options.drops;
  config.rebuild = options.rebuild;
  own.syncs = options.sync.value_or(own.syncs);
  if (options.checkpoint_interval) own.checkpoint_interval = options.checkpoint_interval->count();
  if (options.keep_journal) own.keep = options.keep_journal->count();
  if (own.checkpoint_interval <= 0) throw Error("checkpoint_interval must be above 0");
  if (own.keep.value_or(0) < 0) throw Error("keep_journal cannot be negative");
  for (const ProjectConfig& project : config.projects) {
    if (const Setting* partitions = project.settings.find("partitions"))
      fail_at(partitions->where, "a partitioned project keeps its state in a cluster, and has no journal",
              "run it with weir serve, or leave out data_dir");
  }
}

ConnectorConfig connector_for(const std::string& stream, bool is_null) {
  if (is_null) throw Error(fmt::format("the source or sink of {} is null", excerpt(stream)));
  plan::StreamUri uri = stream_named(stream, {});
  return {std::move(uri.project), std::move(uri.path)};
}

}  // namespace

ProjectConfig config_of(const ProjectSpec& project) {
  if (project.sql.empty() == project.module.empty())
    throw Error(fmt::format("project '{}' needs either sql or module", excerpt(project.name)));
  return {{project.name, {}},
          {module_of(project), {}},
          named_texts(project.parameters),
          named_texts(project.bindings),
          settings_of(project)};
}

Config config_of(const std::vector<ProjectSpec>& projects) {
  if (projects.empty()) throw Error("a runtime needs a project");
  Config config;
  std::set<std::string_view> names;
  for (const ProjectSpec& project : projects) {
    if (!names.insert(project.name).second)
      throw Error(fmt::format("two projects are called '{}'", excerpt(project.name)));
    config.projects.push_back(config_of(project));
  }
  return config;
}

ProjectConfig revision_of(const ProjectSpec& project) {
  ProjectConfig revision = config_of(project);
  for (const char* key : {"idle", "max_memory", "cpu"}) {
    if (revision.settings.find(key) == nullptr) revision.settings.set({key, ""});
  }
  return revision;
}

std::unique_ptr<FileSystem> modules_of(const std::vector<ProjectSpec>& projects) {
  return std::make_unique<TextModules>(projects);
}

Config with_options(Config config, const RuntimeOptions& options, std::string_view standard_modules) {
  if (config.cluster) fail_at(config.cluster->name.where, "[cluster] is for the daemon");
  if (options.queue_size == 0) throw Error("queue_size cannot be 0");
  set_storage(config, options);
  config.module_path.insert(config.module_path.end(), options.module_path.begin(), options.module_path.end());
  if (!standard_modules.empty()) config.module_path.emplace_back(standard_modules);
  config.registry = options.registry;
  for (const auto& [name, url] : options.stores)
    config.stores.emplace_back(NamedSettings{{name, {}}, {}}).settings.set({"redis", url});
  for (const auto& [stream, source] : options.sources)
    config.sources.emplace_back(connector_for(stream, source == nullptr)).source = source;
  for (const auto& [stream, sink] : options.sinks)
    config.sinks.emplace_back(connector_for(stream, sink == nullptr)).sink = sink;
  add_file_connectors(config.registry);
  config.prepare();
  return config;
}

}  // namespace weir::detail
