// What a runtime is to run, as read from a config file or the command line. It has not been validated yet.
#pragma once

#include "base/io/file.hpp"
#include "journal/options.hpp"
#include "journal/project_code.hpp"
#include "plan/planner.hpp"
#include "runtime/config/settings.hpp"
#include "store/store_driver.hpp"
#include "weir/options.hpp"

namespace weir {

/// A project's index in its config.
using ProjectId = std::size_t;

struct ProjectConfig {
  ast::Name name;
  /// The path of the top module, relative to the working folder.
  ast::Name module;
  std::vector<plan::NamedText> parameters = {};
  std::vector<plan::NamedText> bindings = {};
  Settings settings = {};
  /// If set, the project's files are read from this journalled copy, and not from disk.
  std::shared_ptr<const journal::ProjectCode> recorded = {};
  /// Set if the code comes from a deploy or a journal, and not from the config file.
  std::optional<journal::ProjectCode::Origin> origin = {};
};

/// A source or a sink.
struct ConnectorConfig {
  std::string project;
  std::string stream;
  Location where = {};
  Settings settings = {};
  /// The connector itself, if a host program has made it. It then has no settings.
  std::shared_ptr<Source> source = {};
  std::shared_ptr<Sink> sink = {};
};

/// The settings of a connection, of a store, of the cluster, or of another daemon, whose name is its
/// `host:port`.
struct NamedSettings {
  ast::Name name;
  Settings settings;
};

/// `data_dir`, and the keys that go with it.
struct Storage {
  /// Relative to the working folder.
  std::string folder;
  Location where = {};
  journal::Options options = {};
};

struct Config {
  /// The path of the config file, if any. Connectors' paths are relative to its folder.
  std::string file;
  std::vector<std::string> module_path;
  /// Paths relative to the working folder.
  std::vector<ast::Name> plugins;
  Registry registry;
  std::vector<ProjectConfig> projects;
  std::vector<ConnectorConfig> sources;
  std::vector<ConnectorConfig> sinks;
  std::vector<NamedSettings> connections;
  std::vector<NamedSettings> stores;
  std::vector<NamedSettings> peers;
  /// Where the journal is. Until `serve` is called, it is set only if data_dir names a folder.
  std::optional<Storage> storage;
  /// Where a daemon keeps the journal if the config has neither data_dir nor [cluster].
  std::optional<Storage> default_storage;
  /// Whether the file has a key that only a daemon uses.
  bool has_daemon_keys = false;
  bool is_served = false;
  /// What the code that has been edited since the last start may lose, each as `PROJECT/NAME`, and how it
  /// gets its state.
  std::vector<std::string> drops;
  RebuildPolicy rebuild = RebuildPolicy::Exact;
  std::optional<NamedSettings> cluster;
  Settings server;
  /// The host names by which clients may address the server.
  std::vector<std::string> server_hosts;

  /// The drivers that `prepare` creates from `stores`.
  StoreDrivers store_drivers;

  std::string folder() const;
  /// Turns this into a daemon's config, with a daemon's defaults.
  void serve();

  /// Throws a diagnostic if there is no such project.
  ProjectId project_named(std::string_view name, const Location& where) const;
  /// Adds the project to each of `drops` that names none, if there is only one. Otherwise it throws a
  /// diagnostic.
  void qualify_drops();
  /// Those of `drops` that are for this project, without its name.
  std::vector<std::string> drops_of(const std::string& project) const;

  /// Loads the plug-ins into the registry, and creates the store drivers. Throws a diagnostic.
  void prepare();
};

/// Throws a diagnostic for a part of a config that needs the network connectors, which this program lacks.
[[noreturn]] void fail_needs_connectors(const Location& where, std::string_view what);

/// Parses `PROJECT/STREAM`, or the URI of a stream in this runtime. Throws a diagnostic.
plan::StreamUri stream_named(std::string_view text, const Location& where);

/// Reads a TOML config file. Throws a diagnostic.
Config read_config(const std::string& path, FileSystem& files);

}  // namespace weir
