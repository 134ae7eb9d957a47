// The generated trades and quotes that the benchmarks use as input.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "weir/weir.hpp"

namespace weir::bench {

struct Trade {
  Timestamp time;
  std::string_view symbol;
  double price;
  std::int64_t size;
};
WEIR_FIELDS(Trade, time, symbol, price, size)

struct Quote {
  Timestamp time;
  std::string_view symbol;
  double bid;
  double ask;
};
WEIR_FIELDS(Quote, time, symbol, bid, ask)

/// The output row of every workload.
struct Signal {
  std::string_view symbol;
  double value;
};
WEIR_FIELDS(Signal, symbol, value)

constexpr std::string_view kInputs = R"(
  CREATE INPUT STREAM Trades (time timestamp, symbol string, price double, size long) TIME time;
  CREATE INPUT STREAM Quotes (time timestamp, symbol string, bid double, ask double) TIME time;
)";

/// A trading session, generated from a fixed seed, in which quote i comes no later than trade i. Symbols
/// differ in length, and by default some are much more frequent than others.
class Market {
 public:
  struct Shape {
    std::size_t symbols = 2'000;
    /// If false, every symbol is equally likely.
    bool is_skewed = true;
    /// Shorter symbols are padded to this length.
    std::size_t least_length = 0;
  };

  Market(std::size_t rows, const Shape& shape);
  Market(const Market&) = delete;
  Market& operator=(const Market&) = delete;

  const std::vector<std::string>& symbols() const { return symbols_; }
  const std::vector<Trade>& trades() const { return trades_; }
  const std::vector<Quote>& quotes() const { return quotes_; }

 private:
  std::vector<std::string> symbols_;
  std::vector<Trade> trades_;
  std::vector<Quote> quotes_;
};

}  // namespace weir::bench
