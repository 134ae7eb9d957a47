#include "runtime/run_fixture.hpp"
#include "runtime/watched_connectors.hpp"

namespace weir::testing {
namespace {

constexpr int kRows = 600;

/// `top` feeds `silent` and `busy`, which both feed `bottom`. On a tie `bottom` waits for `silent`.
struct Diamond : RunFixture {
  void build(const std::string& csv, const std::string& silent_keys = "") {
    add_project("top", relay());
    add_project("silent", relay("id < 0"), bound_to("top") + silent_keys);
    add_project("busy", relay(), bound_to("top"));
    add_project(
        "bottom",
        "CREATE INPUT STREAM A (time timestamp, id long); CREATE INPUT STREAM B (time timestamp, id long);"
        "CREATE OUTPUT STREAM Joined AS SELECT * FROM A UNION ALL SELECT * FROM B;",
        "bindings = { A = 'weir:/silent/Passed', B = 'weir:/busy/Passed' }");
    add_source("top/Taken", csv);
    add_sink("bottom/Joined", "out.csv");
  }
};

TEST_CASE_FIXTURE(Diamond, "a diamond with a silent branch and tiny channels runs to its end") {
  std::string csv = numbered_rows(kRows);
  std::string silent_keys;
  SUBCASE("the silent branch's watermark keeps up") {}
  SUBCASE("all rows have one time") { csv = numbered_rows(kRows, kRows); }
  SUBCASE("the silent branch's watermark trails") { silent_keys = "max_delay = '100s'"; }
  build(csv, silent_keys);
  for (const ChannelSize& size : {kTinyChannels, ChannelSize{3, 2}}) {
    CHECK(run(size).failures == Lines{});
    CHECK(folder.read("out.csv") == csv);
  }
}

TEST_CASE_FIXTURE(Diamond, "a diamond buffers few rows while its silent branch's watermark advances") {
  build(numbered_rows(kRows));
  std::atomic<std::size_t> written = 0;
  std::size_t max_in_flight = 0;
  Endpoints ends = endpoints();
  watch(ends.sinks[0].sink, [&](std::size_t rows) { written = rows; });
  watch(ends.sources[0].source,
        [&](std::size_t rows) { max_in_flight = std::max(max_in_flight, rows - written); });
  CHECK(run(std::move(ends), kTinyChannels).rows_written == kRows);
  CHECK(max_in_flight <= 16);
}

TEST_CASE_FIXTURE(RunFixture, "a silent publisher's watermark closes its subscriber's windows") {
  add_project("top", relay("id = 0"));
  add_project("counter",
              "CREATE INPUT STREAM Taken (id long);"
              "CREATE OUTPUT STREAM Counts AS SELECT count(*) AS n FROM Taken GROUP BY TUMBLE(5 SECONDS);",
              bound_to("top"));
  add_source("top/Taken", numbered_rows(kRows));
  add_sink("counter/Counts", "out.csv");
  // An input that fails closes no window, so only the publisher's watermark can.
  Endpoints ends = endpoints();
  watch(ends.sources[0].source, [](std::size_t /*rows*/) { throw Error("cut off"); });
  CHECK(run(std::move(ends)).failures == Lines{"cut off"});
  CHECK(folder.read("out.csv") == "n\n1\n");
}

}  // namespace
}  // namespace weir::testing
