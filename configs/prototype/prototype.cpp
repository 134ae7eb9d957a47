// Trades strategy.sql against a made-up market, with a broker that fills every order at its price.
#include <iomanip>
#include <iostream>
#include <random>

#include <weir/weir.hpp>

namespace {

struct Quote {
  weir::Timestamp time;
  std::string_view symbol;
  double bid;
  double ask;
};
WEIR_FIELDS(Quote, time, symbol, bid, ask)

struct Trade {
  weir::Timestamp time;
  std::string_view symbol;
  double price;
  std::int64_t size;
};
WEIR_FIELDS(Trade, time, symbol, price, size)

/// Also a fill. A negative quantity sells.
struct Order {
  std::string_view symbol;
  std::int64_t quantity;
  double price;
};
WEIR_FIELDS(Order, symbol, quantity, price)

struct Position {
  std::string symbol;
  std::int64_t position;
  double cash;
  std::int64_t fills;
};
WEIR_FIELDS(Position, symbol, position, cash, fills)

using Mids = std::map<std::string, double>;

/// An hour of random walks, with a quote and a trade each second. Gives the last mid prices.
Mids play_market(const weir::Input<Quote>& quotes, const weir::Input<Trade>& trades) {
  using namespace std::chrono_literals;
  const weir::Timestamp open = std::chrono::sys_days(2025y / 3 / 3) + 14h + 30min;
  std::minstd_rand dice;
  Mids mids{{"ACME", 20}, {"BOLT", 75}};
  for (weir::Timestamp now = open; now < open + 1h; now += 1s) {
    for (auto& [symbol, mid] : mids) {
      mid += (static_cast<int>(dice() % 5) - 2) * 0.01;
      quotes.push({now, symbol, mid - 0.01, mid + 0.01});
      trades.push({now, symbol, mid, static_cast<std::int64_t>(1 + dice() % 9) * 100});
    }
  }
  return mids;
}

void trade(const std::string& strategy) {
  auto project = weir::Project::load(strategy, {.parameters = {{"edge", "0.10"}}});
  const auto fills = project.input<Order>("Fills");
  // The fill runs as soon as the quote that led to the order is done, so the next quote sees the position.
  const auto broker = project.subscribe<Order>("Orders", [&](const Order& order) { fills.push(order); });

  const Mids mids = play_market(project.input<Quote>("Quotes"), project.input<Trade>("Trades"));
  project.finish();

  std::cout << std::fixed << std::setprecision(2);
  for (const weir::Row& row : project.table("Positions")) {
    const auto [symbol, position, cash, fill_count] = row.as<Position>();
    std::cout << symbol << ": " << fill_count << " fills, position " << position << ", profit "
              << cash + static_cast<double>(position) * mids.at(symbol) << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    trade(argc > 1 ? argv[1] : "strategy.sql");
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
