#include "connectors/connector_fixture.hpp"
#include "support/pipe.hpp"

namespace weir::testing {
namespace {

struct FileSinkFixture : ConnectorFixture {
  void write_row(Sink& sink, const std::string& symbol) const {
    const std::vector<Value> values{0, symbol};
    const auto row = row_of(RowLayout(schema), values);
    Batch batch(1);
    batch.add({.row = row.data()});
    sink.write(handle_of(batch), 1);
  }

  void write_file(const Keys& keys, const Lines& symbols) {
    const auto sink = file_sink(keys);
    open(*sink);
    for (const std::string& symbol : symbols) write_row(*sink, symbol);
    sink->close();
  }
};

TEST_CASE_FIXTURE(FileSinkFixture,
                  "a sink leaves its file alone until open, and writes a header with no rows") {
  folder.write("o.csv", "earlier");
  CHECK(file_sink({{"file", "o.csv"}})->path() == folder.path("o.csv"));
  CHECK(folder.read("o.csv") == "earlier");
  write_file({{"file", "o.csv"}}, {});
  CHECK(folder.read("o.csv") == "time,symbol\n");
}

TEST_CASE_FIXTURE(FileSinkFixture, "a sink guards formulas only when asked") {
  write_file({{"file", "o.csv"}, {"spreadsheet", "false"}}, {"=1"});
  CHECK(folder.read("o.csv") == "time,symbol\n1970-01-01T00:00:00Z,=1\n");
  write_file({{"file", "o.csv"}, {"spreadsheet", "true"}}, {"=1"});
  CHECK(folder.read("o.csv") == "time,symbol\n1970-01-01T00:00:00Z,'=1\n");
}

TEST_CASE_FIXTURE(FileSinkFixture,
                  "a sink compresses a file whose name ends in .gz, and a source reads it back") {
  write_file({{"file", "o.csv.gz"}}, {"A", "B"});
  CHECK(folder.read("o.csv.gz").starts_with("\x1F\x8B"));
  CHECK(all_lines(*source("file", {{"file", "o.csv.gz"}})) ==
        Lines{"1970-01-01T00:00:00Z|A", "1970-01-01T00:00:00Z|B"});
}

TEST_CASE_FIXTURE(FileSinkFixture, "a pipe gets the rows of each batch at once") {
  Pipe pipe;
  const auto sink = file_sink({{"file", pipe.writing_path()}});
  open(*sink);
  CHECK(pipe.take_waiting_bytes() == "time,symbol\n");
  write_row(*sink, "A");
  CHECK(pipe.take_waiting_bytes() == "1970-01-01T00:00:00Z,A\n");
}

TEST_CASE_FIXTURE(FileSinkFixture, "a full disk is an error for a sink, compressed or not") {
  for (const char* name : {"o.csv", "o.csv.gz"}) {
    std::filesystem::create_symlink("/dev/full", folder.path(name));
    CHECK(error_of([&] { write_file({{"file", name}}, {"A"}); }) ==
          "cannot write " + folder.path(name) + ": No space left on device");
  }
}

TEST_CASE_FIXTURE(FileSinkFixture, "a sink's keys are checked") {
  const auto refusal = [&](const Keys& keys) { return error_of([&] { file_sink(keys); }); };
  CHECK_CONTAINS(refusal({{"file", "o.jsonl"}, {"spreadsheet", "true"}}), "'spreadsheet' is for CSV");
  CHECK_CONTAINS(refusal({{"file", "-"}, {"spreadsheet", "maybe"}}), "'spreadsheet' must be of type bool");
  CHECK_CONTAINS(refusal({{"file", "-"}, {"spredsheet", "true"}}), "did you mean 'spreadsheet'?");
  CHECK(file_sink({{"file", "-"}})->name() == "<stdout>");
}

}  // namespace
}  // namespace weir::testing
