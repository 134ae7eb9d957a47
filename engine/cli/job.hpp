// Turns a command line into a config, its compiled projects, and their sources and sinks.
#pragma once

#include "cli/arguments.hpp"
#include "runtime/endpoints/endpoints.hpp"

namespace weir::cli {

/// What a command line asks for: a config file with its overrides, or a module made into a config.
struct Job {
  Config config;
  Topology topology;
};

/// Returns the folder of the standard SQL modules that ship with Weir.
std::string standard_modules();

/// Returns the file source settings of a command that takes one FILE, from FILE, --format and --option.
Settings single_file_settings(const Arguments& arguments);

/// Applies --param and --set.
void override_projects(Config& config, const Arguments& arguments);
Config config_of(const Arguments& arguments, FileSystem& files);
Job compile_job(const Arguments& arguments, FileSystem& files, Log& log);

/// Sends a module's only output to standard output, if no --out was given. Then applies each --option.
void complete_connectors(Job& job, const Arguments& arguments);

void apply_options(Config& config, const Arguments& arguments);
/// Creates the job's sources and sinks. The sources are paced if --speed is given.
Endpoints endpoints_of(const Job& job, const Arguments& arguments, FileSystem& files, Log& log);

struct Assignment {
  std::string name;
  std::string value;
};
/// Splits NAME=VALUE, or throws a diagnostic that shows `usage` as the expected form.
Assignment split_assignment(const std::string& text, std::string_view usage);

}  // namespace weir::cli
