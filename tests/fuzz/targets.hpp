// What `./dev fuzz` feeds with random bytes. Each returns whatever they are, unless it has found a fault.
#pragma once

#include <array>
#include <stdexcept>
#include <string_view>

namespace weir::fuzz {

void sql(std::string_view bytes);
void job_script(std::string_view bytes);
void csv(std::string_view bytes);
void json_lines(std::string_view bytes);
void values(std::string_view bytes);
void binary(std::string_view bytes);

struct Target {
  /// Also that of its folder of seeds.
  std::string_view name;
  void (*run)(std::string_view);
};

constexpr auto kTargets = std::to_array<Target>({{"sql", sql},
                                                 {"job_script", job_script},
                                                 {"csv", csv},
                                                 {"json_lines", json_lines},
                                                 {"values", values},
                                                 {"binary", binary}});

/// Throws what no target catches.
inline void require(bool holds, const char* claim) {
  if (!holds) throw std::logic_error(claim);
}

}  // namespace weir::fuzz
