// Runtime::deploy and undeploy, and the handles that live through them.
#include "api/relays.hpp"
#include "api/scripted_connectors.hpp"
#include "support/temporary_folder.hpp"

namespace weir::testing {
namespace {

ProjectSpec shaped(const std::string& input, const std::string& output) {
  return {"p", "CREATE INPUT STREAM In (" + input + "); CREATE OUTPUT STREAM Out AS SELECT " + output +
                   " FROM In;"};
}

TEST_CASE("inputs and subscriptions go on through a deploy that moves their columns") {
  const TemporaryFolder folder;
  for (const std::string& data_dir : {std::string(), folder.path()}) {
    Runtime runtime = Runtime::compile({shaped("n long", "n")}, quietly({.data_dir = data_dir}));
    const auto input = runtime.input<Number>("p/In");
    const NumberRecorder numbers(runtime, "p/Out");
    const Recorder<Row> rows(runtime, "p/Out");
    std::int64_t total = 0;
    const auto batches = runtime.subscribe_batches("p/Out", [&](const RowBatch& batch) {
      batch.for_each<Number>([&](const Number& row) { total += row.n; });
    });
    runtime.start();
    input.push({1});
    CHECK(runtime.deploy(shaped("factor long DEFAULT 10, n long", "'x' AS tag, n * factor AS n"))
              .replaces_code);
    const Recorder<Row> later(runtime, "p/Out");
    input.push({2});
    runtime.stop();
    CHECK(numbers.text() == "1 20");
    CHECK(total == 21);
    CHECK(rows.rows().back().json() == R"({"n":20})");
    CHECK(later.rows().back().json() == R"({"tag":"x","n":20})");
  }
}

TEST_CASE("no row is lost or repeated by deploys while another thread pushes") {
  const TemporaryFolder folder;
  for (const std::string& data_dir : {std::string(), folder.path()}) {
    Runtime runtime = Runtime::compile({totalling()}, quietly({.queue_size = 64, .data_dir = data_dir}));
    std::int64_t in_order = 0;
    const auto seen = runtime.subscribe<Number>(
        "p/Out", [&](const Number& row) { in_order = row.n == in_order + 1 ? row.n : -1; });
    runtime.start();
    std::int64_t pushed = 0;
    {
      const std::jthread pusher([&, input = runtime.input<Number>("p/In")](const std::stop_token& stop) {
        while (!stop.stop_requested()) input.push({++pushed});
      });
      for (int i = 0; i < 5; ++i)
        runtime.deploy(totalling("CREATE STREAM S" + std::to_string(i) + " AS SELECT * FROM In;"));
    }
    runtime.stop();
    CHECK(in_order == pushed);
    CHECK(total_in(runtime, "rows") == pushed);
  }
}

TEST_CASE("a deploy that does not fit a live input or subscription is refused") {
  Runtime runtime = Runtime::compile({shaped("n long, k long DEFAULT 1", "n")}, quietly());
  runtime.start();
  const auto refusal = [&](const ProjectSpec& project) { return error_of([&] { runtime.deploy(project); }); };
  {
    const auto input = runtime.input<Number>("p/In");
    const NumberRecorder numbers(runtime, "p/Out");
    CHECK_CONTAINS(refusal({"p", "CREATE INPUT STREAM In (n long);"}), "a subscription to p/Out is alive");
    CHECK_CONTAINS(refusal(shaped("n long", "n AS m")), "lacks the column 'n'");
    CHECK_CONTAINS(refusal(shaped("n int", "n")),
                   "a RuntimeInput for p/In is alive, and the column 'n' would change");
    CHECK_CONTAINS(refusal(shaped("n long, m long NOT NULL", "n")), "nothing would fill the column 'm'");
    CHECK_CONTAINS(refusal(shaped("n long, k long DEFAULT 2", "n")), "would change its DEFAULT");
    const auto rows = runtime.input("p/In");
    CHECK_CONTAINS(refusal(shaped("n long, k long DEFAULT 1, m long", "n")), "Rows lack the new column 'm'");
    CHECK_CONTAINS(error_of([&] { runtime.undeploy("p"); }), "is alive");
    input.push({1});
    runtime.sync();
    CHECK(numbers.text() == "1");
  }
  runtime.deploy(shaped("m string", "m"));
  CHECK(runtime.new_row("p/Out").json() == R"({"m":null})");
}

TEST_CASE("a deploy is refused while a handle from call is alive, and a kept Project follows the code") {
  Runtime runtime = Runtime::compile({totalling()}, quietly());
  runtime.start();
  const ProjectSpec next = totalling("CREATE OUTPUT STREAM More AS SELECT * FROM In;");
  const auto check_refused_with = [&](const auto& take) {
    std::shared_ptr<void> handle;
    runtime.call(
        "p", [&](Project& project) { handle = std::make_shared<decltype(take(project))>(take(project)); });
    CHECK_CONTAINS(error_of([&] { runtime.deploy(next); }), "in call or post is alive");
    runtime.call("p", [&](Project&) { handle.reset(); });
  };
  check_refused_with([](Project& project) { return project.table("Totals"); });
  check_refused_with([](Project& project) { return project.input("In"); });
  check_refused_with([](Project& project) { return project.subscribe("Out", [](const Row&) {}); });
  const Project* kept = runtime.call("p", [](Project& project) { return &project; });
  runtime.deploy(next);
  CHECK(runtime.call("p", [&](Project&) { return kept->output_names(); }) == Lines{"Out", "More"});
}

TEST_CASE("a dry run changes nothing, and a table is lost only if the deploy says so") {
  Runtime runtime = Runtime::compile({totalling()}, quietly());
  CHECK_CONTAINS(error_of([&] { runtime.deploy(totalling()); }), "only after start()");
  runtime.start();
  const ProjectSpec counting{
      "p", "CREATE INPUT STREAM In (n long); CREATE STREAM Count AS SELECT count(*) AS n FROM In;"};
  CHECK_CONTAINS(error_of([&] { runtime.deploy(counting); }), "Totals");
  CHECK(runtime.deploy(counting, {.drops = {"Totals"}, .dry_run = true}).emptied ==
        std::set<std::string>{"Count"});
  const NumberRecorder numbers(runtime, "p/Out");
  runtime.input<Number>("p/In").push({3});
  CHECK(total_in(runtime) == 3);
  runtime.stop();
  CHECK_CONTAINS(error_of([&] { runtime.deploy(totalling()); }), "the runtime is stopping");
}

TEST_CASE("a project can be added, bound to another, and undeployed") {
  Runtime runtime = Runtime::compile({relay("first")}, quietly());
  runtime.start();
  for (int round = 0; round < 2; ++round) {
    CHECK_FALSE(runtime.deploy(relay("second", "", "first")).replaces_code);
    CHECK_CONTAINS(error_of([&] { runtime.undeploy("first"); }), "must be undeployed first");
    std::atomic<std::int64_t> last = 0;
    Subscription seen = runtime.subscribe<Number>("second/Passed", [&](const Number& row) { last = row.n; });
    runtime.input<Tick>("first/Ticks").push({at(round), round + 1});
    await_condition([&] { return last == round + 1; });
    seen.end();
    runtime.undeploy("second");
    CHECK_CONTAINS(error_of([&] { runtime.input("second/Ticks"); }), "there is no project 'second'");
  }
}

TEST_CASE("after a deploy, max_ahead still applies, and a callback's exception still reaches stop") {
  Runtime runtime = Runtime::compile({relay("p")}, quietly());
  const auto input = runtime.input<Tick>("p/Ticks");
  const Recorder<Row> rejects(runtime, "p/Ticks.REJECT");
  const auto deploying = runtime.subscribe("p/Passed", [&](const Row&) { runtime.deploy(relay("p")); });
  runtime.start();
  runtime.deploy(relay("p", "", "", "n > 0"));
  input.push({std::chrono::system_clock::now() + std::chrono::hours(1), 1});
  input.push({at(1), 1});
  CHECK_CONTAINS(error_of([&] { runtime.stop(); }), "a callback cannot deploy");
  CHECK(rejects.rows().size() == 1);
}

TEST_CASE("rows that a deploy releases from max_delay reach their callbacks on the project's thread") {
  ProjectSpec delayed = relay("p", "CREATE INPUT STREAM Other (time timestamp) TIME time;");
  delayed.max_delay = std::chrono::hours(1);
  Runtime runtime = Runtime::compile({delayed}, quietly());
  std::vector<std::thread::id> callers;
  const auto seen =
      runtime.subscribe("p/Passed", [&](const Row&) { callers.push_back(std::this_thread::get_id()); });
  runtime.start();
  runtime.input<Tick>("p/Ticks").push({at(1), 1});
  Row other = runtime.new_row("p/Other");
  other.set("time", at(2));
  runtime.input("p/Other").push(other);
  runtime.deploy(relay("p"));
  const std::thread::id own = runtime.call("p", [](Project&) { return std::this_thread::get_id(); });
  CHECK(callers == std::vector{own});
}

TEST_CASE("a deploy must keep the stream of a sink") {
  Runtime runtime = Runtime::compile({shaped("n long", "n")},
                                     quietly({.sinks = {{"p/Out", std::make_shared<TransactionalSink>()}}}));
  runtime.start();
  CHECK_CONTAINS(error_of([&] { runtime.deploy({"p", "CREATE INPUT STREAM In (n long);"}); }),
                 "the runtime has a sink for Out");
}

}  // namespace
}  // namespace weir::testing
