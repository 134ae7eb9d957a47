// A Runtime with a data_dir.
#include "api/relays.hpp"
#include "api/scripted_connectors.hpp"
#include "support/temporary_folder.hpp"

namespace weir::testing {
namespace {

struct JournalledRuntimes {
  Runtime open(const ProjectSpec& project = totalling(), const std::string& name = "data") const {
    return Runtime::compile({project}, quietly({.data_dir = folder.path(name)}));
  }
  /// Returns what a start would find if the program were killed now.
  Runtime after_kill(const ProjectSpec& project = totalling()) {
    const std::string name = "killed" + std::to_string(++kills);
    as_if_killed(folder.path("data"), folder.path(name));
    return open(project, name);
  }

  TemporaryFolder folder;
  int kills = 0;
};

TEST_CASE_FIXTURE(JournalledRuntimes,
                  "pushes survive a kill once sync has returned, and recovery calls no callback") {
  Runtime runtime = open();
  runtime.start();
  for (const std::int64_t n : {1, 2, 3}) runtime.input<Number>("p/In").push({n});
  runtime.sync();
  Runtime recovered = after_kill();
  const NumberRecorder seen(recovered, "p/Out");
  recovered.start();
  recovered.input<Number>("p/In").push({4});
  recovered.stop();
  CHECK(seen.text() == "4");
  CHECK(total_in(recovered) == 10);
}

TEST_CASE_FIXTURE(JournalledRuntimes,
                  "a callback gets a row only once the journal has its input, its own pushes too") {
  Runtime runtime = open();
  const auto input = runtime.input<Number>("p/In");
  const auto chain = runtime.subscribe<Number>("p/Out", [&](const Number& row) {
    as_if_killed(folder.path("data"), folder.path(std::to_string(row.n)));
    if (row.n < 3) input.push({row.n + 1});
  });
  runtime.start();
  input.push({1});
  runtime.stop();
  for (const std::int64_t n : {1, 2, 3}) {
    Runtime recovered = open(totalling(), std::to_string(n));
    CHECK(total_in(recovered, "rows") == n);
  }
}

TEST_CASE_FIXTURE(JournalledRuntimes,
                  "callbacks on several streams keep the order that they have without a journal") {
  const auto calls_in = [](Runtime runtime) {
    Lines calls;
    const auto note = [&](const std::string& stream) {
      return runtime.subscribe("p/" + stream,
                               [&calls, stream](const Row& row) { calls.push_back(stream + row.json()); });
    };
    const std::array subscriptions{note("Named"), note("Out")};
    runtime.start();
    runtime.input<Number>("p/In").push_all(std::vector<Number>{{1}, {2}, {3}});
    runtime.stop();
    return calls;
  };
  const ProjectSpec project =
      totalling("CREATE STREAM Named AS SELECT 'n' || CAST(n AS string) AS name FROM Out;");
  const Lines calls = calls_in(open(project));
  CHECK(calls.size() == 6);
  CHECK(calls == calls_in(Runtime::compile({project})));
}

TEST_CASE_FIXTURE(JournalledRuntimes, "a NULL that a callback cannot take is a row error, in a replay too") {
  Runtime runtime = open();
  const NumberRecorder seen(runtime, "p/Out");
  const Recorder<Row> errors(runtime, "p/ERRORS");
  runtime.start();
  runtime.input("p/In").push(runtime.new_row("p/In"));
  runtime.sync();
  REQUIRE(errors.rows().size() == 1);
  CHECK_CONTAINS(errors.rows()[0].json(), "'n' is NULL");
  CHECK(after_kill().call("p", [](Project& project) { return project.counts().failed; }) == 1);
  runtime.stop();
}

TEST_CASE_FIXTURE(JournalledRuntimes, "the journal records advance_to") {
  const ProjectSpec counting = relay(
      "p", "CREATE OUTPUT STREAM Counts AS SELECT count(*) AS n FROM Ticks GROUP BY TUMBLE(10 SECONDS);");
  Runtime runtime = open(counting);
  const NumberRecorder counts(runtime, "p/Counts");
  runtime.start();
  runtime.input<Tick>("p/Ticks").push({at(1), 1});
  runtime.call("p", [](Project& project) { project.advance_to(at(10)); });
  CHECK(counts.text() == "1");
  CHECK(after_kill(counting).call("p", [](Project& project) { return project.now(); }) == at(10));
}

TEST_CASE_FIXTURE(JournalledRuntimes, "whatever would bypass the journal is refused") {
  Runtime runtime = open();
  const std::vector<std::function<void(Project&)>> bypasses{
      [](Project& project) { project.input("In"); },
      [](Project& project) { project.table("Totals").get(std::int64_t{0}).force_commit(); },
      [](Project& project) { project.table("Totals").clear(); },
      [](Project& project) { project.restore(project.save()); },
      [](Project& project) { project.subscribe("Out", [](const Row&) {}).end(); },
      [](Project& project) { project.subscribe_batches("Out", [](const RowBatch&) {}).end(); },
      [](Project& project) {
        project.table("Totals").subscribe_row_changed([](const RowChanged&) {}).end();
      }};
  for (const auto& bypass : bypasses)
    CHECK_CONTAINS(error_of([&] { runtime.call("p", bypass); }), "would bypass the journal");
  CHECK_CONTAINS(error_of([&] { runtime.run(); }), "wait_for_sources()");
  runtime.start();
  CHECK_CONTAINS(error_of([&] { runtime.finish(); }), "wait_for_sources()");
  runtime.input<Number>("p/In").push({5});
  CHECK(total_in(runtime) == 5);
}

TEST_CASE_FIXTURE(JournalledRuntimes,
                  "one runtime uses a data_dir until it stops, though its inputs may live on") {
  Runtime runtime = open();
  const auto input = runtime.input<Number>("p/In");
  runtime.start();
  input.push({7});
  CHECK_CONTAINS(error_of([&] { open(); }), "is in use");
  runtime.stop();
  Runtime next = open();
  CHECK(total_in(next) == 7);
}

TEST_CASE_FIXTURE(JournalledRuntimes,
                  "a start with edited SQL keeps the state, and loses a table only if told to") {
  Runtime first = open();
  first.start();
  first.input<Number>("p/In").push({7});
  first.sync();
  Runtime edited = after_kill(totalling("CREATE STREAM More AS SELECT * FROM In;"));
  CHECK(total_in(edited) == 7);
  first.stop();

  const ProjectSpec bare{"p", "CREATE INPUT STREAM In (n long);"};
  CHECK_CONTAINS(error_of([&] { open(bare); }), "Totals");
  Runtime dropped = Runtime::compile({bare}, quietly({.data_dir = folder.path("data"), .drops = {"Totals"}}));
  CHECK(dropped.call("p", [](Project& project) { return project.table_names(); }).empty());
  CHECK_CONTAINS(error_of([&] { Runtime::compile({bare}, {.drops = {"Totals"}}); }), "need data_dir");
}

TEST_CASE_FIXTURE(JournalledRuntimes,
                  "deployed code survives a restart, until the program's own code is edited") {
  const auto outputs_of = [](Runtime runtime) {
    return runtime.call("p", [](Project& project) { return project.output_names(); });
  };
  Runtime runtime = open();
  runtime.start();
  runtime.input<Number>("p/In").push({7});
  runtime.deploy(totalling("CREATE OUTPUT STREAM Deployed AS SELECT * FROM In;"));
  runtime.deploy({.name = "added", .sql = "CREATE INPUT STREAM In (n long);"});
  Runtime recovered = after_kill();
  CHECK(total_in(recovered) == 7);
  CHECK(recovered.new_row("added/In").json() == R"({"n":null})");
  CHECK(outputs_of(std::move(recovered)) == Lines{"Out", "Deployed"});

  runtime.undeploy("added");
  runtime.stop();
  CHECK_CONTAINS(error_of([&] { open().new_row("added/In"); }), "there is no project 'added'");
  CHECK(outputs_of(open(totalling("CREATE OUTPUT STREAM Edited AS SELECT * FROM In;"))) ==
        Lines{"Out", "Edited"});
}

TEST_CASE_FIXTURE(JournalledRuntimes, "a config's data_dir makes its files resume") {
  folder.write("p.sql", totalling().sql);
  const std::string config = folder.write("c.toml", R"(
    data_dir = "data"
    sync = false
    projects.p.module = "p.sql"
    sources = [{ stream = "p/In", file = "in*.csv" }]
    sinks = [{ stream = "p/Out", file = "out.csv" }]
  )");
  for (const std::string n : {"1", "2"}) {
    folder.write("in" + n + ".csv", "n\n" + n + "\n");
    Runtime runtime = Runtime::load(config, quietly());
    runtime.start();
    runtime.wait_for_sources();
    runtime.stop();
  }
  CHECK(folder.read("out.csv") == "n\n1\n2\n");
}

TEST_CASE_FIXTURE(JournalledRuntimes, "sync throws once a project has failed") {
  ProjectSpec small = totalling("CREATE TABLE Each (n long KEY); INSERT INTO Each SELECT * FROM In;");
  small.max_memory = 1;
  Runtime runtime = open(small);
  runtime.start();
  // The project may fail before the push.
  error_of([&] { runtime.input<Number>("p/In").push({1}); });
  await_condition([&] { return error_of([&] { runtime.sync(); }).find("max_memory") != std::string::npos; });
}

}  // namespace
}  // namespace weir::testing
