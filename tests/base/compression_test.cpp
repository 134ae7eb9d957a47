#include <random>

#include "base/io/file_compression.hpp"
#include "support/memory_file.hpp"
#include "support/messages.hpp"

namespace weir::testing {
namespace {

std::string zstd_frame(std::string_view bytes) {
  std::string file;
  const auto writer = compressing_writer(std::make_unique<MemoryWriter>(file), FileCompression::Zstd);
  writer->write(bytes);
  writer->close();
  return file;
}

std::unique_ptr<ByteReader> zstd_reader_of(std::string file, std::size_t chunk_size = std::string::npos) {
  return decompressing_reader(std::make_unique<MemoryReader>(std::move(file), chunk_size), "t.zst");
}

TEST_CASE("zstd returns what was compressed, and its progress is in compressed bytes") {
  std::mt19937 random(1);
  for (const unsigned kinds_of_byte : {2, 256}) {
    for (const std::size_t size : {0, 1, 4096, 131'072, 300'000}) {
      std::string bytes(size, '\0');
      for (char& byte : bytes) byte = static_cast<char>(random() % kinds_of_byte);
      const std::string file = zstd_frame(bytes);
      const auto reader = zstd_reader_of(file);
      CHECK((read_all(*reader) == bytes));
      CHECK(reader->progress().done == file.size());
    }
  }
}

TEST_CASE("all the frames of a zstd file are read, at every chunk size") {
  const std::string file = zstd_frame("one,") + zstd_frame("") + zstd_frame("two");
  for (std::size_t size = 1; size <= file.size(); ++size)
    CHECK(read_all(*zstd_reader_of(file, size)) == "one,two");
}

TEST_CASE("a zstd file that is cut off gives the frames before the cut, and then an error") {
  const std::string first = zstd_frame("first,");
  const std::string file = first + zstd_frame("second");
  for (std::size_t size = 0; size < file.size(); ++size) {
    if (size == first.size()) continue;
    CAPTURE(size);
    std::string bytes;
    CHECK(error_of([&] { append_all(bytes, *zstd_reader_of(file.substr(0, size))); }) ==
          "cannot read t.zst: the zstd data is cut off");
    CHECK(std::string("first,second").starts_with(bytes));
    if (size > first.size()) CHECK(bytes.starts_with("first,"));
  }
}

TEST_CASE("damage to a zstd file is an error") {
  std::string wrong_byte = zstd_frame("text");
  wrong_byte[wrong_byte.size() - 5] ^= 1;
  for (const std::string& file : Lines{wrong_byte, zstd_frame("text") + "some junk", "a,b\n1,2\n"})
    CHECK_CONTAINS(error_of([&] { read_all(*zstd_reader_of(file)); }),
                   "t.zst: it is damaged, or is not zstd");
}

}  // namespace
}  // namespace weir::testing
