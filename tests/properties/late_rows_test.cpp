// Windows by time over rows that are out of order, against a model that lists each window's rows.
#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "properties/random.hpp"
#include "support/messages.hpp"
#include "support/value_lines.hpp"

namespace weir::testing {
namespace {

struct Arrival {
  Nanos time;
  /// The clock once the row has arrived.
  Nanos clock;
  std::int64_t key;
  std::int64_t id;
  std::optional<std::int64_t> n;
};

struct ModelWindow {
  std::int64_t key;
  Nanos start;
  Nanos end;
  std::vector<Arrival> rows = {};
};

struct Placements {
  std::vector<ModelWindow> windows;
  /// The ids of the rows that ERRORS reports.
  std::vector<std::int64_t> reported;
};

std::vector<Arrival> disordered_rows(Random& random, std::int64_t count, std::int64_t rows_per_time) {
  std::vector<Arrival> rows;
  Nanos clock = -30;
  for (std::int64_t id = 0; id < count; ++id) {
    const bool is_late = id != 0 && random.one_in(3);
    if (!is_late && random.one_in(rows_per_time)) clock += random.one_in(20) ? 25 : random.below(4);
    const Nanos time = clock - (is_late ? random.below(random.one_in(4) ? 40 : 8) : 0);
    const std::int64_t key = random.below(4);
    rows.push_back({time, clock, key, id, random.one_in(5) ? std::nullopt : std::optional(random.below(9))});
  }
  return rows;
}

Placements hops_of(const std::vector<Arrival>& rows, Nanos size, Nanos step) {
  Placements placed;
  std::map<std::pair<std::int64_t, Nanos>, std::vector<Arrival>> windows;
  for (const Arrival& row : rows) {
    bool is_left_out = false;
    for (Nanos start = row.time - floor_remainder(row.time, step); start + size > row.time; start -= step) {
      is_left_out |= start + size <= row.clock;
      if (start + size > row.clock) windows[{row.key, start}].push_back(row);
    }
    if (is_left_out) placed.reported.push_back(row.id);
  }
  for (const auto& [at, own] : windows)
    placed.windows.push_back({at.first, at.second, at.second + size, own});
  return placed;
}

Placements sessions_of(const std::vector<Arrival>& rows, Nanos gap) {
  Placements placed;
  for (const Arrival& row : rows) {
    ModelWindow* open = nullptr;
    bool is_left_out = false;
    for (ModelWindow& session : placed.windows) {
      if (session.key != row.key) continue;
      if (session.end > row.clock) open = &session;
      is_left_out |= session.end <= row.clock && row.time < session.end;
    }
    if (is_left_out || row.time + gap <= (open != nullptr ? open->rows.front() : row).clock) {
      placed.reported.push_back(row.id);
      continue;
    }
    if (open == nullptr) open = &placed.windows.emplace_back(ModelWindow{row.key, row.time, row.time + gap});
    open->start = std::min(open->start, row.time);
    open->end = std::max(open->end, row.time + gap);
    open->rows.push_back(row);
  }
  return placed;
}

constexpr std::string_view kLateQuery = R"(
  CREATE INPUT STREAM T (time timestamp, k long, id long, n long) TIME time;
  CREATE OUTPUT STREAM O AS
    SELECT k, window_start, window_end, count(*), first(id), last(id), first(n), last(n), sum(n), min(n), max(n),
           first(id) FILTER (WHERE n > 4), last(id) FILTER (WHERE n > 4), arg_max(id, n),
           CAST(max(CAST(n AS string)) AS long), CAST(round(var_pop(n) * count(n) * count(n)) AS long),
           CAST(round(covar_pop(n, n) * count(n) * count(n)) AS long), string_agg(id ORDER BY time), stddev(n / 7)
    FROM T GROUP BY k, )";

// The columns of kLateQuery, but for the last, whose rounding the model does not know.
std::vector<Value> results_of(ModelWindow window) {
  std::vector<Arrival>& rows = window.rows;
  std::ranges::stable_sort(rows, {}, &Arrival::time);
  const auto value_of = [](std::optional<std::int64_t> n) { return n ? Value(*n) : Value(); };
  std::vector<Arrival> counted_rows;
  std::vector<std::int64_t> large;
  std::string ids;
  std::int64_t sum = 0;
  std::int64_t squares = 0;
  for (const Arrival& row : rows) {
    ids += (ids.empty() ? "" : ",") + std::to_string(row.id);
    if (!row.n) continue;
    counted_rows.push_back(row);
    if (*row.n > 4) large.push_back(row.id);
    sum += *row.n;
    squares += *row.n * *row.n;
  }
  std::vector<Value> results{window.key,
                             window.start,
                             window.end,
                             std::ssize(rows),
                             rows.front().id,
                             rows.back().id,
                             value_of(rows.front().n),
                             value_of(rows.back().n)};
  if (counted_rows.empty()) {
    results.resize(results.size() + 9);
  } else {
    const Arrival& most = *std::ranges::max_element(counted_rows, {}, &Arrival::n);
    const std::int64_t spread = (squares * std::ssize(counted_rows)) - (sum * sum);
    results.insert(results.end(),
                   {sum, *std::ranges::min(counted_rows, {}, &Arrival::n).n, *most.n,
                    large.empty() ? Value() : Value(large.front()),
                    large.empty() ? Value() : Value(large.back()), most.id, *most.n, spread, spread});
  }
  results.emplace_back(ids);
  return results;
}

struct LateRun {
  Outputs windows;
  std::vector<std::int64_t> reported;
};

LateRun run_late_rows(const std::shared_ptr<const plan::Plan>& plan, Mode mode,
                      const std::vector<Arrival>& rows) {
  Driver driver(plan, mode);
  LateRun run;
  for (const Arrival& row : rows) {
    for (const OutputRow& output :
         driver.push("T", {row.time, row.key, row.id, row.n ? Value(*row.n) : Value()}, true))
      output.stream == "O" ? run.windows.push_back(output) : run.reported.push_back(row.id);
  }
  std::ranges::copy(driver.finish(), std::back_inserter(run.windows));
  return run;
}

void check_against_model(LateRun run, const Placements& model) {
  REQUIRE_FALSE(model.reported.empty());
  CHECK(run.reported == model.reported);
  REQUIRE_FALSE(run.windows.empty());
  Schema schema = run.windows.front().schema;
  schema.pop_back();
  Lines actual;
  for (OutputRow& window : run.windows) {
    window.values.pop_back();
    actual.push_back(line_of(window.values, schema));
  }
  Lines expected;
  for (const ModelWindow& window : model.windows) expected.push_back(line_of(results_of(window), schema));
  std::ranges::sort(actual);
  std::ranges::sort(expected);
  REQUIRE(actual.size() == expected.size());
  for (std::size_t i = 0; i < expected.size(); ++i) REQUIRE(actual[i] == expected[i]);
}

void check_late_rows(const std::string& window,
                     const std::function<Placements(const std::vector<Arrival>&)>& model) {
  const auto plan = compile(std::string(kLateQuery) + window + ";");
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    INFO(window, ", seed ", seed);
    Random random(seed);
    // The first seed has enough rows in a window to fill several pages of a HOP's queue.
    const std::vector<Arrival> rows =
        seed == 0 ? disordered_rows(random, 3000, 30) : disordered_rows(random, 120, 1);
    const LateRun run = run_late_rows(plan, Mode::Native, rows);
    check_against_model(run, model(rows));
    const LateRun other = run_late_rows(plan, kModes[1 + (seed % (kModes.size() - 1))], rows);
    CHECK(lines_of(other.windows) == lines_of(run.windows));
    CHECK(other.reported == run.reported);
  }
}

TEST_CASE("a late row counts in exactly those of its tumbling or hopping windows that are open") {
  check_late_rows("TUMBLE(10 NANOSECONDS)", [](const auto& rows) { return hops_of(rows, 10, 10); });
  for (const auto& [size, step] : {std::pair<Nanos, Nanos>{12, 4}, {30, 7}, {5, 8}}) {
    check_late_rows(fmt::format("HOP({} NANOSECONDS, {} NANOSECONDS)", size, step),
                    [size = size, step = step](const auto& rows) { return hops_of(rows, size, step); });
  }
}

TEST_CASE("a late row counts in its session only while that is open") {
  for (const Nanos gap : {3, 12})
    check_late_rows(fmt::format("SESSION({} NANOSECONDS)", gap),
                    [gap](const auto& rows) { return sessions_of(rows, gap); });
}

}  // namespace
}  // namespace weir::testing
