#include <latch>

#include "runtime/run_fixture.hpp"
#include "runtime/watched_connectors.hpp"

namespace weir::testing {
namespace {

Watcher failing_at(std::size_t last_row) {
  return [last_row](std::size_t rows) {
    if (rows >= last_row) throw Error("the disk is gone");
  };
}

/// `first` feeds `second`, which has a sink.
struct Chain : RunFixture {
  Chain() {
    add_project("first", relay());
    add_project("second", relay(), bound_to("first"));
    add_source("first/Taken", numbered_rows(500));
    add_sink("second/Passed", "out.csv");
  }

  /// A project whose source outlasts any test. Its output is `endless/Passed`.
  void add_endless_project() {
    add_project("endless",
                "CREATE INPUT STREAM Taken (time timestamp, size long) TIME time;"
                "CREATE OUTPUT STREAM Passed AS SELECT time, size AS id FROM Taken;");
    toml += "[[sources]]\nstream = 'endless/Taken'\ngenerate = { rows = 100_000_000_000 }\n";
  }
};

TEST_CASE_FIXTURE(Chain, "a run that goes well counts its rows and reaches its total") {
  Supervisor running(topology, endpoints(), log);
  running.start(Supervisor::Kind::Recorded);
  const RunResult result = result_of(running);
  CHECK(result.failures == Lines{});
  CHECK(result.rows_read == 500);
  CHECK(result.rows_written == 500);
  CHECK(running.progress().total == running.progress().done);
}

TEST_CASE_FIXTURE(Chain, "a failing source ends the run with its error, after all its earlier rows") {
  for (const ChannelSize& size : {kTinyChannels, ChannelSize{20, 4}}) {
    Endpoints ends = endpoints();
    watch(ends.sources[0].source, failing_at(100));
    CHECK(run(std::move(ends), size).failures == Lines{"the disk is gone"});
    CHECK(folder.read("out.csv") == numbered_rows(100));
  }
}

TEST_CASE_FIXTURE(Chain, "a failing source closes no window, and leaves other projects to finish") {
  add_project("counter",
              "CREATE INPUT STREAM Taken (id long);"
              "CREATE OUTPUT STREAM Counts AS SELECT count(*) AS n FROM Taken GROUP BY TUMBLE(1 MINUTE);",
              bound_to("first"));
  add_sink("counter/Counts", "counts.csv");
  add_project("apart", relay());
  add_source("apart/Taken", numbered_rows(300));
  add_sink("apart/Passed", "apart.csv");
  Endpoints ends = endpoints();
  watch(ends.sources[0].source, failing_at(100));
  CHECK(run(std::move(ends), kTinyChannels).failures == Lines{"the disk is gone"});
  CHECK(folder.read("counts.csv") == "n\n60\n");
  CHECK(folder.read("apart.csv") == numbered_rows(300));
}

TEST_CASE_FIXTURE(Chain, "a failing source also stops a publisher that has no other reader") {
  add_endless_project();
  add_project("middle", relay(), bound_to("endless"));
  add_project("last", relay(), bound_to("middle"));
  add_source("last/Taken", numbered_rows(10));
  Endpoints ends = endpoints();
  watch(ends.sources.back().source, failing_at(1));
  CHECK(run(std::move(ends)).failures == Lines{"the disk is gone"});
}

TEST_CASE_FIXTURE(Chain, "a failing sink stops the whole run") {
  add_endless_project();
  Endpoints ends = endpoints();
  watch(ends.sinks[0].sink, failing_at(10));
  CHECK(run(std::move(ends), kTinyChannels).failures == Lines{"the disk is gone"});
  CHECK(folder.read("out.csv") == numbered_rows(10));
}

TEST_CASE_FIXTURE(Chain, "a sink that fails only as it closes fails the run") {
  struct Unclosable final : Sink {
    std::string name() const override { return "unclosable"; }
    std::optional<std::uint64_t> open(ConnectorContext& /*context*/,
                                      const SinkPosition& /*position*/) override {
      return 0;
    }
    void write(const RowBatch& /*rows*/, std::uint64_t /*first*/) override {}
    void close() override { throw Error("over the quota"); }
  };
  Endpoints ends = endpoints();
  ends.sinks[0].sink = std::make_unique<Unclosable>();
  CHECK(run(std::move(ends)).failures == Lines{"over the quota"});
}

TEST_CASE_FIXTURE(Chain, "whatever a connector throws is reported") {
  struct Oddity {};
  Endpoints ends = endpoints();
  watch(ends.sources[0].source, [](std::size_t /*rows*/) { throw Oddity(); });
  watch(ends.sinks[0].sink, [](std::size_t /*rows*/) { throw std::bad_alloc(); });
  CHECK(run(std::move(ends)).failures == Lines{"an exception of an unknown type", "out of memory"});
}

TEST_CASE_FIXTURE(RunFixture, "a project that fails still delivers the rows that it had computed") {
  struct BrokenLog final : Log {
    void write(Level /*level*/, std::string_view /*message*/) override { throw Error("the log is gone"); }
  } broken_log;
  add_project("only", relay());
  add_source("only/Taken", numbered_rows(3) + "no time,3\n");
  add_sink("only/Passed", "out.csv");
  Supervisor running(topology, endpoints(), broken_log);
  running.start(Supervisor::Kind::Recorded);
  CHECK(result_of(running).failures == Lines{"the log is gone"});
  CHECK(folder.read("out.csv") == numbered_rows(3));
}

TEST_CASE_FIXTURE(Chain, "a source that cannot be opened leaves the outputs as they were") {
  folder.write("out.csv", "earlier");
  toml += "[[sources]]\nstream = 'first/Taken'\nfile = 'absent.csv'\n";
  CHECK_CONTAINS(error_of([&] { run(); }), "absent.csv");
  CHECK(folder.read("out.csv") == "earlier");
}

TEST_CASE_FIXTURE(Chain, "stopping ends a run that has no end, and all that was read is written") {
  add_endless_project();
  add_sink("endless/Passed", "endless.csv");
  std::latch is_under_way(1);
  Endpoints ends = endpoints();
  watch(ends.sinks[1].sink, [&](std::size_t rows) {
    if (rows == 50) is_under_way.count_down();
  });
  Supervisor running(topology, std::move(ends), log, kTinyChannels);
  running.start(Supervisor::Kind::Recorded);
  is_under_way.wait();
  running.stop();
  const RunResult result = result_of(running);
  CHECK(result.failures == Lines{});
  CHECK(result.rows_written == result.rows_read);
}

}  // namespace
}  // namespace weir::testing
