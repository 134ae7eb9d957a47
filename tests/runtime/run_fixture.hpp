// The fixture for tests that run several projects, with file sources and sinks, under a Supervisor.
#pragma once

#include <fmt/core.h>

#include "connectors/file_connectors.hpp"
#include "formats/value/value_text.hpp"
#include "runtime/supervisor.hpp"
#include "support/memory_log.hpp"
#include "support/messages.hpp"
#include "support/temporary_folder.hpp"

namespace weir::testing {

constexpr ChannelSize kTinyChannels{.batch_rows = 1, .batches = 1};

inline std::string second_text(std::int64_t second) { return timestamp_text(second * kSecond); }

/// CSV with the ids from 0 on, `per_second` of them to each second.
inline std::string numbered_rows(int count, int per_second = 1) {
  std::string csv = "time,id\n";
  for (int id = 0; id < count; ++id) csv += fmt::format("{},{}\n", second_text(id / per_second), id);
  return csv;
}

/// Builds a config in a folder of its own, and runs it.
struct RunFixture {
  /// `keys` are lines of TOML.
  void add_project(const std::string& name, std::string_view sql, std::string_view keys = "") {
    folder.write(name + ".sql", sql);
    toml += fmt::format("[projects.{0}]\nmodule = '{0}.sql'\n{1}\n", name, keys);
  }

  void add_source(std::string_view stream, std::string_view rows, std::string_view format = "csv") {
    const std::string file = fmt::format("source{}.{}", source_count++, format);
    folder.write(file, rows);
    toml += fmt::format("[[sources]]\nstream = '{}'\nfile = '{}'\n", stream, file);
  }

  void add_sink(std::string_view stream, std::string_view file) {
    toml += fmt::format("[[sinks]]\nstream = '{}'\nfile = '{}'\n", stream, file);
  }

  void compile() {
    config = read_config(folder.write("weir.toml", toml), *files);
    config.registry = file_connectors();
    config.prepare();
    topology = compile_topology(config, *files, log);
  }

  Endpoints endpoints() {
    if (topology.projects.empty()) compile();
    return make_endpoints(config, topology, *files, log);
  }

  static RunResult result_of(Supervisor& run) {
    // The timeout only turns a hang into a failure.
    REQUIRE(run.ends_within(std::chrono::minutes(2)));
    return run.result();
  }

  RunResult run(Endpoints ends, const ChannelSize& size = {}) {
    Supervisor running(topology, std::move(ends), log, size);
    running.start(Supervisor::Kind::Recorded);
    return result_of(running);
  }

  RunResult run(const ChannelSize& size = {}) { return run(endpoints(), size); }

  TemporaryFolder folder;
  std::unique_ptr<FileSystem> files = local_file_system();
  MemoryLog log;
  std::string toml;
  int source_count = 0;
  Config config;
  Topology topology;
};

/// A module that passes on the rows for which `condition` holds.
inline std::string relay(std::string_view condition = "true") {
  return fmt::format(
      "CREATE INPUT STREAM Taken (time timestamp, id long) TIME time;"
      "CREATE OUTPUT STREAM Passed AS SELECT * FROM Taken WHERE {};",
      condition);
}

/// The line of config that binds a relay to the relay called `publisher`.
inline std::string bound_to(std::string_view publisher) {
  return fmt::format("bindings.Taken = 'weir:/{}/Passed'\n", publisher);
}

}  // namespace weir::testing
