#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/text.hpp"

namespace weir::cli {

/// The command line. Each list holds NAME=VALUE texts.
struct Arguments {
  std::string file;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> parameters;
  std::vector<std::string> options;
  std::vector<std::string> settings;
  /// These are paths.
  std::vector<std::string> plugins;
  /// The files and folders that `test` runs.
  std::vector<std::string> paths;
  std::vector<std::string> module_path;
  /// What `describe` or `functions` is asked for.
  std::string name;
  bool dot = false;
  bool origins = false;
  std::optional<double> speed;
  /// The tables and columns that new code may lose.
  std::vector<std::string> drops;
  bool accept_loss = false;
  // For a bench.
  std::size_t most_rows = 3'000'000;
  std::optional<double> rate;
  // For a replay.
  std::vector<std::string> modules;
  std::string diff;
  bool finish = false;

  // For the clients of a daemon.
  std::string uri;
  std::string token;
  std::string ca_file;
  std::optional<std::string> idempotency_key;
  bool tls_elsewhere = false;
  std::string sql;
  std::vector<std::string> bindings;
  /// Empty for the command's usual one.
  std::string format;
  /// 0 is none.
  std::uint64_t limit = 0;
  std::optional<std::uint64_t> after;
  bool json = false;
  bool dry_run = false;

  bool names_a_config() const { return lower_case(file).ends_with(".toml"); }
};

}  // namespace weir::cli
