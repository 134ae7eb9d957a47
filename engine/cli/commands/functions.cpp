// `weir functions`, which prints the reference of the built-in functions as Markdown tables.
#include <algorithm>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "cli/commands.hpp"
#include "functions/aggregate/aggregate_catalog.hpp"
#include "functions/catalog.hpp"

namespace weir::cli {
namespace {

struct Entry {
  std::vector<std::string> names;
  std::vector<std::string> cells;
};

struct Section {
  std::string_view title;
  std::string_view header;
  std::vector<Entry> entries = {};
};

std::string usage_of(const std::vector<std::string>& names, std::string_view arguments) {
  if (!arguments.starts_with('(')) return fmt::format("`{}`", arguments);
  std::vector<std::string> usages;
  for (const std::string& name : names) {
    const bool is_symbol = name.front() < 'a' || name.front() > 'z';
    usages.push_back(is_symbol ? fmt::format("`a {} b`", name)
                               : fmt::format("`{}{}`", name, usages.empty() ? arguments : ""));
  }
  return joined(usages);
}

// Lists the signatures of a function's overloads. An overload whose body is SQL has no fixed result type, so
// only its parameters are shown.
std::string types_of(const BuiltIn& function) {
  std::vector<std::string> forms;
  for (const Overload& overload : function.overloads) {
    const bool has_result = !std::holds_alternative<SqlBody>(overload.body);
    forms.push_back(overload.parameters_text() + (has_result ? " → " + overload.result.name() : ""));
  }
  return forms.empty() ? "any" : joined(forms, "; ");
}

std::vector<Section> all_sections() {
  std::vector<Section> sections{{"Aggregates and window functions", "| Function | Gives |\n|---|---|\n"}};
  for (const AggregateFunction& function : aggregate_functions()) {
    const std::vector<std::string> names = words_of(function.names);
    sections.back().entries.push_back(
        {names, {usage_of(names, function.arguments), std::string(function.description)}});
  }
  for (const FunctionFamily& family : catalog()) {
    sections.push_back({family.title, "| Function | Types | Notes |\n|---|---|---|\n"});
    for (const BuiltIn& function : family.functions) {
      const std::vector<std::string> names = words_of(function.names);
      sections.back().entries.push_back(
          {names,
           {usage_of(names, function.arguments), types_of(function), std::string(function.description)}});
    }
  }
  return sections;
}

std::string row_of(const Entry& entry) {
  std::string row = "|";
  for (const std::string& cell : entry.cells) {
    row += ' ';
    for (const char c : cell) row.append(c == '|' ? "\\" : "") += c;
    row += cell.empty() ? "|" : " |";
  }
  return row + '\n';
}

}  // namespace

ExitStatus functions(const Arguments& arguments, FileSystem& files, Log& /*log*/) {
  const std::string wanted = lower_case(arguments.name);
  std::vector<std::string> names;
  std::vector<std::string> tables;
  for (const Section& section : all_sections()) {
    std::string rows;
    for (const Entry& entry : section.entries) {
      names.insert(names.end(), entry.names.begin(), entry.names.end());
      if (wanted.empty() || std::ranges::count(entry.names, wanted) != 0) rows += row_of(entry);
    }
    if (!rows.empty()) tables.push_back(fmt::format("## {}\n\n{}{}", section.title, section.header, rows));
  }
  if (tables.empty()) {
    const auto near = near_miss(wanted, names);
    fail_at({}, fmt::format("unknown function '{}'", excerpt(arguments.name)),
            near ? fmt::format("did you mean '{}'?", *near) : "");
  }
  print(files, joined(tables, "\n"));
  return ExitStatus::Done;
}

}  // namespace weir::cli
