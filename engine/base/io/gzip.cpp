#include "base/io/gzip.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <new>

#define ZLIB_CONST
#include <fmt/core.h>
#include <zlib.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <weir/error.hpp>

#include "base/text.hpp"

namespace weir {
namespace {

// Adding 16 asks zlib for gzip's header and trailer.
constexpr int kGzipWindowBits = MAX_WBITS + 16;
constexpr int kDefaultMemoryLevel = 8;
constexpr std::size_t kChunkSize = std::size_t{64} * 1024;

// zlib counts in 32 bits.
uInt size_for_zlib(std::size_t size) { return std::min<std::size_t>(size, std::numeric_limits<uInt>::max()); }

int window_bits_for(std::string_view compressed, Compression compression) {
  if (compression == Compression::Gzip) return kGzipWindowBits;
  // RFC 1950 makes a header's first two bytes a multiple of 31. Negative bits tell zlib that there is none.
  const auto byte = [&](std::size_t at) -> unsigned { return static_cast<unsigned char>(compressed[at]); };
  const bool has_header =
      compressed.size() >= 2 && (byte(0) & 0x0FU) == Z_DEFLATED && ((byte(0) << 8U) | byte(1)) % 31 == 0;
  return has_header ? MAX_WBITS : -MAX_WBITS;
}

class GzipReader final : public ByteReader {
 public:
  GzipReader(std::unique_ptr<ByteReader> compressed, std::string name)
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

  std::unique_ptr<ByteReader> compressed_;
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

std::unique_ptr<ByteReader> gzip_reader(std::unique_ptr<ByteReader> compressed, std::string name) {
  return std::make_unique<GzipReader>(std::move(compressed), std::move(name));
}

std::string inflated(std::string_view compressed, Compression compression, std::size_t max_bytes) {
  z_stream stream{};
  if (inflateInit2(&stream, window_bits_for(compressed, compression)) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_streamp)> ending(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<const Bytef*>(compressed.data());
  stream.avail_in = size_for_zlib(compressed.size());
  std::string bytes;
  for (std::size_t size = 0;;) {
    if (size == bytes.size()) bytes.resize(std::min(max_bytes + 1, (2 * size) + (4 * compressed.size()) + 1));
    stream.next_out = reinterpret_cast<Bytef*>(bytes.data() + size);
    const uInt room = stream.avail_out = size_for_zlib(bytes.size() - size);
    const int status = inflate(&stream, Z_NO_FLUSH);
    size += room - stream.avail_out;
    if (size > max_bytes) throw Error(fmt::format("it inflates to more than {}", size_text(max_bytes)));
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status != Z_OK && status != Z_STREAM_END)
      throw Error(fmt::format("it is damaged, or is not {} ({})",
                              compression == Compression::Gzip ? "gzip" : "deflate",
                              stream.msg != nullptr ? stream.msg : "it is cut off"));
    if (status != Z_STREAM_END) continue;
    if (stream.avail_in == 0) {
      bytes.resize(size);
      return bytes;
    }
    inflateReset(&stream);
  }
}

std::unique_ptr<FileWriter> gzip_writer(std::unique_ptr<FileWriter> compressed) {
  return std::make_unique<GzipWriter>(std::move(compressed));
}

#ifdef __x86_64__
namespace {

constexpr std::size_t kFoldedBytes = 64;

[[gnu::target("pclmul")]] __m128i fold_onto(__m128i next, __m128i sum, __m128i powers) {
  return next ^ _mm_clmulepi64_si128(sum, powers, 0x00) ^ _mm_clmulepi64_si128(sum, powers, 0x11);
}

// Folds blocks of 64 bytes into 16 bytes with the same checksum, by carry-less multiplication. The constants
// are powers of x modulo the polynomial; see Gopal et al., "Fast CRC Computation for Generic Polynomials".
[[gnu::target("pclmul")]] std::uint32_t crc32_by_folding(std::string_view blocks, std::uint32_t before) {
  const auto load = [&](std::size_t at) {
    return _mm_loadu_si128(reinterpret_cast<const __m128i*>(blocks.data() + at));
  };
  const __m128i by_64_bytes = _mm_set_epi64x(0x1'C6E4'1596, 0x1'5444'2BD4);
  const __m128i by_16_bytes = _mm_set_epi64x(0x0'CCAA'009E, 0x1'7519'97D0);
  __m128i a = load(0) ^ _mm_cvtsi32_si128(static_cast<int>(~before));
  __m128i b = load(16);
  __m128i c = load(32);
  __m128i d = load(48);
  for (std::size_t at = kFoldedBytes; at < blocks.size(); at += kFoldedBytes) {
    a = fold_onto(load(at), a, by_64_bytes);
    b = fold_onto(load(at + 16), b, by_64_bytes);
    c = fold_onto(load(at + 32), c, by_64_bytes);
    d = fold_onto(load(at + 48), d, by_64_bytes);
  }
  a = fold_onto(d, fold_onto(c, fold_onto(b, a, by_16_bytes), by_16_bytes), by_16_bytes);
  return crc32_z(0xFFFF'FFFF, reinterpret_cast<const Bytef*>(&a), sizeof a);
}

}  // namespace
#endif

std::uint32_t crc32_of(std::string_view bytes, std::uint32_t before) {
  // zlib answers a null pointer with 0, whatever came before.
  if (bytes.empty()) return before;
#ifdef __x86_64__
  if (bytes.size() >= kFoldedBytes && __builtin_cpu_supports("pclmul")) {
    const std::size_t size = bytes.size() - bytes.size() % kFoldedBytes;
    before = crc32_by_folding(bytes.substr(0, size), before);
    bytes.remove_prefix(size);
  }
#endif
  return crc32_z(before, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace weir
