// Generates pseudo-random stock trades.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "base/time/nanos.hpp"
#include "schema/row_layout.hpp"

namespace weir {

/// Only integers are drawn, so the same options produce the same rows on every platform.
class TradeGenerator {
 public:
  static constexpr std::int64_t kMaxSymbols = 100'000;

  struct Options {
    std::uint64_t seed;
    std::size_t symbols;
    Nanos start;
    /// The gaps between trades are spread evenly from 0 to twice this.
    Nanos mean_gap;
  };

  static Schema schema();

  explicit TradeGenerator(const Options& options);

  const RowLayout& layout() const { return layout_; }
  /// Returns the next trade's row, which is valid until the next call.
  const std::byte* next();

 private:
  struct Listing {
    std::array<char, 4> symbol;
    std::int64_t bid_cents;
  };

  std::int64_t draw_below(std::uint64_t limit);

  RowLayout layout_{schema()};
  std::vector<std::byte> row_;
  std::vector<Listing> listings_;
  std::uint64_t random_state_;
  Nanos next_time_;
  Nanos mean_gap_;
};

}  // namespace weir
