// The fuzz targets, which `./dev fuzz` feeds with random bytes. A target returns normally for any input,
// unless it has found a bug.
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
  /// The target's name, which is also the name of its folder in tests/fuzz/seeds.
  std::string_view name;
  void (*run)(std::string_view);
};

constexpr auto kTargets = std::to_array<Target>({{"sql", sql},
                                                 {"job_script", job_script},
                                                 {"csv", csv},
                                                 {"json_lines", json_lines},
                                                 {"values", values},
                                                 {"binary", binary}});

/// Reports a bug unless `holds`, by throwing an exception that no target catches.
inline void require(bool holds, const char* claim) {
  if (!holds) throw std::logic_error(claim);
}

}  // namespace weir::fuzz
