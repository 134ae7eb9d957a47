// Pushes to an input that has computed columns.
#include "api/ticks.hpp"

namespace weir::testing {
namespace {

struct RawSecond {
  std::int64_t second = 0;
};
WEIR_FIELDS(RawSecond, second)

constexpr const char* kComputedTicks =
    "CREATE INPUT STREAM Raw (n AS (60 // second), second long,"
    "  time AS (TIMESTAMP '1970-01-01' + second * 1 SECOND)) TIME time;"
    "CREATE OUTPUT STREAM Sums AS SELECT sum(n) AS n FROM Raw GROUP BY TUMBLE(10 SECONDS);";

TEST_CASE("structs and Rows supply only an input's stored columns") {
  Project project = Project::compile(kComputedTicks);
  const NumberRecorder rows(project, "Raw");
  const NumberRecorder sums(project, "Sums");
  Lines causes;
  const auto rejects = project.subscribe(
      "Raw.REJECT", [&](const Row& row) { causes.push_back(row.get<std::string>("errorMessage")); });
  auto structs = project.input<RawSecond>("Raw");
  structs.push({2});
  structs.push_all(std::vector<RawSecond>{{3}, {0}, {10}});
  Row row = project.new_row("Raw");
  row.set("second", 20);
  row.set("n", 999);
  project.input("Raw").push(row);
  CHECK(rows.text() == "30 20 6 3");
  CHECK(sums.text() == "50 6");
  CHECK(causes == Lines{"column 'n' cannot be computed: division by zero in `60 // second`"});
}

TEST_CASE("a runtime computes the columns of pushed rows") {
  Runtime runtime = Runtime::compile({{.name = "p", .sql = kComputedTicks}});
  const NumberRecorder sums(runtime, "p/Sums");
  runtime.start();
  for (const std::int64_t second : {2, 3, 10}) runtime.input<RawSecond>("p/Raw").push({second});
  runtime.finish();
  CHECK(sums.text() == "50 6");
}

}  // namespace
}  // namespace weir::testing
