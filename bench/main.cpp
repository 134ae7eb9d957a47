// Runs the benchmarks of the embedded engine: those named, or else all.
// usage: weir_bench [--json FILE] [WORKLOAD]...
#include <functional>

#include <fmt/format.h>

#include "features.hpp"
#include "frames.hpp"
#include "queries.hpp"
#include "tables.hpp"
#include "threads.hpp"
#include "timing.hpp"

namespace weir::bench {
namespace {

using Names = std::vector<std::string_view>;
using Measurement = std::pair<std::string_view, void (*)(const Market&)>;

void measure_variant(const Market::Shape& shape, std::string_view variant) {
  Names everyday = query_names();
  std::erase(everyday, "rallies");
  measure_queries(everyday, Market(kSessionTrades, shape), variant);
}

constexpr auto kMeasurements = std::to_array<Measurement>({
    {"many-keys",
     [](const Market&) { measure_variant({.symbols = 1'000'000, .is_skewed = false}, ", many keys"); }},
    {"long-keys", [](const Market&) { measure_variant({.least_length = 40}, ", long keys"); }},
    {"hop", [](const Market&) { measure_hop(); }},
    {"two-cores", [](const Market&) { measure_two_cores(); }},
    {"nested", measure_nesting},
    {"compile", measure_compiling},
    {"decimal", [](const Market& market) { measure_decimals(market, false); }},
    {"turnover", [](const Market& market) { measure_decimals(market, true); }},
    {"capture", measure_capture},
    {"frames", measure_frames},
    {"table", [](const Market&) { measure_table(1'000); }},
    {"large-table", [](const Market&) { measure_table(10'000'000); }},
    {"table-memory", [](const Market&) { measure_table_memory(10'000'000); }},
});

void measure_chosen(const Names& chosen) {
  Names known = query_names();
  for (const auto& [name, measurement] : kMeasurements) known.push_back(name);
  for (const std::string_view name : chosen) {
    if (std::ranges::count(known, name) == 0)
      throw Error(fmt::format("there is no workload '{}', only {}", name, fmt::join(known, " ")));
  }
  const auto is_chosen = [&](std::string_view name) {
    return chosen.empty() || std::ranges::count(chosen, name) != 0;
  };
  const Market market(kSessionTrades, {});
  Names queries = query_names();
  std::erase_if(queries, std::not_fn(is_chosen));
  if (!queries.empty()) measure_queries(queries, market, "");
  for (const auto& [name, measurement] : kMeasurements) {
    if (is_chosen(name)) measurement(market);
  }
}

}  // namespace
}  // namespace weir::bench

int main(int argc, char** argv) {
  try {
    const bool writes_json = argc > 2 && argv[1] == std::string_view("--json");
    if (writes_json) weir::bench::write_json_to(argv[2]);
    weir::bench::measure_chosen({argv + (writes_json ? 3 : 1), argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
