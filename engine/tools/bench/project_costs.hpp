#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "tools/bench/bench_input.hpp"

namespace weir::tools {

/// What a project costs by itself, on one thread.
struct ProjectCosts {
  struct Statement {
    std::string target;
    /// `file:line`
    std::string place;
    double share;
  };

  /// `read` are the streams whose rows are to be taken, as by a sink. Throws an Error if two rounds disagree.
  ProjectCosts(const BenchInput& bench_input, const CompiledProject& project,
               const std::vector<plan::StreamId>& read, std::optional<double> pace);

  std::uint64_t rows_out = 0;
  std::uint64_t bad_rows = 0;
  double rows_per_second = 0;
  /// The rows a second at which latency was measured.
  double paced_rate = 0;
  /// p50, p99 and p99.9.
  std::array<Nanos, 3> latencies{};
  std::size_t peak_state_bytes = 0;
  /// From the dearest on. One with no target stands for the work between statements.
  std::vector<Statement> statements;
};

}  // namespace weir::tools
