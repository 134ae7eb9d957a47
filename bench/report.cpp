#include "report.hpp"

#include <cmath>
#include <cstdio>
#include <fstream>

#include <fmt/core.h>

#include "weir/error.hpp"

namespace weir::bench {
namespace {

std::ofstream& json_file() {
  static std::ofstream file;
  return file;
}

}  // namespace

void write_json_to(const std::string& path) {
  json_file().open(path, std::ios::app);
  if (!json_file()) throw Error("cannot write " + path);
}

void record(std::string_view workload, const Figures& figures) {
  std::fflush(stdout);
  if (!json_file().is_open()) return;
  json_file() << fmt::format(R"({{"workload":"{}")", workload);
  for (const auto& [name, value] : figures)
    json_file() << fmt::format(R"(,"{}":{})", name,
                               std::isfinite(value) ? fmt::format("{:.6g}", value) : "null");
  json_file() << "}\n" << std::flush;
}

void print_line(std::string_view name, std::string_view unit, double measured, std::string_view baseline_name,
                double baseline, double ratio) {
  static bool has_heading = false;
  if (!std::exchange(has_heading, true))
    fmt::print("\n{:<48}{:>10}{:>8}  {:<24}{:>8}\n", "workload", "Weir", "", "baseline", "ratio");
  fmt::print("{:<48}{:>10.1f} {:<7}  {:<14}{:>10.1f}{:>8.2f}\n", name, measured, unit, baseline_name,
             baseline, ratio);
  record(name,
         {{std::string(unit), measured}, {fmt::format("baseline_{}", unit), baseline}, {"ratio", ratio}});
}

}  // namespace weir::bench
