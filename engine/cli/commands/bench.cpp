// `weir bench`, which prints each project's throughput, latency and memory, and its costliest statements.
#include "tools/bench/bench.hpp"

#include <cmath>

#include <boost/json.hpp>
#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/job.hpp"
#include "formats/utf8.hpp"

namespace weir::cli {
namespace {

namespace json = boost::json;

constexpr std::size_t kMaxStatementsShown = 10;

std::string report_of(const std::string& project, std::size_t rows, const tools::ProjectCosts& costs) {
  const auto whole = [](auto number) { return with_thousands(static_cast<std::uint64_t>(number)); };
  std::string text = fmt::format(
      "{}: {} in, {} out{}\n  rate     {} rows a second, {:.1f} ns a row\n"
      "  latency  p50 {} ns, p99 {} ns, p99.9 {} ns, at {} rows a second\n  state    {:.1f} MiB at its "
      "peak\n",
      project, counted(rows, "row"), with_thousands(costs.rows_out),
      costs.bad_rows == 0 ? "" : fmt::format(", {} rejected or failed", with_thousands(costs.bad_rows)),
      whole(costs.rows_per_second), 1e9 / costs.rows_per_second, whole(costs.latencies[0]),
      whole(costs.latencies[1]), whole(costs.latencies[2]), whole(costs.paced_rate),
      static_cast<double>(costs.peak_state_bytes) / (1U << 20U));
  for (const auto& [target, place, share] :
       std::span(costs.statements).first(std::min(costs.statements.size(), kMaxStatementsShown))) {
    text += fmt::format("  {:5.1f}%   {}{}\n", 100 * share,
                        target.empty() ? "taking rows in and passing them on" : printable(target),
                        place.empty() ? "" : " (" + printable(place) + ")");
  }
  return text;
}

json::object costs_as_json(const std::string& project, std::size_t rows, const tools::ProjectCosts& costs) {
  json::array statements;
  for (const auto& [target, place, share] : costs.statements)
    statements.push_back(json::object{{"target", target}, {"statement", as_utf8(place)}, {"share", share}});
  return {{"project", as_utf8(project)},
          {"rows_in", rows},
          {"rows_out", costs.rows_out},
          {"bad_rows", costs.bad_rows},
          {"rows_per_second", costs.rows_per_second},
          {"paced_rows_per_second", costs.paced_rate},
          {"p50_ns", costs.latencies[0]},
          {"p99_ns", costs.latencies[1]},
          {"p999_ns", costs.latencies[2]},
          {"peak_state_bytes", costs.peak_state_bytes},
          {"statements", std::move(statements)}};
}

}  // namespace

ExitStatus bench(const Arguments& arguments, FileSystem& files, Log& log) {
  if (arguments.rate && !(*arguments.rate >= 1 && std::isfinite(*arguments.rate)))
    fail_at({}, "--rate must be a number from 1 up");
  Job job = compile_job(arguments, files, log);
  apply_options(job.config, arguments);
  json::array all;
  std::string text;
  for (const auto& [name, rows, costs] :
       tools::bench_projects(job.topology, make_endpoints(job.config, job.topology, files, log),
                             {.max_rows = arguments.max_rows, .rate = arguments.rate}, log)) {
    all.push_back(costs_as_json(name, rows, costs));
    text += report_of(name, rows, costs);
  }
  print(files, arguments.json ? json::serialize(all) + "\n" : text);
  return ExitStatus::Done;
}

}  // namespace weir::cli
