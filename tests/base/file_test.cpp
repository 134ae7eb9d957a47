#include "base/io/file.hpp"

#include "support/memory_file.hpp"
#include "support/messages.hpp"
#include "support/pipe.hpp"
#include "support/temporary_folder.hpp"

namespace weir::testing {
namespace {

struct LocalFiles {
  TemporaryFolder folder;
  std::unique_ptr<FileSystem> files = local_file_system();

  std::optional<std::string> identity(const std::string& name) const {
    return files->identity(folder.path(name), FileSystem::Use::Write);
  }
};

TEST_CASE_FIXTURE(LocalFiles, "creating a file empties it, and reading reports the progress") {
  const std::string path = folder.write("a", "what was there before");
  const auto writer = files->create(path);
  writer->write("new");
  writer->close();
  const auto reader = files->open(path);
  CHECK(read_all(*reader) == "new");
  CHECK(reader->progress().done == 3);
  CHECK(reader->progress().total == 3);
  CHECK(files->is_file(path));
  CHECK_FALSE(files->is_file(folder.path()));
}

TEST_CASE_FIXTURE(LocalFiles, "a failure names the file and the cause") {
  const std::string absent = folder.path("no/a");
  CHECK(error_of([&] { files->open(absent); }) == "cannot read " + absent + ": No such file or directory");
  CHECK(error_of([&] { files->create(absent); }) == "cannot write " + absent + ": No such file or directory");
  CHECK(error_of([&] { files->open(folder.path()); }) == "cannot read " + folder.path() + ": Is a directory");
  CHECK(error_of([&] { files->create("/dev/full")->write("x"); }) ==
        "cannot write /dev/full: No space left on device");
}

TEST_CASE_FIXTURE(LocalFiles, "reading an empty pipe returns no bytes, which is not its end") {
  Pipe pipe;
  const auto reader = files->open(pipe.reading_path());
  std::array<char, 8> buffer{};
  CHECK(reader->read(buffer) == 0);
  pipe.send("ab");
  pipe.close_writing_end();
  CHECK(read_all(*reader) == "ab");
  CHECK_FALSE(reader->progress().total);
}

TEST_CASE_FIXTURE(LocalFiles, "paths to one file have one identity, whether or not it exists") {
  std::filesystem::create_hard_link(folder.write("a", ""), folder.path("hard"));
  folder.write("sub/b", "");
  std::filesystem::create_symlink("a", folder.path("soft"));
  std::filesystem::create_symlink("new", folder.path("dangling"));
  REQUIRE(identity("a"));
  CHECK(identity("hard") == identity("a"));
  CHECK(identity("soft") == identity("a"));
  CHECK(identity("sub/b") != identity("a"));
  CHECK(identity("dangling") == identity("sub/../new"));
  CHECK(identity("new") != identity("other"));
  CHECK_FALSE(files->identity("/dev/null", FileSystem::Use::Write));
}

TEST_CASE_FIXTURE(LocalFiles, "source text is read whole, up to its limit") {
  const std::string text(100'000, 'x');
  CHECK(read_source_text(*files, folder.write("m.sql", text)) == text);
  CHECK_CONTAINS(error_of([&] { read_source_text(*files, "/dev/zero"); }), "at most 16 MiB");
}

}  // namespace
}  // namespace weir::testing
