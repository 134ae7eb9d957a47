// Each workload is a query, and the C++ that a careful programmer would write for the same result.
#pragma once

#include <algorithm>
#include <deque>
#include <functional>

#include <boost/unordered/unordered_flat_map.hpp>

#include "market.hpp"

namespace weir::bench {

template <class Value>
class BySymbol {
 public:
  Value& operator[](std::string_view symbol) {
    Value* known = find(symbol);
    return known != nullptr ? *known : map_[std::string(symbol)];
  }

  Value* find(std::string_view symbol) {
    const auto found = map_.find(symbol);
    return found == map_.end() ? nullptr : &found->second;
  }

  void clear() { map_.clear(); }
  auto begin() const { return map_.begin(); }
  auto end() const { return map_.end(); }

 private:
  struct Hash : boost::hash<std::string_view> {
    using is_transparent = void;
  };

  boost::unordered_flat_map<std::string, Value, Hash, std::equal_to<>> map_;
};

struct Workload {
  static constexpr bool kNeedsQuotes = false;

  std::function<void(const Signal&)> emit;

  void finish() {}
};

struct BlockTrades : Workload {
  static constexpr std::string_view kName = "filter";
  static constexpr std::string_view kQuery =
      "SELECT symbol, price * size AS value FROM Trades WHERE size >= 500 AND price * size > 150000";

  void push(const Trade& trade) const {
    const double value = trade.price * static_cast<double>(trade.size);
    if (trade.size >= 500 && value > 150'000) emit({trade.symbol, value});
  }
};

struct SlidingVwap : Workload {
  static constexpr std::string_view kName = "vwap";
  static constexpr std::string_view kQuery = R"(
    SELECT symbol, sum(price * size) OVER w / sum(size) OVER w AS value FROM Trades
    WINDOW w AS (PARTITION BY symbol RANGE 5 SECONDS PRECEDING))";

  struct Sums {
    double value = 0;
    std::int64_t size = 0;
  };
  struct Entry {
    Timestamp time;
    Sums* sums;
    Sums added;
  };

  BySymbol<Sums*> index;
  std::deque<Sums> sums;
  std::deque<Entry> frame;

  void push(const Trade& trade) {
    while (!frame.empty() && frame.front().time < trade.time - std::chrono::seconds(5)) {
      frame.front().sums->value -= frame.front().added.value;
      frame.front().sums->size -= frame.front().added.size;
      frame.pop_front();
    }
    Sums*& own = index[trade.symbol];
    if (own == nullptr) own = &sums.emplace_back();
    const Sums added{trade.price * static_cast<double>(trade.size), trade.size};
    frame.push_back({trade.time, own, added});
    own->value += added.value;
    own->size += added.size;
    emit({trade.symbol, own->value / static_cast<double>(own->size)});
  }
};

struct Bars : Workload {
  static constexpr std::string_view kName = "bars";
  static constexpr std::string_view kQuery = R"(
    SELECT symbol, (first(price) + max(price) + min(price) + last(price)) / 4 * sum(size) AS value
    FROM Trades GROUP BY symbol, TUMBLE(5 SECONDS))";

  struct Bar {
    double open = 0, high = 0, low = 0, close = 0;
    std::int64_t volume = 0;
  };

  BySymbol<Bar> bars;
  Timestamp end;

  void push(const Trade& trade) {
    if (trade.time >= end) {
      finish();
      using Width = std::chrono::duration<std::int64_t, std::ratio<5>>;
      end = std::chrono::floor<Width>(trade.time) + Width(1);
    }
    Bar& bar = bars[trade.symbol];
    if (bar.volume == 0) bar.open = bar.high = bar.low = trade.price;
    bar.high = std::max(bar.high, trade.price);
    bar.low = std::min(bar.low, trade.price);
    bar.close = trade.price;
    bar.volume += trade.size;
  }

  void finish() {
    for (const auto& [symbol, bar] : bars)
      emit({symbol, (bar.open + bar.high + bar.low + bar.close) / 4 * static_cast<double>(bar.volume)});
    bars.clear();
  }
};

struct PriceOverMid : Workload {
  static constexpr bool kNeedsQuotes = true;
  static constexpr std::string_view kName = "asof";
  static constexpr std::string_view kQuery = R"(
    SELECT t.symbol, 2 * t.price / (q.bid + q.ask) AS value
    FROM Trades t ASOF JOIN Quotes q ON t.symbol = q.symbol)";

  BySymbol<std::pair<double, double>> latest;

  void push(const Quote& quote) { latest[quote.symbol] = {quote.bid, quote.ask}; }

  void push(const Trade& trade) {
    if (const auto* quote = latest.find(trade.symbol))
      emit({trade.symbol, 2 * trade.price / (quote->first + quote->second)});
  }
};

struct RisingPrices : Workload {
  static constexpr std::string_view kName = "rising";
  static constexpr std::string_view kQuery = R"(
    SELECT symbol, value FROM Trades MATCH_RECOGNIZE (
      PARTITION BY symbol MEASURES price - FIRST(price) AS value
      PATTERN (Start Up{2}) DEFINE Up AS price > PREV(price)))";

  struct Rise {
    double first = 0;
    double last = 0;
    int trades = 0;
  };

  BySymbol<Rise> rises;

  void push(const Trade& trade) {
    Rise& rise = rises[trade.symbol];
    if (rise.trades == 0 || trade.price <= rise.last) rise = {trade.price};
    rise.last = trade.price;
    if (++rise.trades < 3) return;
    emit({trade.symbol, rise.last - rise.first});
    rise.trades = 0;
  }
};

/// Like RisingPrices, but with no bound on a rise's length, so that a match is known only when the rise is
/// over.
struct Rallies : RisingPrices {
  static constexpr std::string_view kName = "rallies";
  static constexpr std::string_view kQuery = R"(
    SELECT symbol, value FROM Trades MATCH_RECOGNIZE (
      PARTITION BY symbol MEASURES price - FIRST(price) AS value
      PATTERN (Start Up{2,}) DEFINE Up AS price > PREV(price)))";

  void push(const Trade& trade) {
    Rise& rise = rises[trade.symbol];
    if (rise.trades == 0 || trade.price <= rise.last) {
      end(trade.symbol, rise);
      rise = {trade.price};
    }
    rise.last = trade.price;
    ++rise.trades;
  }

  void finish() {
    for (const auto& [symbol, rise] : rises) end(symbol, rise);
  }

  void end(std::string_view symbol, const Rise& rise) const {
    if (rise.trades >= 3) emit({symbol, rise.last - rise.first});
  }
};

}  // namespace weir::bench
