// What a Runtime does with pushes from one thread. threads_test.cpp covers several threads.
#include <future>

#include <sched.h>

#include "api/relays.hpp"
#include "support/temporary_folder.hpp"

namespace weir::testing {
namespace {

using namespace std::chrono_literals;

constexpr const char* kCounts =
    "CREATE OUTPUT STREAM Counts AS SELECT count(*) AS n FROM Ticks GROUP BY TUMBLE(10 SECONDS);";

template <class Value>
Value await(std::promise<Value>& promise) {
  std::future<Value> future = promise.get_future();
  // The timeout only turns a hang into a failure.
  REQUIRE(future.wait_for(2min) == std::future_status::ready);
  return future.get();
}

TEST_CASE("stop runs every row through every project and leaves windows open, and finish closes them") {
  for (const bool finishes : {false, true}) {
    Runtime runtime = Runtime::compile({relay("last", kCounts, "first"), relay("first", "", "", "n > 0")});
    const NumberRecorder counts(runtime, "last/Counts");
    runtime.start();
    // The row at second 10 is filtered out, so only the publisher's watermark can close the first window.
    for (const Tick& tick : {Tick{at(1), 1}, {at(2), 1}, {at(10), 0}})
      runtime.input<Tick>("first/Ticks").push(tick);
    if (finishes) runtime.input<Tick>("first/Ticks").push({at(11), 1});
    finishes ? runtime.finish() : runtime.stop();
    CHECK(counts.text() == (finishes ? "2 1" : "2"));
  }
}

TEST_CASE(
    "rows that wait under max_delay run before any project ends, so their callbacks may push upstream") {
  ProjectSpec delayed = relay("b", "", "a");
  delayed.max_delay = 1h;
  Runtime runtime = Runtime::compile({relay("a", "CREATE INPUT STREAM Fills (n long);"), delayed});
  const auto fills = runtime.input<Number>("a/Fills");
  const auto back = runtime.subscribe<Number>("b/Passed", [&](const Number& row) { fills.push(row); });
  const NumberRecorder seen(runtime, "a/Fills");
  runtime.start();
  for (const std::int64_t n : {1, 2}) runtime.input<Tick>("a/Ticks").push({at(n), n});
  runtime.stop();
  CHECK(seen.text() == "1 2");
  CHECK_CONTAINS(error_of([&] { runtime.finish(); }), "cannot follow stop()");
}

TEST_CASE("the rows that wait from two publishers run in the order of their times") {
  Runtime runtime =
      Runtime::compile({relay("a"),
                        relay("b"),
                        {.name = "c",
                         .sql = "CREATE INPUT STREAM A (n long); CREATE INPUT STREAM B (n long);"
                                "CREATE OUTPUT STREAM Both AS SELECT * FROM A UNION ALL SELECT * FROM B;",
                         .bindings = {{"A", "weir:/a/Passed"}, {"B", "weir:/b/Passed"}}}});
  const NumberRecorder seen(runtime, "c/Both");
  runtime.start();
  runtime.call("c", [](Project&) {});
  std::promise<void> is_held;
  std::promise<void> release;
  runtime.post("c", [&](Project&) {
    is_held.set_value();
    release.get_future().wait();
  });
  await(is_held);
  for (std::int64_t n = 1; n <= 6; ++n)
    runtime.input<Tick>(n % 2 == 0 ? "a/Ticks" : "b/Ticks").push({at(n), n});
  // A project runs the second call only after the round of work with the first call has sent its rows
  // downstream.
  for (const char* project : {"a", "a", "b", "b"}) runtime.call(project, [](Project&) {});
  release.set_value();
  runtime.stop();
  CHECK(seen.text() == "1 2 3 4 5 6");
}

TEST_CASE("a project takes no more input while a queue that its callback fills is full") {
  Runtime runtime = Runtime::compile({relay("a"), relay("b")}, {.queue_size = 10});
  const auto onward = runtime.input<Tick>("b/Ticks");
  std::atomic<int> sent = 0;
  int max_ahead = 0;
  const auto fan_out = runtime.subscribe<Tick>("a/Passed", [&](const Tick& tick) {
    for (int i = 0; i < 100; ++i, ++sent) onward.push(tick);
  });
  const auto count = runtime.subscribe<Tick>(
      "b/Passed", [&, taken = 0](const Tick&) mutable { max_ahead = std::max(max_ahead, sent - ++taken); });
  runtime.start();
  for (int i = 0; i < 50; ++i) runtime.input<Tick>("a/Ticks").push({});
  runtime.stop();
  CHECK(max_ahead < 110);
}

TEST_CASE("a store without the network connectors is refused with a hint to call add_connectors") {
  CHECK_CONTAINS(error_of([] { Runtime::compile({relay("a")}, {.stores = {{"shared", "unix:///none"}}}); }),
                 "weir::add_connectors");
}

TEST_CASE("a push is refused before the start and after the stop, even once the runtime is gone") {
  std::optional<Runtime> runtime = Runtime::compile({relay("a")});
  const auto ticks = runtime->input<Tick>("weir:/a/Ticks");
  const NumberRecorder seen(*runtime, "a/Passed");
  CHECK(error_of([&] { ticks.push({}); }) == "project 'a' takes no pushes before start()");
  runtime->start();
  CHECK(error_of([&] { runtime->start(); }) == "a runtime starts only once");
  ticks.push({at(1), 7});
  runtime.reset();
  CHECK(seen.text() == "7");
  CHECK_CONTAINS(error_of([&] { static_cast<void>(ticks.try_push({})); }), "has stopped");
}

TEST_CASE("each mistake in building a runtime has its own message") {
  const auto error_in = [](const std::vector<ProjectSpec>& projects) {
    return error_of([&] { Runtime::compile(projects); });
  };
  CHECK_CONTAINS(error_in({}), "needs a project");
  CHECK_CONTAINS(error_in({relay("a"), relay("a")}), "two projects are called 'a'");
  CHECK_CONTAINS(error_in({{.name = "a"}}), "either sql or module");
  CHECK_CONTAINS(error_in({relay("a", "SELECT;")}), "<a>:1:");
  CHECK_CONTAINS(error_in({{.name = "a", .sql = " ", .cpu = 100'000}}), "cannot run on cpu 100000");
  CHECK_CONTAINS(error_of([] { Runtime::compile({relay("a")}).input("Ticks"); }), "write PROJECT/STREAM");
}

TEST_CASE("try_push returns false while the queue is full, and pushes resume once it has room") {
  Runtime runtime = Runtime::compile({relay("a")}, {.queue_size = 3});
  const auto ticks = runtime.input<Tick>("a/Ticks");
  const NumberRecorder seen(runtime, "a/Passed");
  std::promise<void> release;
  runtime.start();
  runtime.post("a", [&](Project&) { release.get_future().wait(); });
  std::int64_t taken = 0;
  while (taken < 10 && ticks.try_push({at(1), taken})) ++taken;
  release.set_value();
  ticks.push({at(1), 99});
  runtime.stop();
  CHECK(seen.text() == "0 1 2 99");
}

TEST_CASE("call reaches the project after earlier pushes, before the start and after the stop") {
  const ProjectSpec keeper = relay("a",
                                   "CREATE TABLE Last (id int KEY, n long); INSERT INTO Last SELECT 1, n "
                                   "FROM Ticks ON CONFLICT DO UPDATE SET n = excluded.n;");
  const auto last = [](Project& project) { return project.table("Last").get(1).get<std::int64_t>("n"); };
  Runtime runtime = Runtime::compile({keeper});
  runtime.start();
  for (std::int64_t n = 0; n < 200; ++n) {
    runtime.input<Tick>("a/Ticks").push({at(n), n});
    REQUIRE(runtime.call("a", last) == n);
  }
  CHECK_CONTAINS(error_of([&] { runtime.call("a", [](Project& project) { project.finish(); }); }),
                 "Runtime::finish");
  runtime.stop();
  const std::string saved = runtime.call("a", [](Project& project) { return project.save(); });

  Runtime next = Runtime::compile({keeper});
  next.call("a", [&](Project& project) { project.restore(saved); });
  next.start();
  CHECK(next.call("a", last) == 199);
}

TEST_CASE("a callback may call its own project and post to another, but not wait for one, nor stop") {
  Runtime runtime = Runtime::compile({relay("a"), relay("b")});
  Lines outcomes;
  bool is_posted = false;
  const auto subscription = runtime.subscribe<Number>("a/Passed", [&](const Number&) {
    for (const char* project : {"a", "b"})
      outcomes.push_back(error_of([&] { runtime.call(project, [](Project&) {}); }));
    outcomes.push_back(error_of([&] { runtime.stop(); }));
    runtime.post("b", [&](Project&) { is_posted = true; });
  });
  runtime.start();
  runtime.input<Tick>("a/Ticks").push({});
  runtime.stop();
  CHECK(outcomes.at(0) == "(no error)");
  CHECK_CONTAINS(outcomes.at(1), "use post");
  CHECK_CONTAINS(outcomes.at(2), "a callback cannot end its runtime");
  CHECK(is_posted);
}

TEST_CASE("what a callback throws is logged, later rows run, and stop throws it once") {
  Lines log;
  Runtime runtime = Runtime::compile(
      {relay("a")}, {.log = [&](LogLevel, std::string_view text) { log.emplace_back(text); }});
  const auto thrower =
      runtime.subscribe<Number>("a/Passed", [](const Number& row) { throw Error(std::to_string(row.n)); });
  const NumberRecorder seen(runtime, "a/Passed");
  runtime.start();
  for (const std::int64_t n : {1, 2}) runtime.input<Tick>("a/Ticks").push({at(n), n});
  CHECK(error_of([&] { runtime.stop(); }) == "1");
  runtime.stop();
  CHECK(seen.text() == "1 2");
  CHECK(log == Lines{"a callback of project 'a' threw: 1", "a callback of project 'a' threw: 2"});
}

TEST_CASE("a row far ahead of the wall clock is rejected, and makes no later row late") {
  Runtime runtime = Runtime::compile({relay("a")});
  const NumberRecorder rejects(runtime, "a/Ticks.REJECT");
  const auto again = runtime.subscribe<Tick>(
      "a/Passed", [&](const Tick& tick) { runtime.input<Tick>("a/Ticks").push({tick.time + 1h, 3}); });
  runtime.start();
  runtime.input<Tick>("a/Ticks").push({std::chrono::system_clock::now() + 1h, 1});
  runtime.input<Tick>("a/Ticks").push({std::chrono::system_clock::now(), 2});
  CHECK(runtime.call("a", [](Project& project) { return project.counts().accepted_late; }) == 0);
  CHECK(rejects.text() == "1 3");
}

TEST_CASE("a window closes with no further row under the arrival clock and under idle, asleep or polling") {
  for (int variant = 0; variant < 4; ++variant) {
    ProjectSpec project = relay("a",
                                "CREATE OUTPUT STREAM Ends AS SELECT window_end AS time, count(*) AS n "
                                "FROM Ticks GROUP BY TUMBLE(20 MILLISECONDS);");
    project.busy_poll = variant >= 2;
    variant % 2 == 0 ? void(project.clock = ClockKind::Arrival) : void(project.idle = 1ms);
    Runtime runtime = Runtime::compile({project});
    std::promise<Timestamp> end;
    const auto ends =
        runtime.subscribe<Tick>("a/Ends", [&](const Tick& window) { end.set_value(window.time); });
    const Timestamp before = std::chrono::system_clock::now();
    runtime.start();
    runtime.input<Tick>("a/Ticks").push({at(5)});
    const Timestamp closed = await(end);
    CHECK((variant % 2 == 0 ? closed > before && closed <= std::chrono::system_clock::now()
                            : closed == at(5) + 20ms));
  }
}

TEST_CASE("a project's thread is pinned to its cpu") {
  ProjectSpec project = relay("a");
  project.cpu = ::sched_getcpu();
  Runtime runtime = Runtime::compile({project});
  runtime.start();
  const cpu_set_t allowed = runtime.call("a", [](Project&) {
    cpu_set_t set;
    ::sched_getaffinity(0, sizeof set, &set);
    return set;
  });
  CHECK(CPU_COUNT(&allowed) == 1);
  CHECK(CPU_ISSET(*project.cpu, &allowed));
}

struct Configured {
  Runtime load(const std::string& rows) const {
    folder.write("relay.sql", relay("").sql);
    folder.write("in.csv", "time,n\n" + rows);
    return Runtime::load(
        folder.write("weir.toml",
                     "projects.a.module = 'relay.sql'\n"
                     "projects.b = {module = 'relay.sql', bindings.Ticks = 'weir:/a/Passed'}\n"
                     "sources = [{stream = 'a/Ticks', file = 'in.csv'}]\n"
                     "sinks = [{stream = 'b/Passed', file = 'out.csv'}]\n"),
        {.log = [](LogLevel, std::string_view) {}});
  }

  TemporaryFolder folder;
};

TEST_CASE_FIXTURE(Configured, "a config's files are read before pushed rows, and its sinks get both") {
  Runtime runtime = load("1970-01-01T00:00:01Z,1\n1970-01-01T00:00:03Z,2\n");
  runtime.start();
  runtime.input<Tick>("a/Ticks").push({at(4), 3});
  runtime.input<Tick>("a/Ticks").push({at(2), 4});
  runtime.finish();
  CHECK(folder.read("out.csv") ==
        "time,n\n1970-01-01T00:00:01Z,1\n1970-01-01T00:00:03Z,2\n1970-01-01T00:00:04Z,3\n1970-01-01T00:00:"
        "02Z,4\n");
}

TEST_CASE_FIXTURE(Configured, "Runtime::run is a backtest, with callbacks and no pushes from outside") {
  Runtime runtime = load("1970-01-01T00:00:01Z,1\n");
  const NumberRecorder seen(runtime, "b/Passed");
  runtime.run();
  CHECK(seen.text() == "1");
  CHECK_CONTAINS(error_of([&] { runtime.input<Tick>("a/Ticks").push({}); }), "under run()");
}

TEST_CASE_FIXTURE(Configured, "a source that fails loses no pushed row, and finish reports the failure") {
  Runtime runtime = load("1970-01-01T00:00:01Z,1\n\"");
  const NumberRecorder seen(runtime, "b/Passed");
  runtime.start();
  runtime.input<Tick>("a/Ticks").push({at(4), 2});
  CHECK_CONTAINS(error_of([&] { runtime.finish(); }), "in.csv");
  CHECK(seen.text() == "1 2");
}

}  // namespace
}  // namespace weir::testing
