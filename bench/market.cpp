#include "market.hpp"

#include <algorithm>
#include <random>

namespace weir::bench {

Market::Market(std::size_t rows, const Shape& shape) {
  const std::size_t symbols = shape.symbols;
  std::mt19937_64 random(7);
  const auto below = [&](std::uint64_t limit) { return static_cast<std::int64_t>(random() % limit); };
  std::vector<std::int64_t> cents;
  for (std::size_t i = 0; i < symbols; ++i) {
    symbols_.push_back(std::string(1 + i % 3, static_cast<char>('A' + i % 26)) + std::to_string(i));
    symbols_.back().resize(std::max(symbols_.back().size(), shape.least_length), '_');
    cents.push_back(2'000 + below(30'000));
  }
  const auto pick = [&] { return below(shape.is_skewed ? 1 + below(symbols) : symbols); };
  const auto dollars = [](std::int64_t amount) { return static_cast<double>(amount) / 100; };

  Timestamp time = std::chrono::sys_days(std::chrono::year(2024) / 1 / 2) + std::chrono::hours(14);
  for (std::size_t i = 0; i < rows; ++i) {
    const std::int64_t quoted = pick();
    cents[quoted] = std::max<std::int64_t>(1, cents[quoted] + below(3) - 1);
    time += std::chrono::microseconds(below(100));
    quotes_.push_back(
        {time, symbols_[quoted], dollars(cents[quoted]), dollars(cents[quoted] + 1 + below(4))});
    const std::int64_t traded = pick();
    time += std::chrono::microseconds(below(100));
    trades_.push_back({time, symbols_[traded], dollars(cents[traded] + below(3)), 1 + below(900)});
  }
}

}  // namespace weir::bench
