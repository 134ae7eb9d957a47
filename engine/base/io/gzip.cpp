#include "base/io/gzip.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <new>

#define ZLIB_CONST
#include <fmt/core.h>
#include <zlib.h>

#include <weir/error.hpp>

namespace weir {
namespace {

// Adding 16 asks zlib for gzip's header and trailer.
constexpr int kGzipWindowBits = MAX_WBITS + 16;
constexpr int kDefaultMemoryLevel = 8;
constexpr std::size_t kChunkSize = std::size_t{64} * 1024;

// zlib counts in 32 bits.
uInt size_for_zlib(std::size_t size) { return std::min<std::size_t>(size, std::numeric_limits<uInt>::max()); }

class GzipReader final : public FileReader {
 public:
  GzipReader(std::unique_ptr<FileReader> compressed, std::string name)
      : compressed_(std::move(compressed)), name_(std::move(name)) {
    if (inflateInit2(&stream_, kGzipWindowBits) != Z_OK) throw std::bad_alloc();
  }

  ~GzipReader() override { inflateEnd(&stream_); }

  std::optional<std::size_t> read(std::span<char> buffer) override {
    const uInt room = size_for_zlib(buffer.size());
    stream_.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream_.avail_out = room;
    while (true) {
      // zlib reports the end of a member, or a fault, again on the next call, so the bytes can be returned
      // first.
      const int status = inflate(&stream_, Z_NO_FLUSH);
      if (stream_.avail_out < room) return room - stream_.avail_out;
      if (status == Z_MEM_ERROR) throw std::bad_alloc();
      if (status == Z_DATA_ERROR) fail(fmt::format("it is damaged, or is not gzip ({})", stream_.msg));
      if (stream_.avail_in == 0) {
        const auto size = compressed_->read(chunk_);
        if (!size && status != Z_STREAM_END) fail("the gzip data is cut off");
        if (size.value_or(0) == 0) return size;
        stream_.next_in = reinterpret_cast<const Bytef*>(chunk_.data());
        stream_.avail_in = size_for_zlib(*size);
      }
      if (status == Z_STREAM_END) inflateReset(&stream_);
    }
  }

  Progress progress() const override {
    Progress progress = compressed_->progress();
    progress.done -= stream_.avail_in;
    return progress;
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    throw Error(fmt::format("cannot read {}: {}", name_, cause));
  }

  std::unique_ptr<FileReader> compressed_;
  std::string name_;
  z_stream stream_{};
  std::array<char, kChunkSize> chunk_{};
};

class GzipWriter final : public FileWriter {
 public:
  explicit GzipWriter(std::unique_ptr<FileWriter> compressed) : compressed_(std::move(compressed)) {
    if (deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kGzipWindowBits, kDefaultMemoryLevel,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
      throw std::bad_alloc();
    }
  }

  ~GzipWriter() override { deflateEnd(&stream_); }

  void write(std::string_view bytes) override {
    while (!bytes.empty()) {
      stream_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
      stream_.avail_in = size_for_zlib(bytes.size());
      bytes.remove_prefix(stream_.avail_in);
      compress_input(Z_NO_FLUSH);
    }
  }

  void close() override {
    compress_input(Z_FINISH);
    compressed_->close();
  }

 private:
  // deflate cannot fail on a valid stream, and has done all it can when it leaves room in the output.
  void compress_input(int flush) {
    do {
      stream_.next_out = reinterpret_cast<Bytef*>(chunk_.data());
      stream_.avail_out = kChunkSize;
      deflate(&stream_, flush);
      compressed_->write({chunk_.data(), kChunkSize - stream_.avail_out});
    } while (stream_.avail_out == 0);
  }

  std::unique_ptr<FileWriter> compressed_;
  z_stream stream_{};
  std::array<char, kChunkSize> chunk_{};
};

}  // namespace

std::unique_ptr<FileReader> gzip_reader(std::unique_ptr<FileReader> compressed, std::string name) {
  return std::make_unique<GzipReader>(std::move(compressed), std::move(name));
}

std::unique_ptr<FileWriter> gzip_writer(std::unique_ptr<FileWriter> compressed) {
  return std::make_unique<GzipWriter>(std::move(compressed));
}

std::uint32_t crc32_of(std::string_view bytes, std::uint32_t before) {
  return crc32_z(before, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace weir
