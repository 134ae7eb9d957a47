// Modules whose rows double at each step.
#include <fmt/core.h>

#include "support/driver.hpp"
#include "support/messages.hpp"

namespace weir::testing {
namespace {

const std::string kGrowthInput = "CREATE INPUT STREAM T (time timestamp, x long, s string) TIME time;";

/// Returns a module with a chain of WITH queries. In `step`, {0} stands for the name of the previous one.
std::string chain_of_withs(int steps, std::string_view step) {
  std::string sql = kGrowthInput + "CREATE STREAM Last AS WITH w0 AS (SELECT x, s FROM T)";
  for (int i = 0; i < steps; ++i)
    sql += fmt::format(", w{} AS ({})", i + 1, fmt::format(fmt::runtime(step), fmt::format("w{}", i)));
  return sql + fmt::format(" SELECT x FROM w{};", steps);
}

/// Pushes rows that share a timestamp, each with a text of `text_size` bytes, and then lets a minute pass.
/// Returns the error that stops the project, or "(no error)".
std::string failure_of_run(const std::string& sql, std::size_t text_size = 0, int rows = 1) {
  Driver driver(compile(sql), Mode::Native);
  return error_of([&] {
    for (int i = 0; i < rows; ++i) driver.push("T", {kSecond, std::int64_t{1}, std::string(text_size, 'a')});
    driver.advance_to(kMinute);
  });
}

TEST_CASE("steps that are sure to double their rows are refused when they compile") {
  for (const std::string_view step :
       {"SELECT * FROM {0} UNION ALL SELECT * FROM {0}",
        "SELECT x + 1 AS x, s FROM {0} UNION ALL SELECT * FROM DELAY({0}, 1 SECOND)",
        "SELECT x, s FROM {0}, UNNEST([1, 2]) AS u"}) {
    CHECK_CONTAINS(error_of([&] { compile(chain_of_withs(100, step)); }), "the limit is 10,000,000 copies");
    CHECK(failure_of_run(chain_of_withs(10, step)) == "(no error)");
  }
}

TEST_CASE("steps that split their rows and unite them again may be many") {
  const std::string_view step = "SELECT * FROM {0} WHERE x > 0 UNION ALL SELECT * FROM {0} WHERE x <= 0";
  CHECK(failure_of_run(chain_of_withs(100, step)) == "(no error)");
}

TEST_CASE("steps that double their rows under a condition stop the project") {
  const std::string_view step = "SELECT * FROM {0} WHERE x > 0 UNION ALL SELECT * FROM {0} WHERE x < 2";
  CHECK_CONTAINS(failure_of_run(chain_of_withs(100, step), 200), "the limit is 512 MiB plus 8 times");
}

TEST_CASE("a text that doubles becomes a row error, which leaves the row out") {
  Driver driver(compile(chain_of_withs(40, "SELECT x, s || s AS s FROM {0}")), Mode::Native);
  const Outputs errors = driver.push("T", {kSecond, std::int64_t{1}, std::string("a")});
  REQUIRE(errors.size() == 1);
  CHECK_CONTAINS(std::get<std::string>(errors[0].values[2]), "larger than 256 MiB");
  CHECK(std::get<std::string>(errors[0].values[3]) == "{}");
}

TEST_CASE("feedback that doubles its rows, small or large, stops the project") {
  const auto feeding_back = [](std::string_view rows) {
    return fmt::format("{} CREATE STREAM Loop AS SELECT s FROM T; INSERT INTO Loop {};", kGrowthInput, rows);
  };
  const std::string twice = feeding_back("SELECT s FROM DELAY(Loop, 1 SECOND), UNNEST([1, 2]) AS u");
  CHECK_CONTAINS(failure_of_run(twice), "its rows multiply through the DELAY of Loop");
  CHECK_CONTAINS(failure_of_run(twice, 100'000), "its rows multiply through the DELAY of Loop");
}

TEST_CASE("input rows with one timestamp may exceed the limit on growth, also beside a DELAY of zero") {
  const std::string sql = kGrowthInput + R"(
      CREATE STREAM AtOnce AS SELECT x FROM DELAY(T, 0 SECONDS);
      CREATE STREAM Later AS SELECT s FROM DELAY(T, 1 HOUR);)";
  CHECK(failure_of_run(sql, 1'000'000, 300) == "(no error)");
}

TEST_CASE("rows that loop through a DELAY without multiplying may exceed the limit on growth") {
  const std::string sql = kGrowthInput + R"(
      CREATE STREAM Loop AS SELECT x, s FROM T;
      INSERT INTO Loop SELECT x + 1, s FROM DELAY(Loop, 1 SECOND) WHERE x < 3;)";
  CHECK(failure_of_run(sql, 1'000'000, 300) == "(no error)");
}

}  // namespace
}  // namespace weir::testing
