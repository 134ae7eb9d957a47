// The parts from which the hand-written programs compute their indicators.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <utility>

namespace weir::bench {

template <int Period>
struct Ema {
  double value = 0;
  bool has_started = false;

  double add(double next) {
    constexpr double kAlpha = 2.0 / (Period + 1);
    return value = std::exchange(has_started, true) ? value + kAlpha * (next - value) : next;
  }
};

struct Macd {
  Ema<12> fast;
  Ema<26> slow;
  Ema<9> signal;

  /// Returns the histogram.
  double add(double price) {
    const double macd = fast.add(price) - slow.add(price);
    return macd - signal.add(macd);
  }
};

/// The last values of a series, and their sum.
template <std::size_t Period>
struct Recent {
  std::size_t count = 0;
  double sum = 0;
  std::array<double, Period> values{};

  /// Returns the value that leaves, or 0 if none does.
  double add(double next) {
    const double oldest = std::exchange(values[count++ % Period], next);
    sum += next - oldest;
    return oldest;
  }

  bool is_full() const { return count >= Period; }
  double mean() const { return sum / Period; }
};

template <int Period>
struct Rsi {
  int moves = -1;
  double last = 0;
  double gain = 0;
  double loss = 0;

  void add(double price) {
    const double move = price - std::exchange(last, price);
    moves = std::min(moves + 1, Period);
    if (moves == 0) return;
    gain += (std::max(move, 0.0) - gain) / moves;
    loss += (std::max(-move, 0.0) - loss) / moves;
  }

  bool is_full() const { return moves == Period; }
  double value() const { return gain + loss == 0 ? 50 : 100 * gain / (gain + loss); }
};

}  // namespace weir::bench
