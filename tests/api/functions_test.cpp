// C++ functions in SQL.
#include <numeric>

#include "api/ticks.hpp"

namespace weir::testing {
namespace {

struct Quote {
  double bid;
  std::optional<std::string> venue;
};
WEIR_FIELDS(Quote, bid, venue)

std::int64_t halved(std::int64_t n) {
  if (n % 2 != 0) throw std::domain_error(std::to_string(n) + " is odd");
  return n / 2;
}

Registry functions() {
  Registry registry;
  registry.add_function("Halved", halved);
  registry.add_function("kind", [](double) { return std::string_view("double"); });
  registry.add_function("kind", [](std::int64_t) { return std::string_view("long"); });
  registry.add_function("kind", [](Decimal<6, 2> price) { return price.to_string(); });
  registry.add_function("answer", [] { return 42; });
  registry.add_function("flipped",
                        [](std::optional<bool> flag) { return flag ? std::nullopt : std::optional(true); });
  registry.add_function(
      "padded", [](const std::string& text, std::int32_t size) { return text + std::string(size, '.'); });
  registry.add_function(
      "total", [](const std::vector<double>& list) { return std::reduce(list.begin(), list.end()); });
  registry.add_function("quotes",
                        [](const Quote& quote) { return std::vector{quote, Quote{quote.bid + 1, {}}}; });
  registry.add_function("later", [](Timestamp time, Interval span) { return time + span; });
  registry.add_function("max", [](std::int64_t n) { return -n; });
  registry.add_function("abs", [](std::int64_t) { return 0; });
  return registry;
}

/// Returns the value of `expression` for a tick with n = 6, or else the error message. `before` is extra SQL.
std::string value_of(const std::string& expression, const std::string& before = "") {
  std::string text;
  const std::string error = error_of([&] {
    Project project =
        with_ticks(before + "CREATE OUTPUT STREAM O AS SELECT " + expression + " AS v FROM Ticks;",
                   {.registry = functions()});
    const auto value =
        project.subscribe("O", [&](const Row& row) { text = row.is_null(0) ? "NULL" : row.text(0); });
    const auto failure =
        project.subscribe("ERRORS", [&](const Row& row) { text = row.text("errorMessage"); });
    project.input<Tick>("Ticks").push({at(1), 6});
  });
  return text.empty() ? error : text;
}

TEST_CASE("a C++ function takes and returns every kind of type, and its name ignores letter case") {
  CHECK(value_of("HALVED(n) + answer()") == "45");
  CHECK(value_of("[padded('a', 20), padded('b', 1)]") == R"(["a....................","b."])");
  CHECK(value_of("total([1, n])") == "7");
  CHECK(value_of("quotes({venue: 'X', bid: n})") == R"([{"bid":6,"venue":"X"},{"bid":7,"venue":null}])");
  CHECK(value_of("later(time, 1 MINUTE)") == "1970-01-01T00:01:01Z");
}

TEST_CASE("a NULL argument gives NULL without calling the function, unless the parameter is optional") {
  CHECK(value_of("halved(NULLIF(n + 1, 7))") == "NULL");
  CHECK(value_of("flipped(NULL)") == "true");
  CHECK(value_of("flipped(n > 0)") == "NULL");
  CHECK_CONTAINS(value_of("total([n, NULL])"), "total: an argument has a NULL inside it");
}

TEST_CASE("an exact overload is preferred, and otherwise the first that the arguments widen to") {
  CHECK(value_of("kind(n)") == "long");
  CHECK(value_of("kind(1)") == "double");
  CHECK(value_of("kind(CAST(n AS decimal(6,2)))") == "6.00");
  CHECK_CONTAINS(value_of("kind('a')"), "'kind' does not take (string)");
  CHECK_CONTAINS(value_of("kind()"), "it takes (double), (long), (decimal(6,2))");
  CHECK_CONTAINS(value_of("halve(n)"), "did you mean 'halved'?");
}

TEST_CASE("what a function throws is a row error, or in a constant a compile error") {
  CHECK(value_of("halved(halved(n))") == "halved: 3 is odd");
  CHECK(value_of("CASE WHEN n < 0 THEN halved(1) ELSE $p END", "CREATE PARAMETER p long = halved(8);") ==
        "4");
  CHECK_CONTAINS(value_of("n", "CREATE PARAMETER p long = halved(7);"),
                 "<sql>:2:27: error: halved: 7 is odd");
}

TEST_CASE("a module's own function hides the registry's, which hides a built-in one") {
  CHECK(value_of("max(n)") == "-6");
  CHECK(value_of("max(n) OVER ()") == "6");
  CHECK(value_of("[abs(n), abs(-1.5)]") == "[0,1.5]");
  CHECK(value_of("n",
                 "CREATE STREAM T AS SELECT time, '' AS symbol, 1.0 AS price, n AS size FROM Ticks;"
                 "LOAD MODULE 'bars' AS bars INPUT Trades = T;") == "6");
  CHECK(value_of("halved(n)", "CREATE FUNCTION halved(x) AS halved(x) + 100;") == "103");
}

TEST_CASE("a C++ function works in filters, keys and aggregates") {
  Project project = with_ticks(
      "CREATE OUTPUT STREAM O AS SELECT sum(halved(n)) AS n FROM Ticks WHERE halved(n) > 1 GROUP BY kind(n);",
      {.registry = functions()});
  const NumberRecorder seen(project, "O");
  for (const std::int64_t n : {2, 4, 6}) project.input<Tick>("Ticks").push({at(n), n});
  CHECK(seen.text() == "2 5");
}

TEST_CASE("a registry refuses a name that SQL cannot call, and a duplicate signature") {
  Registry registry = functions();
  CHECK_CONTAINS(error_of([&] { registry.add_function("+", halved); }), "cannot be a function's name");
  CHECK_CONTAINS(error_of([&] { registry.add_function("halved", halved); }), "with these parameters already");
}

}  // namespace
}  // namespace weir::testing
