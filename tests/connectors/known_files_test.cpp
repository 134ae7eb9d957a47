// Tests that the offsets which release 0.3.0 stored for files still count.
#include "connectors/file/known_files.hpp"

#include "base/io/gzip.hpp"
#include "connectors/connector_fixture.hpp"
#include "formats/binary/binary_codec.hpp"

namespace weir::testing {
namespace {

struct OldOffsetFixture : ConnectorFixture {
  /// Returns how many rows of the file are repeats, if release 0.3.0 took 2 rows from all of `bytes`.
  std::uint64_t repeats_in(const std::string& name, const std::string& bytes) {
    Offsets offsets{{{name, {.bytes = {}, .rows = 2}}}};
    BinaryWriter out(offsets.parts[name].bytes);
    out.number(bytes.size());
    out.number(crc32_of(bytes));
    out.number(crc32_of(bytes));
    out.text("1@1");

    Settings settings;
    settings.set({"file", name});
    const Registry& registry = file_connectors();
    KnownFiles known({settings, folder.path(), "T", RowLayout(schema), time_column, *files, log, registry});
    known.load(offsets);
    Batch batch(1);
    RowBatch rows = handle_of(batch);
    known.resume(FileChoice::of(folder.path(name), settings, registry))
        .annotate(rows, 0, FileOffsetTracker::Extent::Broken);
    return control_message_in(batch.entries().front()).repeats;
  }
};

TEST_CASE_FIXTURE(OldOffsetFixture, "an offset of 0.3.0 resumes a file, unless its last line has grown") {
  folder.write("a.csv", "n\n1\n2\n3\n");
  CHECK(repeats_in("a.csv", "n\n1\n2") == 2);
  CHECK(repeats_in("a.csv", "n\n1\n4") == 0);
  folder.write("a.csv", "n\n1\n20\n");
  CHECK_CONTAINS(error_of([&] { repeats_in("a.csv", "n\n1\n2"); }), "has grown since");
}

TEST_CASE_FIXTURE(OldOffsetFixture, "an offset of 0.3.0 recognizes a gzip file by its packed bytes") {
  const auto file = gzip_writer(files->create(folder.path("a.csv.gz")));
  file->write("n\n1\n2\n");
  file->close();
  CHECK(repeats_in("a.csv.gz", folder.read("a.csv.gz")) == 2);
}

}  // namespace
}  // namespace weir::testing
