#pragma once

#include <algorithm>
#include <cmath>
#include <ctime>

#include <fmt/core.h>

#include "market.hpp"

namespace weir::bench {

/// What one side of a comparison gave, and how long it took.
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

inline void print_line(std::string_view name, double measured, std::string_view baseline_name,
                       double baseline, double ratio) {
  fmt::print("{:<12}{:>8.1f}  {:<12}{:>8.1f}{:>8.2f}\n", name, measured, baseline_name, baseline, ratio);
}

/// Runs the two in turn, and prints the medians.
template <class Baseline, class Measured>
void time_in_turn(std::string_view name, std::string_view baseline_name, const Baseline& baseline,
                  const Measured& measured) {
  constexpr int kRounds = 7;
  std::vector<double> baseline_times, measured_times, ratios;
  for (int round = 0; round < kRounds; ++round) {
    baseline_times.push_back(baseline().nanoseconds_per_row);
    measured_times.push_back(measured().nanoseconds_per_row);
    ratios.push_back(measured_times.back() / baseline_times.back());
  }
  print_line(name, median_of(measured_times), baseline_name, median_of(baseline_times), median_of(ratios));
}

/// The same for two that must agree.
template <class Baseline, class Measured>
void compare(std::string_view name, std::string_view baseline_name, const Baseline& baseline,
             const Measured& measured) {
  Round expected;
  const auto checked = [&] {
    const Round found = measured();
    if (found.rows != expected.rows || !(std::abs(found.sum / expected.sum - 1) < 1e-9)) {
      throw Error(fmt::format("{} gave {} rows that sum to {}, but {} it gave {} that sum to {}", name,
                              found.rows, found.sum, baseline_name, expected.rows, expected.sum));
    }
    return found;
  };
  time_in_turn(name, baseline_name, [&] { return expected = baseline(); }, checked);
}

}  // namespace weir::bench
