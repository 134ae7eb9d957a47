// Times a workload and its baseline in alternating rounds, and checks that their results agree.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>

#include <fmt/core.h>

#include "market.hpp"
#include "report.hpp"

namespace weir::bench {

/// What one side of a comparison emitted, and how long it took.
struct Round {
  std::uint64_t rows = 0;
  double sum = 0;
  double nanoseconds_per_row = 0;

  void add(const Signal& signal) {
    ++rows;
    sum += signal.value * signal.symbol.front();
  }

  template <class Work>
  void time(std::size_t input_rows, const Work& work) {
    const std::clock_t start = std::clock();
    work();
    nanoseconds_per_row =
        static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC * 1e9 / static_cast<double>(input_rows);
  }
};

inline double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// The values must be sorted. `share` is from 0 to 1.
inline double percentile_of(const std::vector<double>& sorted, double share) {
  return sorted[static_cast<std::size_t>(share * static_cast<double>(sorted.size() - 1))];
}

/// Calls `push` with each number below `rows`, one a microsecond, and returns the sorted latencies. Each is
/// measured from when its row was due, so a stall also counts against the rows behind it.
template <class Push>
std::vector<double> paced_latencies(std::size_t rows, const Push& push) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> latencies(rows);
  Clock::time_point due = Clock::now();
  for (std::size_t i = 0; i < rows; ++i) {
    for (due += std::chrono::microseconds(1); Clock::now() < due;) {
    }
    push(i);
    latencies[i] = std::chrono::duration<double, std::nano>(Clock::now() - due).count();
  }
  std::ranges::sort(latencies);
  return latencies;
}

inline void check_agreement(std::string_view name, const Round& found, const Round& expected) {
  if (found.rows == expected.rows && std::abs(found.sum / expected.sum - 1) < 1e-9) return;
  throw Error(fmt::format("{} gave {} rows that sum to {}, but its baseline gave {} that sum to {}", name,
                          found.rows, found.sum, expected.rows, expected.sum));
}

/// The median times, in nanoseconds per row, and the median of each round's ratio of measured to baseline.
struct Medians {
  double measured;
  double baseline;
  double ratio;
};

template <class Baseline, class Measured>
Medians medians_in_turn(const Baseline& baseline, const Measured& measured) {
  constexpr int kRounds = 7;
  std::vector<double> baseline_times, measured_times, ratios;
  for (int round = 0; round < kRounds; ++round) {
    baseline_times.push_back(baseline().nanoseconds_per_row);
    measured_times.push_back(measured().nanoseconds_per_row);
    ratios.push_back(measured_times.back() / baseline_times.back());
  }
  return {median_of(measured_times), median_of(baseline_times), median_of(ratios)};
}

/// Like `medians_in_turn`, but throws if the two sides emit different results.
template <class Baseline, class Measured>
Medians checked_medians(std::string_view name, const Baseline& baseline, const Measured& measured) {
  Round expected;
  return medians_in_turn([&] { return expected = baseline(); },
                         [&] {
                           const Round found = measured();
                           check_agreement(name, found, expected);
                           return found;
                         });
}

inline void print_times(std::string_view name, std::string_view baseline_name, const Medians& times) {
  print_line(name, "ns", times.measured, baseline_name, times.baseline, times.ratio);
}

template <class Baseline, class Measured>
void compare(std::string_view name, std::string_view baseline_name, const Baseline& baseline,
             const Measured& measured) {
  print_times(name, baseline_name, checked_medians(name, baseline, measured));
}

}  // namespace weir::bench
