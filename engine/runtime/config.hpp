// What a runtime is to run, as a config file or the command line says it. Nothing here is checked yet.
#pragma once

#include "plan/planner.hpp"
#include "runtime/settings.hpp"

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
};

/// A source or a sink.
struct ConnectorConfig {
  std::string project;
  std::string stream;
  Location where = {};
  Settings settings = {};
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

  /// Throws a diagnostic if there is none.
  ProjectId project_named(std::string_view name, const Location& where) const;
  /// Into the registry. Throws a diagnostic.
  void load_plugins();
};

/// Takes `PROJECT/STREAM` or a URI. Throws a diagnostic.
plan::StreamUri stream_named(std::string_view text, const Location& where);

/// Reads TOML. Throws a diagnostic.
Config read_config(const std::string& path, FileSystem& files);

}  // namespace weir
