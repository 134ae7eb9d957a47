#include "base/random_id.hpp"

#include <random>

namespace weir {

std::uint64_t random_id() {
  std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>()(device);
}

}  // namespace weir
