#include "functions/helpers/strings.hpp"

#include <bit>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "schema/row_copy.hpp"

namespace weir::helpers {

std::int64_t compare_text(const char* a, std::size_t a_size, const char* b, std::size_t b_size) noexcept {
  return std::string_view(a, a_size).compare({b, b_size});
}

std::int64_t count_characters(const char* data, std::size_t size) noexcept {
  return static_cast<std::int64_t>(characters_in({data, size}));
}

std::uint64_t hash_long_text(const char* data, std::size_t size, std::uint64_t seed) noexcept {
  constexpr std::size_t kStride = 16;
  std::uint64_t hash = seed + size;
  const auto mix_in = [&](std::size_t at) {
    std::array<std::uint64_t, 2> words{};
    std::memcpy(words.data(), data + at, kStride);
    hash = multiply_fold(words[0] ^ hash, words[1] ^ std::rotl(seed, 32));
  };
  for (std::size_t at = 0; at + kStride < size; at += kStride) mix_in(at);
  mix_in(size - kStride);
  return hash;
}

void replace_kept_text(KernelContext* context, Text* kept, const char* data, std::size_t size) noexcept {
  release_text(*kept, context->pool);
  *kept = kept_text({data, size}, context->pool);
}

}  // namespace weir::helpers
