// What a Runtime promises to the sources, sinks and formats of a host program.
#include "api/scripted_connectors.hpp"
#include "support/temporary_folder.hpp"

namespace weir::testing {
namespace {

using LinkState = ConnectorStatus::State;

Runtime connected(const std::string& data_dir, std::shared_ptr<Source> source,
                  std::shared_ptr<Sink> sink = {}) {
  RuntimeOptions options = quietly({.data_dir = data_dir});
  if (source) options.sources = {{"p/In", std::move(source)}};
  if (sink) options.sinks = {{"p/Out", std::move(sink)}};
  return Runtime::compile({totalling()}, options);
}

void read_to_end(Runtime& runtime) {
  runtime.start();
  runtime.wait_for_sources();
  runtime.stop();
}

TEST_CASE("a source and a sink that are made in code run in a backtest") {
  const auto source = std::make_shared<CountingSource>(5);
  const auto sink = std::make_shared<TransactionalSink>();
  Runtime runtime = connected("", source, sink);
  runtime.run();
  CHECK(sink->text() == "1 2 3 4 5");
  CHECK(source->closes == 1);
  const std::vector<ConnectorStatus> status = runtime.status();
  REQUIRE(status.size() == 2);
  CHECK(Lines{status[0].project, status[0].stream, status[0].peer, status[1].peer} ==
        Lines{"p", "In", "counter", "ledger"});
  CHECK(status[1].state == LinkState::Ended);
}

TEST_CASE("a source resumes at its offset after a restart, and the rows after that offset do not run again") {
  const TemporaryFolder folder;
  Runtime first = connected(folder.path("data"), std::make_shared<CountingSource>(6));
  first.start();
  first.wait_for_sources();
  const std::string killed = as_if_killed(folder.path("data"), folder.path("killed"));
  first.stop();

  for (const std::string& data_dir : {folder.path("data"), killed}) {
    const auto source = std::make_shared<CountingSource>(9);
    Offset resumed;
    source->on_open = [&](const Offsets& offsets) { resumed = offsets.parts.at(""); };
    Runtime runtime = connected(data_dir, source);
    const NumberRecorder seen(runtime, "p/Out");
    read_to_end(runtime);
    CHECK(resumed.bytes == "4");
    CHECK(resumed.rows == 2);
    CHECK(seen.text() == "7 8 9");
    CHECK(total_in(runtime) == 45);
  }
}

TEST_CASE("a source that becomes unavailable within a batch gives each row once") {
  const TemporaryFolder folder;
  for (const std::string& data_dir : {std::string(), folder.path()}) {
    const auto source = std::make_shared<CountingSource>(9);
    // It breaks before it has set any offset, and again after one.
    source->before_row = [breaks = std::set<std::int64_t>{3, 7}](std::int64_t n) mutable {
      if (breaks.erase(n) != 0) throw Unavailable("the line is down");
    };
    Runtime runtime = connected(data_dir, source);
    const NumberRecorder seen(runtime, "p/Out");
    read_to_end(runtime);
    CHECK(seen.text() == "1 2 3 4 5 6 7 8 9");
    CHECK(source->aborts == 2);
    CHECK(runtime.status()[0].gaps == 0);
  }
}

TEST_CASE("a source is told to commit only the rows that the journal has") {
  const TemporaryFolder folder;
  const auto source = std::make_shared<CountingSource>(12);
  std::map<std::int64_t, std::string> killed_at;
  source->on_commit = [&](std::int64_t n) {
    killed_at[n] = as_if_killed(folder.path("data"), folder.path(std::to_string(n)));
  };
  Runtime runtime = connected(folder.path("data"), source);
  runtime.start();
  await_condition([&] { return source->closes == 1; });
  runtime.stop();
  CHECK(killed_at.contains(12));
  for (const auto& [n, data_dir] : killed_at) {
    Runtime recovered = connected(data_dir, nullptr);
    CHECK(total_in(recovered, "rows") >= n);
  }
}

TEST_CASE("a refused live source has failed until its peer is mended, and any other has failed for good") {
  const auto live = std::make_shared<CountingSource>(3);
  live->stays_open = true;
  std::atomic<bool> is_mended = false;
  live->on_open = [&](const Offsets&) {
    if (!is_mended) throw Refused("wrong password");
  };
  Runtime runtime = connected("", live);
  runtime.start();
  await_condition([&] { return runtime.status()[0].state == LinkState::Failed; });
  CHECK(runtime.status()[0].reason == "wrong password");
  CHECK_FALSE(runtime.status()[0].is_healthy);
  is_mended = true;
  await_condition([&] { return total_in(runtime) == 6; });
  CHECK(runtime.status()[0].state == LinkState::Running);
  runtime.stop();

  const auto recorded = std::make_shared<CountingSource>(9);
  recorded->before_row = [](std::int64_t n) {
    if (n == 3) throw Refused("no permission");
  };
  Runtime backtest = connected("", recorded);
  CHECK_CONTAINS(error_of([&] { backtest.run(); }), "no permission");
  CHECK(total_in(backtest) == 3);
  CHECK(recorded->closes == 0);
}

TEST_CASE("a source whose first open throws is aborted, and fails the start") {
  const auto source = std::make_shared<CountingSource>(3);
  source->on_open = [](const Offsets&) { throw Error("no such tape"); };
  CHECK_CONTAINS(error_of([&] { connected("", source); }), "no such tape");
  CHECK(source->aborts == 1);
}

TEST_CASE("rows that a sink rolls back are sent again from the journal, and without one are a gap") {
  const TemporaryFolder folder;
  for (const std::string& data_dir : {std::string(), folder.path()}) {
    const auto sink = std::make_shared<TransactionalSink>();
    std::atomic<std::int64_t> written = 0;
    sink->before_row = [&, has_broken = false](std::int64_t n, const RowBatch&, ConnectorContext&) mutable {
      if (n == 3 && !std::exchange(has_broken, true)) throw Unavailable("deadlock");
      written = n;
      return true;
    };
    Runtime runtime = connected(data_dir, nullptr, sink);
    runtime.start();
    for (const std::int64_t n : {1, 2, 3, 4}) {
      runtime.input<Number>("p/In").push({n});
      await_condition([&] { return written == n; });
    }
    runtime.stop();
    CHECK(sink->text() == (data_dir.empty() ? "3 4" : "1 2 3 4"));
    CHECK(runtime.status()[0].missed_rows == (data_dir.empty() ? 2 : 0));
  }
}

TEST_CASE("a sink that is unavailable at its last commit gets those rows at the next start") {
  const TemporaryFolder folder;
  const auto sink = std::make_shared<TransactionalSink>();
  sink->before_commit = [] { throw Unavailable("the database is down"); };
  Runtime first = connected(folder.path(), std::make_shared<CountingSource>(3), sink);
  read_to_end(first);
  CHECK(sink->text().empty());

  sink->before_commit = [] {};
  Runtime second = connected(folder.path(), std::make_shared<CountingSource>(5), sink);
  read_to_end(second);
  CHECK(sink->text() == "1 2 3 4 5");
}

TEST_CASE("a backtest reports the rows that a sink has rolled back at its last commit") {
  const auto sink = std::make_shared<TransactionalSink>();
  sink->before_commit = [] { throw Unavailable("the database is down"); };
  Runtime runtime = connected("", std::make_shared<CountingSource>(3), sink);
  CHECK_CONTAINS(error_of([&] { runtime.run(); }), "not all rows could be written");
  CHECK(runtime.status()[1].missed_rows == 3);
}

TEST_CASE("a row that a sink cannot write reaches ERRORS, also in a replay") {
  const TemporaryFolder folder;
  const auto sink = std::make_shared<TransactionalSink>();
  sink->before_row = [](std::int64_t n, const RowBatch& row, ConnectorContext& context) {
    if (n == 2) context.report_row_errors(row, "too large");
    return n != 2;
  };
  const auto failed_in = [](Runtime& runtime) {
    return runtime.call("p", [](Project& project) { return project.counts().failed; });
  };
  Runtime runtime = connected(folder.path("data"), std::make_shared<CountingSource>(3), sink);
  const Recorder<Row> errors(runtime, "p/ERRORS");
  runtime.start();
  await_condition([&] { return failed_in(runtime) == 1; });
  Runtime recovered = connected(as_if_killed(folder.path("data"), folder.path("killed")), nullptr);
  CHECK(failed_in(recovered) == 1);
  runtime.stop();
  CHECK(sink->text() == "1 3");
  REQUIRE(errors.rows().size() == 1);
  CHECK_CONTAINS(errors.rows()[0].json(), "ledger: too large");
  CHECK_CONTAINS(errors.rows()[0].json(), R"(\"n\":2)");
}

/// A sink of orders that knows nothing of its progress, and whose second write breaks.
struct OrderSink final : Sink {
  std::string name() const override { return "broker"; }
  bool is_live() const override { return true; }
  std::optional<SendPolicy> send_policy() const override { return SendPolicy{.max_age = std::nullopt}; }
  std::optional<std::uint64_t> open(ConnectorContext& /*context*/,
                                    const SinkPosition& /*position*/) override {
    return std::nullopt;
  }
  void write(const RowBatch& /*rows*/, std::uint64_t first) override {
    firsts.push_back(first);
    if (++writes == 2) throw Unavailable("the line is down");
  }

