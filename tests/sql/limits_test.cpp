#include <fmt/core.h>

#include "support/messages.hpp"
#include "support/value_lines.hpp"

namespace weir::testing {
namespace {

std::string repeated(std::string_view text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

std::string selecting(const std::string& items, const std::string& from = "T") {
  return fmt::format("CREATE INPUT STREAM T (x long); CREATE OUTPUT STREAM O AS SELECT {} FROM {};", items,
                     from);
}

std::string refusal_of(const std::string& sql) {
  return error_of([&] { compile(sql); });
}

void check_result_for_one(const std::string& sql, const std::string& result) {
  for (const Mode mode : kModes)
    CHECK(lines_of(Driver(compile(sql), mode).push("T", {std::int64_t{1}})) == Lines{result});
}

TEST_CASE("nesting works up to its limit, and is refused far past it") {
  check_result_for_one(selecting(repeated("(", 190) + "x" + repeated(")", 190)), "O 1");
  check_result_for_one(selecting("x", repeated("(SELECT x + 1 AS x FROM ", 190) + "T" + repeated(")", 190)),
                       "O 191");
  check_result_for_one(selecting("x" + repeated(" + x", 990)), "O 991");
  for (const std::string_view opening : {"(", "NOT ", "- ", "abs(", "CASE WHEN ", "CAST("})
    CHECK_CONTAINS(refusal_of(selecting(repeated(opening, 50'000) + "x")), "nested too deeply");
  CHECK_CONTAINS(refusal_of(selecting("x", repeated("(SELECT x FROM ", 20'000))), "nested too deeply");
  CHECK_CONTAINS(refusal_of(selecting("x" + repeated(" + x", 50'000))), "too deep");
}

TEST_CASE("a long IN list does not count as deep nesting") {
  check_result_for_one(selecting("x IN (" + repeated("0, ", 5000) + "1)"), "O true");
}

TEST_CASE("aliases that double in size are refused before they are expanded") {
  std::string items = "x AS a0";
  for (int i = 0; i < 60; ++i) items += fmt::format(", a{0} + a{0} AS a{1}", i, i + 1);
  CHECK_CONTAINS(refusal_of(selecting(items)), "too large");
}

TEST_CASE("types and functions that double in size are refused before they are expanded") {
  std::string schemas = "CREATE SCHEMA S0 (x int);";
  std::string functions = "CREATE FUNCTION f0(x, y) AS 1;";
  for (int i = 0; i < 60; ++i) {
    schemas += fmt::format("CREATE SCHEMA S{1} (a S{0}[], b S{0});", i, i + 1);
    functions += fmt::format("CREATE FUNCTION f{1}(x, y) AS f0(f{0}(x, y), f{0}(x, y));", i, i + 1);
  }
  CHECK_CONTAINS(refusal_of(schemas), "the limit is 4,096");
  CHECK_CONTAINS(refusal_of(functions), "this function is too large");
}

TEST_CASE("types nest up to their limit") {
  check_result_for_one(selecting(repeated("[", 90) + "x" + repeated("]", 90) + repeated("[1]", 90)), "O 1");
  CHECK_CONTAINS(refusal_of(selecting("x::int" + repeated("[]", 50'000))), "nested too deeply");
  CHECK_CONTAINS(refusal_of(selecting("x::" + repeated("(a ", 50'000))), "nested too deeply");
  CHECK_CONTAINS(refusal_of(selecting(repeated("{a: ", 150) + "x" + repeated("}", 150))),
                 "nested too deeply");
}

TEST_CASE("a list that doubles becomes a row error") {
  const std::string sql = selecting(
      "len(x)", repeated("(SELECT [x, x, x, x, x, x, x, x] AS x FROM ", 12) + "T" + repeated(")", 12));
  CHECK_CONTAINS(lines_of(Driver(compile(sql), Mode::Native).push("T", {std::int64_t{1}})).at(0),
                 "larger than 256 MiB");
}

TEST_CASE("a long chain of streams does not grow the stack") {
  std::string sql = "CREATE INPUT STREAM T (x long); CREATE STREAM S0 AS SELECT x FROM T;";
  for (int i = 0; i < 2000; ++i)
    sql += fmt::format("CREATE STREAM S{} AS SELECT x + 1 AS x FROM S{};", i + 1, i);
  check_result_for_one(sql + "CREATE OUTPUT STREAM O AS SELECT x FROM S2000;", "O 2001");
}

TEST_CASE("modules that multiply or nest without end are refused") {
  const auto loading = [](int levels, std::string_view loads) {
    Sources sources{{{"main.sql", "LOAD MODULE 'm0' AS a;"}, {fmt::format("m{}.sql", levels), ""}}};
    for (int i = 0; i < levels; ++i)
      sources.files[fmt::format("m{}.sql", i)] = fmt::format(fmt::runtime(loads), i + 1);
    return error_of([&] { compile(sources); });
  };
  CHECK_CONTAINS(loading(40, "LOAD MODULE 'm{0}' AS a; LOAD MODULE 'm{0}' AS b;"),
                 "the limit is 10,000 instances");
  CHECK_CONTAINS(loading(100, "LOAD MODULE 'm{}' AS a;"), "the limit is 64 levels");
}

TEST_CASE("a time window needs a source of time") {
  CHECK_CONTAINS(refusal_of(selecting("count(*)", "T GROUP BY TUMBLE(1 SECOND)")), "TIME column");
  CHECK_CONTAINS(refusal_of(selecting("sum(x) OVER (RANGE 1 SECOND PRECEDING)")), "TIME column");
}

}  // namespace
}  // namespace weir::testing
