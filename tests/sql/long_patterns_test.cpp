// Attempts that have merged count as one partial match, so a small limit shows that the work for a row is
// bounded.
#include <fmt/core.h>

#include "support/messages.hpp"
#include "support/value_lines.hpp"

namespace weir::testing {
namespace {

Driver matching(std::string_view clauses, std::size_t max_partial_matches) {
  return {compile(fmt::format(
              "CREATE INPUT STREAM T (time timestamp, k long, x long) TIME time;\n"
              "CREATE OUTPUT STREAM O AS SELECT n FROM T MATCH_RECOGNIZE (PARTITION BY k MEASURES {});",
              clauses)),
          Mode::Native,
          {.max_partial_matches = max_partial_matches}};
}

TEST_CASE("the attempts in a long run are merged") {
  constexpr std::int64_t kRun = 20'000;
  for (const std::string_view clauses : {
           "PATTERN (A+ B) DEFINE A AS x > 0, B AS x = 0",
           "PATTERN (A+? B) WITHIN 1 DAY DEFINE B AS x = 0",
           "PATTERN (A+ C+ D* B) DEFINE A AS x > 0, C AS x > 0, D AS x > 0, B AS x = 0",
           "PATTERN ((A C)+ B) DEFINE A AS x > 0, C AS x > 0, B AS x = 0",
           "PATTERN (A+ B) DEFINE A AS x > 0, B AS x < A.x",
           "PATTERN (A+ B) DEFINE A AS x > 0, B AS x = 0 AND max(A.x) > 0",
           R"(PATTERN ((A | C)+ B) WITHIN 1 DAY DEFINE A AS x > 0, C AS x > 0,
              B AS x = 0 AND count(DISTINCT k) = 1 AND min(k::string) = '0')",
           "PATTERN (A C D+ B) DEFINE C AS x > A.x, D AS x > 0, B AS x = 0",
           "PATTERN (A C+ B?) DEFINE C AS x > A.x, B AS x = 0",
       }) {
    INFO(std::string(clauses));
    Driver driver = matching(fmt::format("count(*) AS n {}", clauses), 20);
    std::size_t early = 0;
    for (std::int64_t i = 1; i <= kRun; ++i) early += driver.push("T", {i, std::int64_t{0}, i}).size();
    CHECK(early == 0);
    CHECK(lines_of(driver.push("T", {kRun, std::int64_t{0}, std::int64_t{0}})) ==
          Lines{fmt::format("O {}", kRun + 1)});
  }
}

TEST_CASE("an attempt does not repeat what an earlier one, which would skip it, is trying") {
  constexpr std::int64_t kRun = 300;
  Driver driver = matching("count(*) AS n PATTERN (A X* B Y* C) DEFINE C AS x < B.x", 3 * kRun);
  for (std::int64_t i = 1; i < kRun; ++i) driver.push("T", {i, std::int64_t{0}, i});
  driver.push("T", {kRun, std::int64_t{0}, std::int64_t{0}});
  CHECK(lines_of(driver.finish()) == Lines{"O 300"});
}

TEST_CASE("merged attempts each give their own match") {
  Driver driver =
      matching("count(*) AS n AFTER MATCH SKIP TO NEXT ROW PATTERN (A+ B) DEFINE A AS x > 0, B AS x = 0", 2);
  Lines expected;
  for (std::int64_t i = 100; i > 0; --i) {
    driver.push("T", {std::int64_t{0}, std::int64_t{0}, i});
    expected.push_back(fmt::format("O {}", i + 1));
  }
  CHECK(lines_of(driver.push("T", {std::int64_t{0}, std::int64_t{0}, std::int64_t{0}})) == expected);
}

TEST_CASE("too many partial matches stop the project, with the statement's name") {
  const auto outcome_of = [](std::string_view clauses, std::int64_t keys) {
    Driver driver = matching(fmt::format("LAST(x) AS n {}", clauses), 50);
    return error_of([&] {
      for (std::int64_t i = 0; i < 60; ++i) driver.push("T", {i, i % keys, i});
    });
  };
  const std::string message = "the pattern of O (main.sql:2) has passed max_partial_matches, which is 50";
  CHECK_CONTAINS(outcome_of("PATTERN ((A | B)+ C) DEFINE C AS sum(A.x) < 0", 1), message);
  CHECK_CONTAINS(outcome_of("PATTERN (A B+)", 60), message);
  CHECK_CONTAINS(outcome_of("PATTERN (A B)", 60), message);
  CHECK(outcome_of("PATTERN (A B)", 50) == "(no error)");
  CHECK(outcome_of("PATTERN (A B) WITHIN 40 NANOSECONDS", 60) == "(no error)");
}

}  // namespace
}  // namespace weir::testing
