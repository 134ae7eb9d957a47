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
  std::vector<ProjectConfig> projects;
  std::vector<ConnectorConfig> sources;
  std::vector<ConnectorConfig> sinks;

  /// Throws a diagnostic if there is none.
  ProjectId project_named(std::string_view name, const Location& where) const;
};

/// Reads TOML. Throws a diagnostic.
Config read_config(const std::string& path, FileSystem& files);

}  // namespace weir
