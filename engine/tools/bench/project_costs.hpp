// Measures a project's throughput, latency and memory, running alone on one thread.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "tools/bench/bench_input.hpp"

namespace weir::tools {

/// The constructor takes all the measurements.
struct ProjectCosts {
  struct Statement {
    std::string target;
    /// Where the statement is, as `file:line`.
    std::string place;
    /// The statement's fraction of the running time, from 0 to 1.
    double share;
  };

  /// `read` lists the streams whose rows are consumed, as a sink would. Throws an Error if two rounds emit
  /// different numbers of rows.
  ProjectCosts(const BenchInput& bench_input, const CompiledProject& project,
               const std::vector<plan::StreamId>& read, std::optional<double> pace);

  std::uint64_t rows_out = 0;
  std::uint64_t bad_rows = 0;
  double rows_per_second = 0;
  /// The rows a second at which latency was measured.
  double paced_rate = 0;
  /// The latencies at p50, p99 and p99.9.
  std::array<Nanos, 3> latencies{};
  std::size_t peak_state_bytes = 0;
  /// The statements, costliest first. An entry with no target stands for the work between statements.
  std::vector<Statement> statements;
};

}  // namespace weir::tools
