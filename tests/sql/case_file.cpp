#include "sql/case_file.hpp"

#include <fstream>

#include "formats/value/value_text.hpp"

namespace weir::testing {
namespace {

// Adds a directive, an input or an expectation to the case. Returns false for a line of SQL.
bool add_line(Case& test, std::string& file, const std::string& line) {
  const auto [mark, rest] = split_at(line, " ");
  if (mark == "@file") {
    file = rest;
  } else if (mark == "@param") {
    test.sources.parameters.insert(split_at(rest, " "));
  } else if (mark == "@max_delay") {
    test.options.max_delay = parse_interval(rest).value();
  } else if (mark == "@late") {
    test.options.late = rest == "accept"   ? LatePolicy::Accept
                        : rest == "reject" ? LatePolicy::Reject
                                           : LatePolicy::OwnWindow;
  } else if (mark == ">") {
    test.inputs.push_back({rest});
  } else if (mark == "<") {
    test.inputs.at(test.inputs.size() - 1).expected.push_back(rest);
  } else if (mark == ":") {
    test.schemas.push_back(rest);
  } else if (mark == "!") {
    test.errors.push_back(rest);
  } else if (mark == "~") {
    test.warnings.push_back(rest);
  } else if (mark == "=") {
    const auto [expression, result] = split_at(rest, " -> ");
    test.expressions.push_back({expression, {result}});
  } else {
    return false;
  }
  return true;
}

}  // namespace

std::pair<std::string, std::string> split_at(const std::string& text, std::string_view separator) {
  const std::size_t at = text.find(separator);
  if (at == std::string::npos) return {text, ""};
  return {text.substr(0, at), text.substr(at + separator.size())};
}

std::vector<Case> read_cases(const std::filesystem::path& file) {
  std::ifstream lines(file);
  Case preamble{"", {{{"main.sql", ""}}}};
  std::vector<Case> cases;
  std::string current_file = "main.sql";
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("# ")) {
      cases.emplace_back(preamble).name = line.substr(2);
      current_file = "main.sql";
    } else if (Case& test = cases.empty() ? preamble : cases.back();
               !line.empty() && !add_line(test, current_file, line)) {
      test.sources.files[current_file] += line + "\n";
    }
  }
  return cases;
}

}  // namespace weir::testing
