#include "api/ticks.hpp"
#include "support/temporary_folder.hpp"

namespace weir::testing {
namespace {

constexpr const char* kScaled =
    "CREATE PARAMETER factor long; CREATE PARAMETER shift long = 1;"
    "CREATE OUTPUT STREAM Scaled AS SELECT n * $factor + $shift AS n FROM Ticks;";

std::string result_for_ten(Project project, std::string_view stream) {
  const NumberRecorder results(project, stream);
  project.input<Tick>("Ticks").push({at(1), 10});
  return results.text();
}

TEST_CASE("parameters are given as text, and override their defaults") {
  CHECK(result_for_ten(with_ticks(kScaled, {.parameters = {{"factor", "3"}}}), "Scaled") == "31");
  CHECK(result_for_ten(with_ticks(kScaled, {.parameters = {{"factor", "3"}, {"shift", "-5"}}}), "Scaled") ==
        "25");
}

TEST_CASE("a parameter that is missing, unknown or of the wrong type is an error") {
  const auto refusal = [](const ProjectOptions& options) {
    return error_of([&] { with_ticks(kScaled, options); });
  };
  CHECK_CONTAINS(refusal({}), "'factor'");
  CHECK_CONTAINS(refusal({.parameters = {{"factor", "3"}, {"shif", "1"}}}), "did you mean 'shift'?");
  CHECK_CONTAINS(refusal({.parameters = {{"factor", "many"}}}), "'factor' must be long, but is '***'");
}

TEST_CASE("a file loads the modules beside it, on the module path and in the standard library") {
  const TemporaryFolder folder;
  const auto module = [](const std::string& result) {
    return "CREATE INPUT STREAM Given (n long); CREATE OUTPUT STREAM Made AS SELECT " + result +
           " AS n FROM Given;";
  };
  folder.write("app/beside.sql", module("n + 1"));
  folder.write("lib/beside.sql", module("0"));
  folder.write("lib/far.sql", module("n * 2"));
  const std::string path = folder.write("app/top.sql", R"(
    CREATE INPUT STREAM Ticks (time timestamp, n long, symbol string, price double, size long) TIME time;
    LOAD MODULE 'bars' AS standard INPUT Trades = Ticks;
    LOAD MODULE 'beside' AS one INPUT Given = Ticks OUTPUT Made = Middle;
    LOAD MODULE 'far' AS two INPUT Given = Middle;
  )");
  CHECK(result_for_ten(Project::load(path, {.module_path = {folder.path("lib")}}), "two.Made") == "22");
  CHECK_CONTAINS(error_of([&] { Project::load(path); }), "'far'");
}

TEST_CASE("an error in loading says where it is") {
  const TemporaryFolder folder;
  CHECK_CONTAINS(error_of([&] { Project::load(folder.path("absent.sql")); }), folder.path("absent.sql"));
  const std::string path = folder.write("wrong.sql", "\nCREATE STREAM S AS SELECT * FROM Nowhere;");
  CHECK_CONTAINS(error_of([&] { Project::load(path); }), path + ":2:34");
  CHECK_CONTAINS(error_of([] { Project::compile("CREATE NONSENSE"); }), "<sql>:1:8");
}

TEST_CASE("two projects compiled from the same SQL share no state") {
  const std::string sql = "CREATE OUTPUT STREAM Total AS SELECT sum(n) AS n FROM Ticks;";
  Project first = with_ticks(sql);
  first.input<Tick>("Ticks").push({at(0), 5});
  CHECK(result_for_ten(with_ticks(sql), "Total") == "10");
  CHECK(result_for_ten(std::move(first), "Total") == "15");
}

}  // namespace
}  // namespace weir::testing
