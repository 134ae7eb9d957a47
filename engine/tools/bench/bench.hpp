// Measures each project of a config by itself, on its own sources' rows, as `weir bench` does.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/endpoints/endpoints.hpp"
#include "tools/bench/project_costs.hpp"

namespace weir::tools {

struct BenchOptions {
  /// The maximum number of rows to read from each source.
  std::size_t max_rows;
  /// The rows a second at which latency is measured. If empty, it is half the measured rate, up to a cap.
  std::optional<double> rate;
};

struct BenchResult {
  std::string project;
  std::size_t rows_in;
  ProjectCosts costs;
};

/// Returns the results with publishers before their subscribers. A project that gets no rows is left out,
/// with a warning. No sink is opened. Throws a diagnostic if there is no source, or if a source has no end.
std::vector<BenchResult> bench_projects(const Topology& topology, Endpoints endpoints,
                                        const BenchOptions& options, Log& log);

}  // namespace weir::tools
