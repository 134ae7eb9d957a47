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

/// What every workload gives.
struct Signal {
  std::string_view symbol;
  double value;
};
WEIR_FIELDS(Signal, symbol, value)

constexpr std::string_view kInputs = R"(
  CREATE INPUT STREAM Trades (time timestamp, symbol string, price double, size long) TIME time;
  CREATE INPUT STREAM Quotes (time timestamp, symbol string, bid double, ask double) TIME time;
)";

/// A seeded session in which quote i comes no later than trade i. Symbols differ in length, and a few of
/// them have most of the rows.
class Market {
 public:
  struct Shape {
    std::size_t symbols = 2'000;
    /// Otherwise each is as likely as any other.
    bool is_skewed = true;
    /// To which they are filled up.
    std::size_t least_length = 0;
  };

  Market(std::size_t rows, const Shape& shape);
  Market(const Market&) = delete;
  Market& operator=(const Market&) = delete;

  const std::vector<Trade>& trades() const { return trades_; }
  const std::vector<Quote>& quotes() const { return quotes_; }

 private:
  std::vector<std::string> symbols_;
  std::vector<Trade> trades_;
  std::vector<Quote> quotes_;
};

}  // namespace weir::bench
