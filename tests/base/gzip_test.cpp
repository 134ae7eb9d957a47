#include "base/io/gzip.hpp"

#include <random>

#include "support/memory_file.hpp"
#include "support/messages.hpp"

namespace weir::testing {
namespace {

std::string packed(std::string_view bytes) {
  std::string file;
  const auto writer = gzip_writer(std::make_unique<MemoryWriter>(file));
  writer->write(bytes);
  writer->close();
  return file;
}

std::unique_ptr<ByteReader> reader_of(std::string file, std::size_t chunk_size = std::string::npos) {
  return gzip_reader(std::make_unique<MemoryReader>(std::move(file), chunk_size), "t.gz");
}

TEST_CASE("gzip returns what was compressed, and its progress is in compressed bytes") {
  std::mt19937 random(1);
  for (const std::size_t size : {0, 1, 4096, 300'000}) {
    std::string bytes(size, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random());
    const std::string file = packed(bytes);
    const auto reader = reader_of(file);
    CHECK(read_all(*reader) == bytes);
    CHECK(reader->progress().done == file.size());
  }
}

TEST_CASE("all the members of a gzip file are read, at every chunk size") {
  const std::string file = packed("one,") + packed("") + packed("two");
  for (std::size_t size = 1; size <= file.size(); ++size)
    CHECK(read_all(*reader_of(file, size)) == "one,two");
}

TEST_CASE("a gzip file that is cut off gives the bytes before the cut, and then an error") {
  const std::string first = packed("first,");
  const std::string file = first + packed("second");
  for (std::size_t size = 0; size < file.size(); ++size) {
    if (size == first.size()) continue;
    CAPTURE(size);
    std::string bytes;
    CHECK(error_of([&] { append_all(bytes, *reader_of(file.substr(0, size))); }) ==
          "cannot read t.gz: the gzip data is cut off");
    CHECK(std::string("first,second").starts_with(bytes));
    if (size > first.size()) CHECK(bytes.starts_with("first,"));
  }
}

TEST_CASE("damage to a gzip file is an error") {
  std::string wrong_checksum = packed("text");
  wrong_checksum[wrong_checksum.size() - 5] ^= 1;
  for (const std::string& file : Lines{wrong_checksum, packed("text") + "junk", "a,b\n"}) {
    CHECK_CONTAINS(error_of([&] { read_all(*reader_of(file)); }), "t.gz: it is damaged, or is not gzip");
  }
}

TEST_CASE("compressing onto a full disk fails, at the latest on close") {
  const auto writer = gzip_writer(local_file_system()->create("/dev/full"));
  const std::string error = error_of([&] {
    writer->write("text");
    writer->close();
  });
  CHECK(error == "cannot write /dev/full: No space left on device");
}

TEST_CASE("the checksum of many bytes at once is that of one byte at a time") {
  CHECK(crc32_of("123456789") == 0xCBF4'3926);
  std::string bytes;
  std::uint32_t expected = 0;
  for (std::size_t size = 1; size <= 600; ++size) {
    bytes += static_cast<char>(expected >> 7U);
    expected = crc32_of({&bytes.back(), 1}, expected);
    const std::string_view all = bytes;
    REQUIRE(crc32_of(all) == expected);
    REQUIRE(crc32_of(all.substr(size / 3), crc32_of(all.substr(0, size / 3))) == expected);
    REQUIRE(crc32_of({}, expected) == expected);
  }
}

}  // namespace
}  // namespace weir::testing
