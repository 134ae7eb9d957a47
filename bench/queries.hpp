// The everyday queries, from push to callback, beside hand-written C++.
#pragma once

#include <span>
#include <string_view>

#include "market.hpp"

namespace weir::bench {

constexpr std::size_t kSessionTrades = 3'000'000;

std::vector<std::string_view> query_names();
/// Prints the rate, latency and memory of each. `variant` follows their names.
void measure_queries(std::span<const std::string_view> names, const Market& market, std::string_view variant);
/// The time that 200 statements take to compile, beside that of the hand-written `vwap` for the market.
void measure_compiling(const Market& market);

}  // namespace weir::bench
