// Finds the TEST blocks of SQL files and runs them, as `weir test` does.
#pragma once

#include <string>
#include <vector>

#include "base/io/file.hpp"
#include "base/log.hpp"
#include "weir/registry.hpp"

namespace weir::tools {

struct TestRequest {
  /// Files, and folders that are searched for .sql files.
  std::vector<std::string> paths;
  std::vector<std::string> module_path = {};
  Registry registry = {};
};

struct TestCounts {
  std::size_t passed = 0;
  std::size_t failed = 0;
  /// Tests and files that could not be run. The log says why.
  std::size_t broken = 0;
};

/// Writes the report of each test that fails to `reports`.
TestCounts run_tests(const TestRequest& request, FileWriter& reports, FileSystem& files, Log& log);

}  // namespace weir::tools
