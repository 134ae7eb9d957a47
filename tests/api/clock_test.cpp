#include "api/ticks.hpp"

namespace weir::testing {
namespace {

using namespace std::chrono_literals;

struct Clocked {
  explicit Clocked(Interval max_delay = {})
      : project(with_ticks(
            "CREATE OUTPUT STREAM Stamped AS SELECT now() AS time, n FROM Ticks;"
            "CREATE OUTPUT STREAM Sums AS SELECT sum(n) AS n FROM Ticks GROUP BY TUMBLE(10 SECONDS);",
            {.max_delay = max_delay})) {}

  Project project;
  Input<Tick> ticks = project.input<Tick>("Ticks");
  Recorder<Tick> stamped{project, "Stamped"};
  NumberRecorder seen{project, "Ticks"};
  NumberRecorder sums{project, "Sums"};
};

struct Delayed : Clocked {
  Delayed() : Clocked(5s) {}
};

TEST_CASE_FIXTURE(Clocked, "a late row runs at the clock's time, and counts in no window but its own") {
  ticks.push({at(12), 1});
  ticks.push({at(3), 2});
  REQUIRE(seen.text() == "1 2");
  CHECK(stamped.rows().at(1).time == at(12));
  ticks.push({at(11), 4});
  project.finish();
  CHECK(sums.text() == "5");
}

TEST_CASE_FIXTURE(Clocked, "advance_to closes a window at its end, and not before") {
  ticks.push({at(1), 5});
  project.advance_to(at(10) - 1ns);
  CHECK(sums.text().empty());
  project.advance_to(at(10));
  CHECK(sums.text() == "5");
}

TEST_CASE_FIXTURE(Clocked, "advance_to never moves the clock back") {
  project.advance_to(at(20));
  project.advance_to(at(5));
  ticks.push({at(6), 1});
  CHECK(stamped.rows().at(0).time == at(20));
}

TEST_CASE_FIXTURE(Clocked, "finish closes every window once, and no input is accepted after it") {
  ticks.push({at(1), 5});
  ticks.push({at(11), 6});
  CHECK(sums.text() == "5");
  project.finish();
  project.finish();
  CHECK(sums.text() == "5 6");
  CHECK_CONTAINS(error_of([&] { ticks.push({at(30), 7}); }), "after finish()");
  CHECK_CONTAINS(error_of([&] { project.advance_to(at(30)); }), "after finish()");
  CHECK(seen.text() == "5 6");
}

TEST_CASE_FIXTURE(Delayed, "under max_delay rows wait, and run in the order of their times") {
  for (const Tick& tick : {Tick{at(4), 3}, {at(2), 1}, {at(4), 4}, {at(3), 2}}) ticks.push(tick);
  CHECK(seen.text().empty());
  ticks.push({at(8), 5});
  CHECK(seen.text() == "1 2");
  project.advance_to(at(4));
  CHECK(seen.text() == "1 2 3 4");
  project.finish();
  CHECK(seen.text() == "1 2 3 4 5");
  CHECK(sums.text() == "15");
}

TEST_CASE_FIXTURE(Delayed,
                  "a row that is later than max_delay allows runs at once, with the clock as its time") {
  ticks.push({at(20), 1});
  ticks.push({at(14), 2});
  REQUIRE(seen.text() == "2");
  CHECK(stamped.rows().at(0).time == at(15));
}

TEST_CASE("max_delay cannot be negative") {
  CHECK_CONTAINS(error_of([] { with_ticks("", {.max_delay = -1ns}); }), "max_delay cannot be negative");
}

}  // namespace
}  // namespace weir::testing
