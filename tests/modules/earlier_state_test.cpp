// The state that release 0.3.0 saved for a standard module is restored into that module as it is now,
// as is that of a statement that then gave running results.
#include "api/ticks.hpp"
#include "support/driver.hpp"
#include "support/folders.hpp"

namespace weir::testing {
namespace {

constexpr std::int64_t kYearInSeconds = std::int64_t{365} * 24 * 60 * 60;

// A tick is a price, and also a quote around that price, or if it is negative a fill.
Project with_module(const std::string& load, const ProjectOptions& options = {}) {
  return with_ticks(R"(
    CREATE STREAM Prices AS SELECT time, 'ACME' AS symbol, n::double AS price, n AS size FROM Ticks;
    CREATE STREAM Quotes AS SELECT time, symbol, price - 1 AS bid, price + 1 AS ask FROM Prices WHERE price > 0;
    CREATE STREAM Fills AS SELECT time, symbol, 'buy' AS side, -price AS price, size FROM Prices WHERE price < 0;)" +
                        load,
                    options);
}

ProjectOptions modules_of_release_030() {
  ProjectOptions options;
  options.module_path = {(source_folder() / "tests/modules/release_030").string()};
  return options;
}

std::string saved_after(Project project, const std::vector<Tick>& ticks) {
  for (const Tick& tick : ticks) project.input<Tick>("Ticks").push(tick);
  return project.save();
}

std::string result_after(Project project, const std::string& state, const Tick& tick) {
  project.restore(state);
  const NumberRecorder results(project, "Out");
  project.input<Tick>("Ticks").push(tick);
  return results.text();
}

std::string macd_with(const std::string& parameters) {
  return "LOAD MODULE 'macd' AS m INPUT Prices = Prices PARAMETERS " + parameters +
         "; CREATE OUTPUT STREAM Out AS SELECT histogram::long AS n FROM m.Macd;";
}

// Returns what the query gives from the third row on, if release 0.3.0 has run the first two.
std::string results_after_upgrade(const std::string& query) {
  const std::string sql = "CREATE OUTPUT STREAM Out AS " + query + ";";
  Driver earlier(
      compile({.files = {{"main.sql", "CREATE INPUT STREAM Ticks (time timestamp, n long) TIME time;" + sql}},
               .is_of_release_0_3 = true}),
      Mode::Native);
  CHECK(earlier.push("Ticks", {5 * kSecond, std::int64_t{1}}).size() == 1);
  CHECK(earlier.push("Ticks", {11 * kSecond, std::int64_t{2}}).size() == 1);
  Project project = with_ticks(sql);
  project.restore(earlier.executor().save());
  const NumberRecorder results(project, "Out");
  project.input<Tick>("Ticks").push({at(12), 4});
  project.input<Tick>("Ticks").push({at(12), 8});
  project.finish();
  return results.text();
}

TEST_CASE("a bucket goes on from the running group that release 0.3.0 saved, and repeats no earlier one") {
  CHECK(results_after_upgrade(
            "SELECT sum(n) AS n FROM Ticks GROUP BY time_bucket(10 SECONDS, time) EXPIRE AFTER 1 DAY") ==
        "14");
}

TEST_CASE("the frames beside a cross-section keep the state that release 0.3.0 saved") {
  CHECK(results_after_upgrade(
            "SELECT 100 * sum(n) OVER (PARTITION BY time) + sum(n) OVER () AS n FROM Ticks") == "1207 1215");
}

TEST_CASE("macd goes on from the state of release 0.3.0, and no longer forgets it") {
  const std::string load = macd_with("fast = 3, slow = 7, signal = 3");
  const std::string state =
      saved_after(with_module(load, modules_of_release_030()), {{at(0), 8}, {at(1), 16}});
  CHECK(result_after(with_module(load), state, {at(kYearInSeconds), 2}) == "-1");
  for (const char* changed :
       {"fast = 2, slow = 7, signal = 3", "fast = 3, slow = 7, signal = 3, start = 'mean'",
        "fast = 3, slow = 7, signal = 3, expiry = 1 DAY"})
    CHECK_CONTAINS(error_of([&] { with_module(macd_with(changed)).restore(state); }), "m/Macd has changed");
}

TEST_CASE("spreads keeps the quotes that release 0.3.0 saved") {
  const std::string load =
      "LOAD MODULE 'spreads' AS m INPUT Fills = Fills, Quotes = Quotes;"
      "CREATE OUTPUT STREAM Out AS SELECT mid::long AS n FROM m.Spreads;";
  const std::string state =
      saved_after(with_module(load, modules_of_release_030()), {{at(0), 40}, {at(1), 50}});
  CHECK(result_after(with_module(load), state, {at(2), -51}) == "50");
}

TEST_CASE("an open bar that was saved under the former default expiry is completed") {
  const auto bars_with = [](const std::string& parameters) {
    return with_module("LOAD MODULE 'tick_bars' AS m INPUT Trades = Prices PARAMETERS trades = 2" +
                       parameters + "; CREATE OUTPUT STREAM Out AS SELECT volume AS n FROM m.Bars;");
  };
  const std::string state = saved_after(bars_with(", expiry = 90 DAYS"), {{at(0), 3}});
  CHECK(result_after(bars_with(""), state, {at(kYearInSeconds), 4}) == "7");
}

}  // namespace
}  // namespace weir::testing
