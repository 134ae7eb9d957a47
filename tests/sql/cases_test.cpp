#include <fmt/core.h>

#include "sql/case_file.hpp"
#include "support/folders.hpp"
#include "support/value_lines.hpp"

namespace weir::testing {
namespace {

bool matches(std::string_view text, const std::string& pattern) {
  const auto [start, rest] = split_at(pattern, "...");
  if (start.size() == pattern.size()) return text == pattern;
  if (!text.starts_with(start)) return false;
  for (std::size_t at = start.size(); at <= text.size(); ++at) {
    if (matches(text.substr(at), rest)) return true;
  }
  return false;
}

std::size_t errors_in(const std::string& text) {
  const auto [before, after] = split_at(text, "error:");
  return before.size() == text.size() ? 0 : 1 + errors_in(after);
}

void check_lines(const Lines& actual, const Lines& expected) {
  CHECK(actual == (std::ranges::equal(actual, expected, matches) ? actual : expected));
}

Outputs run_input(Driver& driver, const std::string& line) {
  const auto [word, rest] = split_at(line, " ");
  if (word == "finish") return driver.finish();
  if (word == "advance")
    return driver.advance_to(std::get<Nanos>(values_of(rest, {{"", Type::Timestamp}})[0]));
  const auto [stream, row] = word == "live" ? split_at(rest, " ") : std::pair{word, rest};
  return driver.push(stream, values_of(row, driver.schema_of(stream)), word == "live");
}

std::string result_of(const Case& test, const std::string& expression, Mode mode) {
  Sources sources = test.sources;
  sources.files["main.sql"] += fmt::format(
      "CREATE INPUT STREAM One (one int); CREATE OUTPUT STREAM R AS SELECT {} FROM One;", expression);
  try {
    const OutputRow row = Driver(compile(sources), mode).push("One", {std::int64_t{1}}).at(0);
    if (row.stream == "ERRORS") return "! " + std::get<std::string>(row.values[2]);
    return line_of(row.values, row.schema) + " " + row.schema[0].type.name();
  } catch (const Error& error) {
    return std::string("! ") + error.what();
  }
}

void check_expression(const Case& test, const Expectation& expression) {
  INFO(expression.line);
  std::string expected = expression.expected.front();
  if (expected.starts_with("! ")) expected = "! ..." + expected.substr(2) + "...";
  for (const Mode mode : kModes) check_lines({result_of(test, expression.line, mode)}, {expected});
}

void check_errors(const Case& test) {
  const std::string message = error_of([&] { compile(test.sources); });
  for (const std::string& part : test.errors) check_lines({message}, {"..." + part + "..."});
  CHECK_MESSAGE(errors_in(message) == errors_in(joined(test.errors)), message);
}

void check_run(const Case& test) {
  MemoryLog log;
  const auto plan = compile(test.sources, &log);
  Lines warnings;
  for (const std::string& part : test.warnings) warnings.push_back("..." + part + "...");
  check_lines(log.messages(), warnings);
  for (const std::string& line : test.schemas) {
    const auto [stream, columns] = split_at(line, " ");
    CHECK(Type::tuple(plan->schema_of(plan->stream_at(stream, {}))).name() == columns);
  }
  for (const Mode mode : kModes) {
    Driver driver(plan, mode, test.options);
    for (const Expectation& input : test.inputs) {
      INFO("> ", input.line, " in mode ", static_cast<int>(mode));
      check_lines(lines_of(run_input(driver, input.line)), input.expected);
    }
  }
}

void check_case(const Case& test) {
  CHECK(test.inputs.size() + test.schemas.size() + test.errors.size() + test.expressions.size() > 0);
  for (const Expectation& expression : test.expressions) check_expression(test, expression);
  if (!test.errors.empty()) return check_errors(test);
  CHECK(error_of([&] { check_run(test); }) == "(no error)");
}

TEST_CASE("every case in the .test files of tests/sql passes") {
  for (const auto& file : source_files("tests/sql", ".test")) {
    for (const Case& test : read_cases(file)) {
      INFO(file.filename().string(), ": ", test.name);
      check_case(test);
    }
  }
}

TEST_CASE("expected text has wildcards only where it has three dots") {
  CHECK(matches("a long text", "a ...g t..."));
  CHECK_FALSE(matches("a long text", "a long"));
  CHECK_FALSE(matches("a long text", "...long"));
}

}  // namespace
}  // namespace weir::testing