  std::vector<std::uint64_t> firsts;
  std::atomic<int> writes = 0;
};

TEST_CASE("a sink with a send policy gets no row twice, and the rows around a failure reach ERRORS") {
  const TemporaryFolder folder;
  for (const std::string& data_dir : {std::string(), folder.path()}) {
    const auto sink = std::make_shared<OrderSink>();
    Runtime runtime = connected(data_dir, nullptr, sink);
    const Recorder<Row> errors(runtime, "p/ERRORS");
    runtime.start();
    for (int n = 1; n <= 3; ++n) {
      runtime.input<Number>("p/In").push({n});
      await_condition([&] { return sink->writes == n; });
    }
    runtime.stop();
    CHECK(sink->firsts == std::vector<std::uint64_t>{1, 2, 3});
    REQUIRE_FALSE(errors.rows().empty());
    CHECK_CONTAINS(errors.rows().back().json(), "broker: the row may not have arrived");
    CHECK_CONTAINS(errors.rows().back().json(), R"(\"n\":2)");
  }
}

struct ConfigWithExtensions {
  ConfigWithExtensions() {
    folder.write("p.sql", totalling().sql);
    options.registry.add_format(reversed_format());
    options.registry.add_source("count", [](const ConnectorSetup& setup) {
      const std::optional<std::string> last = setup.option("count.to");
      if (last == "0") setup.refuse("count.to", "there is nothing to count");
      return std::make_unique<CountingSource>(std::stoll(last.value_or("1")));
    });
  }

