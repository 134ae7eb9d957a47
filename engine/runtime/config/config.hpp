// What a runtime is to run, as a config file or the command line says it. Nothing here is checked yet.
#pragma once

#include "journal/options.hpp"
#include "journal/project_code.hpp"
#include "plan/planner.hpp"
#include "runtime/connector.hpp"

namespace weir {

/// A project's place in its config.
using ProjectId = std::size_t;

struct ProjectConfig {
  ast::Name name;
  /// A path from the working folder.
  ast::Name module;
  std::vector<plan::NamedText> parameters = {};
  std::vector<plan::NamedText> bindings = {};
  Settings settings = {};
  /// The module's text, if it has no file.
  std::optional<std::string> text = {};
  /// If set, the project's files are those that a journal has.
  std::shared_ptr<const journal::ProjectCode> recorded = {};
  /// Set unless the code is the config's own.
  std::optional<journal::ProjectCode::Origin> origin = {};
};

/// A source or a sink.
struct ConnectorConfig {
  std::string project;
  std::string stream;
  Location where = {};
  Settings settings = {};
};

/// A store, the cluster, or another daemon by its `host:port`.
struct NamedSettings {
  ast::Name name;
  Settings settings;
};

/// `data_dir`, and the keys that go with it.
struct Storage {
  /// From the working folder.
  std::string folder;
  Location where = {};
  journal::Options options = {};
};

struct Config {
  /// The file that it was read from, if any. Connectors' paths start from its folder.
  std::string file;
  std::vector<std::string> module_path;
  /// Paths from the working folder.
  std::vector<ast::Name> plugins;
  Registry registry;
  std::vector<ProjectConfig> projects;
  std::vector<ConnectorConfig> sources;
  std::vector<ConnectorConfig> sinks;
  std::vector<NamedSettings> stores;
  std::vector<NamedSettings> peers;
  /// Where the journal is. Until `serve` is called, it is set only if data_dir names a folder.
  std::optional<Storage> storage;
  /// Where a daemon keeps the journal if the config has neither data_dir nor [cluster].
  std::optional<Storage> default_storage;
  /// Whether the file has a key that only a daemon uses.
  bool has_daemon_keys = false;
  bool is_served = false;
  std::optional<NamedSettings> cluster;
  Settings server;
  /// The names by which the server may be called.
  std::vector<std::string> server_hosts;

  /// What `prepare` makes of `stores`.
  StoreDrivers store_drivers;

  std::string folder() const;
  /// Makes it a daemon's config, with a daemon's defaults.
  void serve();
  const ConnectorKinds& connector_kinds() const { return *detail::Extensions::of(registry).connectors; }

  /// Throws a diagnostic if there is none.
  ProjectId project_named(std::string_view name, const Location& where) const;
  /// Loads the plug-ins into the registry, gives that these connectors unless it has some, and makes the
  /// store drivers. Throws a diagnostic.
  void prepare(const ConnectorKinds& usual);
};

/// Refuses a part of a config that the connectors at hand cannot do.
[[noreturn]] void fail_needs_connectors(const Location& where, std::string_view what);

/// Takes `PROJECT/STREAM` or a URI of this runtime. Throws a diagnostic.
plan::StreamUri stream_named(std::string_view text, const Location& where);

/// Reads TOML. Throws a diagnostic.
Config read_config(const std::string& path, FileSystem& files);

}  // namespace weir
