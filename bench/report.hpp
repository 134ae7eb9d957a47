// Prints the results of the benchmarks, and writes them as JSON Lines.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace weir::bench {

using Figures = std::vector<std::pair<std::string, double>>;

/// Makes each later measurement append a line to the file at `path`.
void write_json_to(const std::string& path);
void record(std::string_view workload, const Figures& figures);

/// Prints a line of the table of comparisons, and also records it as JSON.
void print_line(std::string_view name, std::string_view unit, double measured, std::string_view baseline_name,
                double baseline, double ratio);

}  // namespace weir::bench