  Runtime load(const std::string& source, const std::string& more = "") const {
    return Runtime::load(
        folder.write("c.toml",
                     "projects.p.module = 'p.sql'\n[[sources]]\nstream = 'p/In'\n" + source + "\n" + more),
        options);
  }

  TemporaryFolder folder;
  RuntimeOptions options = quietly();
};

TEST_CASE_FIXTURE(ConfigWithExtensions,
                  "a config chooses a host's source by its key, and has no other keys") {
  Runtime runtime = load("count = { to = 4 }");
  runtime.run();
  CHECK(total_in(runtime) == 10);
  CHECK_CONTAINS(error_of([&] { load("count = { to = 4 }\nstep = 2"); }), "unknown key 'step'");
  CHECK_CONTAINS(error_of([&] { load("count = { too = 4 }"); }), "unknown key 'count.too'");
  CHECK_CONTAINS(error_of([&] { load("count = { to = 0 }"); }), "c.toml:4");
}

TEST_CASE_FIXTURE(ConfigWithExtensions, "a format that is read only as a whole works over a file that ends") {
  folder.write("in.rev", "3?21");
  Runtime runtime = load("file = 'in.rev'", "[[sinks]]\nstream = 'p/Out'\nfile = 'out'\nformat = 'reversed'");
  const NumberRecorder seen(runtime, "p/Out");
  const Recorder<Row> rejects(runtime, "p/In.REJECT");
  runtime.run();
  CHECK(seen.text() == "1 2 3");
  CHECK(folder.read("out") == "321");
  REQUIRE(rejects.rows().size() == 1);
  CHECK_CONTAINS(rejects.rows()[0].json(), "not a digit");
  CHECK_CONTAINS(error_of([&] { load("file = 'in.rev'\nfollow = true"); }), "only once it has ended");
}

}  // namespace
}  // namespace weir::testing
