// An input whose only reader is a filter takes a fast path (see FusedInput), which must differ from the
// general path in nothing but speed.
#include "api/ticks.hpp"

namespace weir::testing {
namespace {

struct Filtered {
  Project project = with_ticks(
      "CREATE OUTPUT STREAM Kept AS SELECT now() AS time, n FROM Ticks WHERE 100 // n < 10;"
      "CREATE OUTPUT STREAM Sums AS SELECT sum(n) AS n FROM Kept GROUP BY TUMBLE(10 SECONDS);"
      "CREATE OUTPUT STREAM Failures AS SELECT count(*) AS n FROM ERRORS;");
  Input<Tick> ticks = project.input<Tick>("Ticks");
  Recorder<Tick> kept{project, "Kept"};
  NumberRecorder sums{project, "Sums"};
};

TEST_CASE_FIXTURE(Filtered, "a row that is filtered out still moves the clock, and closes windows") {
  ticks.push({at(1), 20});
  ticks.push({at(7), 1});
  ticks.push({at(3), 30});
  REQUIRE(kept.rows().size() == 2);
  CHECK(kept.rows()[1].time == at(7));
  CHECK(sums.text().empty());
  ticks.push({at(10), 1});
  CHECK(sums.text() == "50");
}

TEST_CASE_FIXTURE(Filtered, "a subscriber of the input sees the rows that the filter drops") {
  ticks.push({at(1), 1});
  {
    const NumberRecorder all(project, "Ticks");
    ticks.push({at(2), 2});
    ticks.push({at(3), 30});
    CHECK(all.text() == "2 30");
  }
  ticks.push({at(4), 40});
  CHECK(kept.rows().size() == 2);
}

TEST_CASE_FIXTURE(Filtered, "a filter that fails gives a row error") {
  const NumberRecorder failures(project, "Failures");
  ticks.push({at(1), 0});
  CHECK(failures.text() == "1");
  CHECK(kept.rows().empty());
}

TEST_CASE_FIXTURE(Filtered, "a push from a callback is filtered after the current row") {
  const Subscription again = project.subscribe<Tick>("Kept", [&](const Tick& tick) {
    if (tick.n > 11) ticks.push({at(15), tick.n / 2});
  });
  ticks.push({at(1), 40});
  project.finish();
  CHECK(sums.text() == "40 20");
  CHECK_THROWS_AS(ticks.push({at(20), 1}), Error);
}

}  // namespace
}  // namespace weir::testing
