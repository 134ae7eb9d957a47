// Times whole programs of several statements, and compares them with hand-written C++.
#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace weir::bench {

std::vector<std::string_view> program_names();
/// Prints each named program's time with one push for each row and in batches, and the latency of a push.
void measure_programs(std::span<const std::string_view> names);

}  // namespace weir::bench
