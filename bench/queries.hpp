// Times everyday queries from push to callback, and compares them with hand-written C++.
#pragma once

#include <span>
#include <string_view>

#include "market.hpp"

namespace weir::bench {

constexpr std::size_t kSessionTrades = 3'000'000;

std::vector<std::string_view> query_names();
/// Prints the rate, latency and memory of each named query. `variant` is appended to their names.
void measure_queries(std::span<const std::string_view> names, const Market& market, std::string_view variant);
/// Compares the time that 200 statements take to compile, and to run a first row of each input, with the time
/// that the hand-written `vwap` takes to process the market.
void measure_compiling(const Market& market);

}  // namespace weir::bench
