// Runs the benchmarks of the embedded engine: those named, or else all. The name `programs` stands for
// all the whole programs, and `compile`.
// usage: weir_bench [--json FILE] [--lobster FILE] [WORKLOAD]...
#include <functional>

#include <fmt/format.h>

#include "book.hpp"
#include "features.hpp"
#include "frames.hpp"
#include "programs.hpp"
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

/// Removes an option and its value from the arguments, and returns the value.
std::optional<std::string> take_option(Names& arguments, std::string_view option) {
  const auto found = std::ranges::find(arguments, option);
  if (found == arguments.end()) return std::nullopt;
  if (found + 1 == arguments.end()) throw Error(fmt::format("{} needs a file", option));
  std::string value(found[1]);
  arguments.erase(found, found + 2);
  return value;
}

void measure_chosen(Names chosen) {
  if (const auto json = take_option(chosen, "--json")) write_json_to(*json);
  const auto lobster = take_option(chosen, "--lobster");
  Names programs = program_names();
  if (std::erase(chosen, "programs") != 0) {
    chosen.insert(chosen.end(), programs.begin(), programs.end());
    chosen.emplace_back("compile");
  }
  Names known = query_names();
  known.insert(known.end(), {"book", "programs"});
  known.insert(known.end(), programs.begin(), programs.end());
  for (const auto& [name, measurement] : kMeasurements) known.push_back(name);
  for (const std::string_view name : chosen) {
    if (std::ranges::count(known, name) == 0)
      throw Error(fmt::format("there is no workload '{}', only {}", name, fmt::join(known, " ")));
  }
  const auto is_chosen = [&](std::string_view name) {
    return chosen.empty() || std::ranges::count(chosen, name) != 0;
  };
  std::erase_if(programs, std::not_fn(is_chosen));
  if (!programs.empty()) measure_programs(programs);
  if (is_chosen("book")) measure_book(lobster ? lobster_feed(*lobster) : generated_book_feed());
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
    weir::bench::measure_chosen({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
