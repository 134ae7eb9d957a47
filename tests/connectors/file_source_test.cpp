#include "base/io/gzip.hpp"
#include "connectors/common/row_sorter.hpp"
#include "connectors/connector_fixture.hpp"
#include "support/memory_file.hpp"
#include "support/pipe.hpp"

namespace weir::testing {
namespace {

struct FileSourceFixture : ConnectorFixture {
  std::unique_ptr<Source> opened(const std::string& path) {
    auto made = source("file", {{"file", path}, {"time_format", "epoch"}});
    open(*made);
    return made;
  }

  std::string refusal(const Keys& keys) {
    return error_of([&] { source("file", keys); });
  }
};

TEST_CASE_FIXTURE(FileSourceFixture,
                  "a batch's entries have their time, and an origin if they are rejected or out of order") {
  const std::string path = folder.write("t.csv", "time,symbol\n5,A\n5,B\n3,C\n4,D\n9,E,x\n6,F\n");
  Batch batch(100);
  CHECK_FALSE(read(*opened("t.csv"), batch));
  CHECK(lines_of(batch) ==
        Lines{"1970-01-01T00:00:05Z|A", "1970-01-01T00:00:05Z|B",
              "1970-01-01T00:00:03Z|C @" + path + ":4 <3,C>", "1970-01-01T00:00:04Z|D @" + path + ":5 <4,D>",
              "1970-01-01T00:00:09Z|E !2 the row has 3 cells, but the header has 2 @" + path + ":6 <9,E,x>",
              "1970-01-01T00:00:06Z|F"});
  std::vector<Nanos> times;
  for (const Batch::Entry& entry : batch.entries()) times.push_back(entry.time);
  CHECK(times == std::vector{5 * kSecond, 5 * kSecond, 3 * kSecond, 4 * kSecond, kNoTime, 6 * kSecond});
}

TEST_CASE_FIXTURE(FileSourceFixture, "with no TIME column, no entry has a time or counts as out of order") {
  time_column.reset();
  folder.write("t.csv", "time,symbol\n5,A\n3,B\n");
  Batch batch(100);
  read(*opened("t.csv"), batch);
  CHECK(lines_of(batch) == Lines{"1970-01-01T00:00:05Z|A", "1970-01-01T00:00:03Z|B"});
  CHECK(batch.entries().at(0).time == kNoTime);
}

TEST_CASE_FIXTURE(FileSourceFixture, "a batch owns its strings and defaults, and outlives its source") {
  schema[1].default_value = "a default too long to be held inline";
  folder.write("t.csv", "time,symbol\n0,\"a\"\"b\"\n0,\n0,\"c\"\"d\"\n");
  Batch batch(100);
  read(*opened("t.csv"), batch);
  CHECK(lines_of(batch) == Lines{"1970-01-01T00:00:00Z|a\"b",
                                 "1970-01-01T00:00:00Z|a default too long to be held inline",
                                 "1970-01-01T00:00:00Z|c\"d"});
}

TEST_CASE_FIXTURE(FileSourceFixture, "a long file comes whole and in order, and progress reaches its size") {
  std::string bytes = "time,symbol\n";
  Lines expected;
  for (int i = 0; i < 30'000; ++i) {
    bytes += fmt::format("{},S{}\n", timestamp_text(i * kSecond), i);
    expected.push_back(fmt::format("{}|S{}", timestamp_text(i * kSecond), i));
  }
  const auto file = source("file", {{"file", folder.write("t.csv", bytes)}});
  CHECK(file->progress().done == 0);
  CHECK((all_lines(*file, 999) == expected));
  CHECK(file->progress().done == bytes.size());
  CHECK(file->progress().total == bytes.size());
}

TEST_CASE_FIXTURE(FileSourceFixture, "a pipe's rows are handed over as they come, and half a row waits") {
  Pipe pipe;
  pipe.send("time,symbol\n1,A\n2,");
  const auto file = opened(pipe.reading_path());
  Batch batch(100);
  CHECK(read(*file, batch));
  CHECK(lines_of(batch) == Lines{"1970-01-01T00:00:01Z|A"});
  batch.clear();
  CHECK(read(*file, batch));
  CHECK(batch.entries().empty());
  pipe.send("B");
  pipe.close_writing_end();
  CHECK(read(*file, batch));
  CHECK_FALSE(read(*file, batch));
  CHECK(lines_of(batch) == Lines{"1970-01-01T00:00:02Z|B"});
}

TEST_CASE_FIXTURE(FileSourceFixture, "the whole rows of a gzip file that is cut off still count") {
  std::string packed;
  const auto writer = gzip_writer(std::make_unique<MemoryWriter>(packed));
  writer->write("time,symbol\n1,A\n2,perhaps cut");
  writer->close();
  folder.write("t.CSV.GZ", packed.substr(0, packed.size() - 4));
  Batch batch(100);
  CHECK_CONTAINS(error_of([&] { read(*opened("t.CSV.GZ"), batch); }), "t.CSV.GZ: the gzip data is cut off");
  CHECK(lines_of(batch) == Lines{"1970-01-01T00:00:01Z|A"});
}

TEST_CASE_FIXTURE(FileSourceFixture, "the file and its header are first touched by open") {
  const auto file = source("file", {{"file", "t.csv"}});
  CHECK(file->path() == folder.path("t.csv"));
  CHECK_CONTAINS(error_of([&] { open(*file); }), "t.csv: No such file");
  folder.write("t.csv", "symbol\n");
  CHECK_CONTAINS(error_of([&] { open(*file); }), "no column 'time'");
}

TEST_CASE_FIXTURE(FileSourceFixture, "a hyphen is standard input, whatever the folder") {
  const auto file = source("file", {{"file", "-"}});
  CHECK(file->path() == "-");
  CHECK(file->name() == "<stdin>");
}

TEST_CASE_FIXTURE(FileSourceFixture, "what a file source cannot do is refused") {
  CHECK_CONTAINS(refusal({{"file", "*.csv"}, {"follow", "true"}}), "only a plain file can be followed");
  CHECK_CONTAINS(refusal({{"file", "t"}, {"format", "xml"}}), "'format' cannot be 'xml'");
  CHECK_CONTAINS(refusal({{"file", "t"}, {"follow", "true"}, {"sort", "true"}}), "cannot be sorted");
  CHECK_CONTAINS(refusal({{"file", "t"}, {"delimiter", ";;"}}), "'delimiter' cannot be ';;'");
  CHECK_CONTAINS(refusal({{"file", "t"}, {"match.e", "x"}}), "'match' is for JSON Lines");
  CHECK_CONTAINS(refusal({{"file", "t.json"}, {"match", "e"}}), "'match' takes keys and their values");
  CHECK_CONTAINS(refusal({{"file", "t.json"}, {"header", "false"}}), "'header' is for CSV");
  CHECK_CONTAINS(refusal({{"file", "t"}, {"decimal", "comma"}}), "'decimal' cannot be 'comma'");
  CHECK_CONTAINS(refusal({{"file", "t"}, {"time_format", "MM/dd/yyyy"}}), "has no specifier");
  CHECK_CONTAINS(refusal({{"file", "t"}, {"time_format", "%Q"}}), "not known, %Q");
  CHECK_CONTAINS(refusal({{"file", "t"}, {"timezone", "America/New York"}}),
                 "did you mean 'America/New_York'?");
  CHECK_CONTAINS(refusal({{"file", "t"}, {"encoding", "latin1//IGNORE"}}), "there is no encoding");
  CHECK_CONTAINS(refusal({{"file", "t"}, {"sort", "up"}}), "'sort' cannot be 'up'");
  CHECK_CONTAINS(refusal({{"file", "t"}, {"batch", "1"}}), "unknown key 'batch'");
  CHECK_CONTAINS(refusal({{"file", ""}}), "the name of the file is empty");
  CHECK_NOTHROW(source("file", {{"file", "t.json"}, {"format", "csv"}}));
}

TEST_CASE_FIXTURE(ConnectorFixture, "a sort refuses more rows than its limit") {
  const RowLayout layout(Schema{{"n", Type::Long}});
  const std::vector<std::byte> row = row_of(layout, {1});
  const auto add_rows = [&](RowBatch& rows) {
    while (rows.size() < 100) batch_of(rows).add({row.data(), 0});
    return true;
  };
  Settings keys;
  keys.set({"sort", "reverse"});
  RowSorter sorter({keys, "", "T", layout, {}, *files, log, file_connectors()}, 8192);
  CHECK_NOTHROW(sorter.take(add_rows, "t.csv"));
  sorter.take(add_rows, "t.csv");
  CHECK_CONTAINS(error_of([&] { sorter.take(add_rows, "t.csv"); }), "t.csv: its rows take more than 8 KiB");
}

}  // namespace
}  // namespace weir::testing
