// The parsed command line, with the arguments and flags of all commands.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "weir/options.hpp"

namespace weir::cli {

/// `inputs`, `outputs`, `parameters`, `options`, `settings`, `modules` and `bindings` hold NAME=VALUE texts.
struct Arguments {
  std::string file;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> parameters;
  std::vector<std::string> options;
  std::vector<std::string> settings;
  /// The paths of shared libraries to load.
  std::vector<std::string> plugins;
  /// The files and folders that `test` runs.
  std::vector<std::string> paths;
  std::vector<std::string> module_path;
  /// The name that `describe` or `functions` looks up.
  std::string name;
  bool dot = false;
  bool origins = false;
  std::optional<double> speed;
  /// The tables and columns that new code may lose.
  std::vector<std::string> drops;
  bool accept_loss = false;
  RebuildPolicy rebuild = RebuildPolicy::Exact;
  // Flags of `weir bench`.
  std::size_t max_rows = 3'000'000;
  std::optional<double> rate;
  // Flags of `weir replay`.
  std::vector<std::string> modules;
  std::string diff;
  bool finish = false;

  // Arguments of the commands that talk to a daemon.
  std::string uri;
  std::string token;
  std::string ca_file;
  std::optional<std::string> idempotency_key;
  bool tls_elsewhere = false;
  std::string sql;
  std::vector<std::string> bindings;
  /// "csv" or "jsonl", or empty for the command's default format.
  std::string format;
  /// The maximum number of rows to print, or 0 for no limit.
  std::uint64_t limit = 0;
  std::optional<std::uint64_t> after;
  bool json = false;
  bool dry_run = false;

  bool names_a_config() const { return lower_case(file).ends_with(".toml"); }
};

}  // namespace weir::cli
