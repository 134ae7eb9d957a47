#include "base/io/text_decoding.hpp"

#include <bit>
#include <cerrno>

#include <fmt/core.h>
#include <iconv.h>

#include <weir/error.hpp>

#include "base/text.hpp"

namespace weir {
namespace {

// No encoding turns one byte into more bytes of UTF-8 than this, so all that is read fits the output buffer.
constexpr std::size_t kMaxUtf8Growth = 12;

using Converter = std::unique_ptr<void, decltype([](iconv_t converter) { iconv_close(converter); })>;

// Returns a converter from `encoding` to UTF-8, or null for an unknown encoding. An empty name and a name
// with '/' count as unknown: the first would mean the locale's encoding, and //IGNORE would lose text.
Converter converter_from(const std::string& encoding) {
  if (trimmed(encoding).empty() || encoding.find('/') != std::string::npos) return nullptr;
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  return Converter(std::bit_cast<std::intptr_t>(converter) == -1 ? nullptr : converter);
}

class DecodingReader final : public ByteReader {
 public:
  DecodingReader(ByteReader& file, const std::string& encoding, std::string name)
      : file_(file), encoding_(encoding), name_(std::move(name)), converter_(converter_from(encoding)) {
    if (!converter_)
      throw Error(fmt::format("cannot read {}: there is no encoding '{}'", name_, excerpt(encoding)));
  }

  std::optional<std::size_t> read(std::span<char> buffer) override {
    if (has_invalid_bytes_) fail();
    const std::size_t kept = undecoded_.size();
    undecoded_.resize(kept + buffer.size() / kMaxUtf8Growth);
    const auto size = file_.read(std::span(undecoded_).subspan(kept));
    undecoded_.resize(kept + size.value_or(0));
    if (!size && kept != 0) fail();
    if (!size && has_flushed_) return std::nullopt;
    has_flushed_ = !size;

    char* in = undecoded_.data();
    char* out = buffer.data();
    std::size_t in_left = undecoded_.size();
    std::size_t out_left = buffer.size();
    // At the end of the file, a null input flushes iconv: some encodings hold a letter back until they know
    // that no accent follows.
    const std::size_t result = iconv(converter_.get(), size ? &in : nullptr, &in_left, &out, &out_left);
    has_invalid_bytes_ = result == static_cast<std::size_t>(-1) && errno == EILSEQ;
    decoded_ += undecoded_.size() - in_left;
    undecoded_.erase(0, undecoded_.size() - in_left);
    return buffer.size() - out_left;
  }

  Progress progress() const override { return file_.progress(); }

 private:
  [[noreturn]] void fail() const {
    throw Error(fmt::format("cannot read {}: from byte {} on it is not {}, as the option encoding says",
                            name_, with_thousands(decoded_ + 1), excerpt(encoding_)));
  }

  ByteReader& file_;
  std::string encoding_;
  std::string name_;
  Converter converter_;
  std::string undecoded_;
  std::uint64_t decoded_ = 0;
  bool has_invalid_bytes_ = false;
  bool has_flushed_ = false;
};

}  // namespace

bool is_known_encoding(const std::string& encoding) { return converter_from(encoding) != nullptr; }

std::unique_ptr<ByteReader> decoding_reader(ByteReader& file, const std::string& encoding, std::string name) {
  return std::make_unique<DecodingReader>(file, encoding, std::move(name));
}

}  // namespace weir
