// Times the Nexmark queries from push to callback, and checks their results.
#include <algorithm>
#include <fstream>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include "event_files.hpp"
#include "generator.hpp"
#include "measure.hpp"

namespace weir::nexmark {
namespace {

struct Options {
  std::vector<std::string> names;
  std::int64_t events = 1'000'000;
  std::uint64_t seed = 1;
  int rounds = 3;
  std::string json_file;
  std::string events_folder;
};

std::vector<Query> chosen_queries(const std::vector<std::string>& names) {
  std::vector<Query> all;
  for (const auto family :
       {projection_queries, join_queries, window_queries, statistics_queries, ranking_queries})
    std::ranges::copy(family(), std::back_inserter(all));
  std::ranges::sort(all, {}, &Query::number);
  if (names.empty()) return all;

  std::vector<Query> chosen;
  for (const std::string& name : names) {
    const auto query = std::ranges::find(all, name, &Query::name);
    if (query == all.end())
      throw Error(
          fmt::format("there is no query '{}', only {} to {}", name, all.front().name(), all.back().name()));
    chosen.push_back(*query);
  }
  return chosen;
}

void append_json(const Options& options, const Query& query, const Measurement& measurement) {
  std::ofstream file(options.json_file, std::ios::app);
  file << fmt::format(
              R"({{"workload":"nexmark-{}","events":{},"events_per_second":{:.0f},"peak_mebibytes":{:.1f},)"
              R"("rows_given":{},"standing_rows":{},"standing_checksum":{}}})",
              query.name(), options.events, measurement.events_per_second, measurement.peak_mebibytes,
              measurement.rows_given, measurement.standing.rows, measurement.standing.checksum)
       << '\n';
  if (!file.flush()) throw Error("cannot write " + options.json_file);
}

void measure_chosen(const Options& options) {
  const std::vector<Query> queries = chosen_queries(options.names);
  const Events events = generate_events(options.events, options.seed);
  fmt::print("{:<8}{:>12}{:>10}{:>10}{:>10}\n", "query", "events/s", "ns", "peak MiB", "rows");
  for (const Query& query : queries) {
    const Measurement measurement = measure(query, events, options.rounds);
    fmt::print("{:<8}{:>12.0f}{:>10.1f}{:>10.1f}{:>10}\n", query.name(), measurement.events_per_second,
               1e9 / measurement.events_per_second, measurement.peak_mebibytes, measurement.rows_given);
    std::fflush(stdout);
    if (!options.json_file.empty()) append_json(options, query, measurement);
  }
}

int run_command(int argc, char** argv) {
  Options options;
  CLI::App app("Times the Nexmark queries on one thread, and checks their results.");
  app.add_option("QUERY", options.names, "Such as q5; by default all");
  app.add_option("--events", options.events, "How many events")
      ->capture_default_str()
      ->check(CLI::Range(1'000, 1'000'000'000));
  app.add_option("--seed", options.seed, "One seed always gives the same events")->capture_default_str();
  app.add_option("--rounds", options.rounds, "Timed rounds, of which the fastest counts")
      ->capture_default_str()
      ->check(CLI::Range(1, 1'000));
  app.add_option("--json", options.json_file, "Append a line of JSON for each query")->type_name("FILE");
  app.add_option("--write", options.events_folder, "Write the events as CSV files, and run nothing")
      ->type_name("FOLDER")
      ->excludes("QUERY", "--rounds", "--json");
  CLI11_PARSE(app, argc, argv);

  if (options.events_folder.empty()) {
    measure_chosen(options);
  } else {
    write_event_files(generate_events(options.events, options.seed), options.events_folder);
  }
  return 0;
}

}  // namespace
}  // namespace weir::nexmark

int main(int argc, char** argv) {
  try {
    return weir::nexmark::run_command(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
