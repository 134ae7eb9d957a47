// The source of random choices for the property tests.
#pragma once

#include <random>
#include <vector>

namespace weir::testing {

/// Returns the same numbers for a seed with every standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(engine_() % limit); }
  bool one_in(std::int64_t cases) { return below(cases) == 0; }

  template <class T>
  T one_of(const std::vector<T>& choices) {
    return choices[below(std::ssize(choices))];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace weir::testing
