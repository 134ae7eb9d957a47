#include "formats/csv/cell_boundaries.hpp"

#include "formats/word_scan.hpp"

namespace weir {
namespace {

std::uint64_t boundaries_by_words(const char* at, char delimiter) {
  // Multiplying by this gathers the top bits of a word's eight bytes into its highest byte.
  constexpr std::uint64_t kGatherer = 0x0002'0408'1020'4081;
  std::uint64_t mask = 0;
  for (unsigned i = 0; i < 64; i += 8) {
    const std::uint64_t word = word_at(at + i);
    // Sets the top bit of each byte for which (byte ^ flipped) >= bound. The top bits are cleared first, so
    // that no byte carries into the next.
    const auto at_least = [&](char flipped, unsigned bound) {
      return ((word & ~kTopBits) ^ (kEachByte * static_cast<unsigned char>(flipped))) +
             kEachByte * (0x80U - bound);
    };
    const std::uint64_t plain = at_least(delimiter, 1) & at_least('"', 1) & at_least(0, ' ') & ~word;
    mask |= (~plain & kTopBits) * kGatherer >> 56U << i;
  }
  return mask;
}

}  // namespace

std::vector<BoundaryFinder> boundary_finders() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return {boundaries_by_avx2, boundaries_by_words};
#endif
  return {boundaries_by_words};
}

}  // namespace weir
