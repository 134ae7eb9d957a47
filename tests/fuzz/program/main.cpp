// The entry point for libFuzzer. It runs the target that $WEIR_FUZZ_TARGET names.
#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "fuzz/targets.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): the name is libFuzzer's.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  using weir::fuzz::kTargets;
  static const char* const name = std::getenv("WEIR_FUZZ_TARGET");
  static const auto* const target =
      std::ranges::find(kTargets, name != nullptr ? name : "", &weir::fuzz::Target::name);
  weir::fuzz::require(target != kTargets.end(), "WEIR_FUZZ_TARGET must name a target");
  target->run({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
