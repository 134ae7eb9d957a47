// What the compiler and the log say about a struct that does not fit.
#include <filesystem>
#include <sstream>

#include "api/ticks.hpp"
#include "docs/shell.hpp"
#include "support/folders.hpp"
#include "support/temporary_folder.hpp"

namespace weir::testing {
namespace {

struct PartialLeg {
  double price = 0;
};
struct PartialOrder {
  std::int64_t id = 0;
  std::int64_t size = 0;
  std::vector<PartialLeg> legs = {};
};
// The outer struct's WEIR_FIELDS may come first.
WEIR_FIELDS(PartialOrder, id, legs)
WEIR_FIELDS(PartialLeg, price)

constexpr const char* kOrdersAndTicks =
    "CREATE INPUT STREAM Orders (id long, size long, legs (price double, venue string)[]);"
    "CREATE INPUT STREAM Ticks (time timestamp, n long) TIME time;";
constexpr std::string_view kUnfilled =
    "the stream Orders has no member 'size', 'legs[].venue', so every row has NULL or the DEFAULT there";

LogCallback warnings_into(Lines& lines) {
  return [&lines](LogLevel level, std::string_view message) {
    if (level == LogLevel::Warning) lines.emplace_back(message);
  };
}

TEST_CASE("a project's input names, once, the columns that no member fills") {
  Lines warnings;
  Project project = Project::compile(kOrdersAndTicks, {.log = warnings_into(warnings)});
  project.input<Tick>("Ticks");
  project.input("Orders");
  const Recorder<PartialOrder> seen(project, "Orders");
  CHECK(warnings.empty());
  for (const std::int64_t id : {1, 2}) project.input<PartialOrder>("Orders").push({.id = id});
  CHECK(seen.rows().size() == 2);
  REQUIRE(warnings.size() == 1);
  CHECK_CONTAINS(warnings[0], kUnfilled);
}

TEST_CASE("a runtime's input names the columns that no member fills") {
  Lines warnings;
  RuntimeOptions options;
  options.log = warnings_into(warnings);
  Runtime runtime = Runtime::compile({{.name = "desk", .sql = kOrdersAndTicks}}, options);
  runtime.input<PartialOrder>("desk/Orders");
  REQUIRE(warnings.size() == 1);
  CHECK_CONTAINS(warnings[0], kUnfilled);
}

// One run of the compiler has all the mistakes, as it takes seconds.
TEST_CASE("each mistake in a struct is one compile error, which names it") {
  const TemporaryFolder folder;
  folder.write("mistakes.cpp", R"(
    #include <weir/weir.hpp>
    struct Unlisted { double price; };
    struct Narrow { double price; float size; };
    WEIR_FIELDS(Narrow, price, size)
    struct Leg { double price; };
    struct Nested { std::vector<std::optional<Leg>> legs; };
    WEIR_FIELDS(Nested, legs)

    template <class Struct>
    void use(weir::Project& project, weir::Runtime& runtime, weir::ModuleContext& module, weir::Row& row) {
      project.input<Struct>("S").push({});
      const auto one = project.subscribe<Struct>("S", [](const Struct&) {});
      runtime.input<Struct>("p/S").push({});
      const auto other = runtime.subscribe<Struct>("p/S", [](const Struct&) {});
      module.on_row<Struct>("S", [](const Struct&) {});
      module.output<Struct>("S").emit({});
      row.assign(row.as<Struct>());
      project.new_batch("S").add(Struct{});
      project.new_batch("S").for_each<Struct>([](const Struct&) {});
    }
    void use_all(weir::Project& project, weir::Runtime& runtime, weir::ModuleContext& module, weir::Row& row) {
      use<Unlisted>(project, runtime, module, row);
      use<Narrow>(project, runtime, module, row);
      use<Nested>(project, runtime, module, row);
      row.get<unsigned>("n");
    })");
  const std::string include = source_folder() / "include";
  const CommandResult result = run_in_shell(
      "LC_ALL=C c++ -std=c++20 -fsyntax-only -DWEIR_MODULES_DIR='\"\"' -I '" + include + "' mistakes.cpp",
      folder.path());
  Lines errors;
  std::istringstream lines(result.errors);
  for (std::string line; std::getline(lines, line);) {
    if (line.find("error:") != std::string::npos) errors.push_back(line);
  }
  REQUIRE_MESSAGE(errors.size() == 4, result.errors);
  for (const std::string_view part :
       {"this struct needs WEIR_FIELDS", "the type of this member fits no column", "this type fits no column",
        "Members<Unlisted>", "CheckedMember<&Narrow::size", "CheckedMember<&Nested::legs"})
    CHECK_CONTAINS(result.errors, part);
}

}  // namespace
}  // namespace weir::testing
