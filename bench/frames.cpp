#include "frames.hpp"

#include <array>
#include <span>

#include "timing.hpp"

namespace weir::bench {
namespace {

struct Result {
  std::optional<double> value;
};
WEIR_FIELDS(Result, value)

constexpr std::size_t kTrades = 1'000'000;
constexpr int kKeys = 4;

constexpr auto kCalls = std::to_array<std::string_view>({
    "count(price)",
    "count_if(size > 500)",
    "sum(size)",
    "sum(price)",
    "avg(price)",
    "min(price)",
    "max(price)",
    "bool_or(size > 899)",
    "first(price)",
    "last(price)",
    "arg_min(size, price)",
    "arg_max(size, price)",
    "var_samp(price)",
    "var_pop(price)",
    "stddev_samp(price)",
    "stddev_pop(price)",
    "covar_samp(price, size)",
    "corr(price, size)",
    "regr_slope(price, size)",
    "sum(price) FILTER (WHERE size > 500)",
    "first(price) FILTER (WHERE size > 500)",
    "median(price)",
    "count(DISTINCT size)",
});

Round run(std::string_view call, const std::string& frame, std::span<const Trade> trades) {
  Round round;
  Project project =
      Project::compile(fmt::format("{} CREATE OUTPUT STREAM Results AS SELECT ({} OVER (PARTITION BY size % "
                                   "{} {} PRECEDING))::double AS value"
                                   " FROM Trades;",
                                   kInputs, call, kKeys, frame));
  const Input<Trade> input = project.input<Trade>("Trades");
  const Subscription results = project.subscribe<Result>("Results", [&](const Result&) { ++round.rows; });
  round.time(trades.size(), [&] {
    for (const Trade& trade : trades) input.push(trade);
  });
  if (round.rows != trades.size()) throw Error(fmt::format("{} gave only {} rows", call, round.rows));
  return round;
}

}  // namespace

void measure_frames(const Market& market) {
  const std::span trades = std::span(market.trades()).first(kTrades);
  const Interval gap_in_a_key = (trades.back().time - trades.front().time) * kKeys / kTrades;
  const auto by_count = [](int rows) { return fmt::format("ROWS {}", rows - 1); };
  const auto by_time = [&](int rows) {
    return fmt::format("RANGE {} NANOSECONDS", gap_in_a_key.count() * (rows - 1));
  };
  for (const std::string_view call : kCalls) {
    const auto measure = [&](std::string_view name, const auto& frame_of) {
      print_times(fmt::format("{} {}", call, name), "10 rows",
                  medians_in_turn([&] { return run(call, frame_of(10), trades); },
                                  [&] { return run(call, frame_of(10'000), trades); }));
    };
    measure("ROWS", by_count);
    measure("RANGE", by_time);
  }
}

}  // namespace weir::bench
