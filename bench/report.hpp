// What the workloads print, and the same as JSON.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace weir::bench {

using Figures = std::vector<std::pair<std::string, double>>;

/// From now on each measure adds a line to that file.
void write_json_to(const std::string& path);
void record(std::string_view workload, const Figures& figures);

/// A line of the table of comparisons, which is also recorded.
void print_line(std::string_view name, std::string_view unit, double measured, std::string_view baseline_name,
                double baseline, double ratio);

}  // namespace weir::bench
