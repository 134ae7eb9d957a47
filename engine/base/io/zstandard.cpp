#include "base/io/zstandard.hpp"

#include <new>
#include <utility>
#include <vector>

#include <fmt/core.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <weir/error.hpp>

namespace weir {
namespace {

class ZstdReader final : public ByteReader {
 public:
  ZstdReader(std::unique_ptr<ByteReader> compressed, std::string name)
      : compressed_(std::move(compressed)), name_(std::move(name)) {
    if (!context_) throw std::bad_alloc();
  }

  std::optional<std::size_t> read(std::span<char> buffer) override {
    ZSTD_outBuffer output{buffer.data(), buffer.size(), 0};
    while (true) {
      check_status();
      if (input_.pos < input_.size || has_more_output_)
        status_ = ZSTD_decompressStream(context_.get(), &output, &input_);
      has_more_output_ = status_ != 0 && output.pos == output.size;
      if (output.pos != 0) return output.pos;
      check_status();
      if (input_.pos < input_.size) continue;
      std::optional<std::size_t> size = compressed_->read(chunk_);
      if (!size && (status_ != 0 || input_.size == 0)) fail("the zstd data is cut off");
      if (size.value_or(0) == 0) return size;
      input_ = {chunk_.data(), *size, 0};
    }
  }

  Progress progress() const override {
    Progress progress = compressed_->progress();
    progress.done -= input_.size - input_.pos;
    return progress;
  }

 private:
  void check_status() const {
    if (ZSTD_getErrorCode(status_) == ZSTD_error_frameParameter_windowTooLarge)
      fail("it was compressed with a window of more than 128 MiB, which is the limit");
    if (ZSTD_isError(status_) != 0)
      fail(fmt::format("it is damaged, or is not zstd ({})", ZSTD_getErrorName(status_)));
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw Error(fmt::format("cannot read {}: {}", name_, cause));
  }

  std::unique_ptr<ByteReader> compressed_;
  std::string name_;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  std::vector<char> chunk_ = std::vector<char>(ZSTD_DStreamInSize());
  ZSTD_inBuffer input_{};
  /// The latest result of ZSTD_decompressStream, which is 0 between frames.
  std::size_t status_ = 0;
  /// Whether the context may hold output that needs no more input. Calls that can do nothing are avoided, as
  /// libzstd takes a series of them for an error.
  bool has_more_output_ = false;
};

class ZstdWriter final : public FileWriter {
 public:
  explicit ZstdWriter(std::unique_ptr<FileWriter> compressed) : compressed_(std::move(compressed)) {
    if (!context_) throw std::bad_alloc();
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
  }

  void write(std::string_view bytes) override {
    for (ZSTD_inBuffer input{bytes.data(), bytes.size(), 0}; input.pos < input.size;)
      compress_some(input, ZSTD_e_continue);
  }

  void close() override {
    for (ZSTD_inBuffer nothing{}; compress_some(nothing, ZSTD_e_end) != 0;) {
    }
    compressed_->close();
  }

 private:
  /// Returns how many bytes the context has yet to put out.
  std::size_t compress_some(ZSTD_inBuffer& input, ZSTD_EndDirective directive) {
    ZSTD_outBuffer output{chunk_.data(), chunk_.size(), 0};
    const std::size_t left = ZSTD_compressStream2(context_.get(), &output, &input, directive);
    if (ZSTD_isError(left) != 0) throw Error(fmt::format("cannot compress: {}", ZSTD_getErrorName(left)));
    compressed_->write({chunk_.data(), output.pos});
    return left;
  }

  std::unique_ptr<FileWriter> compressed_;
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::vector<char> chunk_ = std::vector<char>(ZSTD_CStreamOutSize());
};

}  // namespace

std::unique_ptr<ByteReader> zstd_reader(std::unique_ptr<ByteReader> compressed, std::string name) {
  return std::make_unique<ZstdReader>(std::move(compressed), std::move(name));
}

std::unique_ptr<FileWriter> zstd_writer(std::unique_ptr<FileWriter> compressed) {
  return std::make_unique<ZstdWriter>(std::move(compressed));
}

}  // namespace weir
