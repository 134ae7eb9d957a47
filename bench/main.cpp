// Times each workload from push to callback, in Weir and by hand, and checks that the two agree.
#include <cmath>
#include <ctime>
#include <set>

#include <fmt/core.h>

#include "workloads.hpp"

namespace weir::bench {
namespace {

constexpr std::size_t kTrades = 3'000'000;
constexpr std::size_t kSymbols = 2'000;
constexpr int kRounds = 7;

struct Tally {
  std::uint64_t rows = 0;
  double sum = 0;

  void add(const Signal& signal) {
    ++rows;
    sum += signal.value * signal.symbol.front();
  }
};

class Embedded {
 public:
  Embedded(std::string_view query, Tally& tally)
      : project_(Project::compile(fmt::format("{} CREATE OUTPUT STREAM Signals AS {};", kInputs, query))),
        signals_(
            project_.subscribe<Signal>("Signals", [&tally](const Signal& signal) { tally.add(signal); })) {}

  void push(const Trade& trade) const { trades_.push(trade); }
  void push(const Quote& quote) const { quotes_.push(quote); }
  void finish() { project_.finish(); }

 private:
  Project project_;
  Input<Trade> trades_ = project_.input<Trade>("Trades");
  Input<Quote> quotes_ = project_.input<Quote>("Quotes");
  Subscription signals_;
};

template <bool with_quotes, class Engine>
double nanoseconds_per_trade(Engine& engine, const Market& market) {
  const std::clock_t start = std::clock();
  const Quote* quote = market.quotes().data();
  for (const Trade& trade : market.trades()) {
    if constexpr (with_quotes) engine.push(*quote++);
    engine.push(trade);
  }
  engine.finish();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC * 1e9 / kTrades;
}

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

template <class ByHand>
void measure(const Market& market) {
  std::vector<double> by_hand_times, weir_times, ratios;
  for (int round = 0; round < kRounds; ++round) {
    Tally expected;
    ByHand by_hand;
    by_hand.emit = [&expected](const Signal& signal) { expected.add(signal); };
    by_hand_times.push_back(nanoseconds_per_trade<ByHand::kNeedsQuotes>(by_hand, market));

    Tally found;
    Embedded embedded(ByHand::kQuery, found);
    weir_times.push_back(nanoseconds_per_trade<ByHand::kNeedsQuotes>(embedded, market));
    ratios.push_back(weir_times.back() / by_hand_times.back());

    if (found.rows != expected.rows || !(std::abs(found.sum / expected.sum - 1) < 1e-9)) {
      throw Error(
          fmt::format("{}: Weir gave {} rows that sum to {}, and the hand-written code {} that sum to {}",
                      ByHand::kName, found.rows, found.sum, expected.rows, expected.sum));
    }
  }
  fmt::print("{:<10}{:>12.1f}{:>10.1f}{:>8.2f}\n", ByHand::kName, median_of(by_hand_times),
             median_of(weir_times), median_of(ratios));
}

template <class... Workloads>
void measure_chosen(const std::set<std::string_view>& chosen) {
  for (const std::string_view name : chosen) {
    if (((name != Workloads::kName) && ...))
      throw Error(fmt::format("there is no workload '{}', only{}", name,
                              ((" " + std::string(Workloads::kName)) + ...)));
  }
  const Market market(kTrades, kSymbols);
  fmt::print("{:<10}{:>12}{:>10}{:>8}\n", "workload", "by hand, ns", "Weir, ns", "ratio");
  ((chosen.empty() || chosen.contains(Workloads::kName) ? measure<Workloads>(market) : void()), ...);
}

}  // namespace
}  // namespace weir::bench

int main(int argc, char** argv) {
  using namespace weir::bench;
  try {
    measure_chosen<BlockTrades, SlidingVwap, Bars, PriceOverMid>({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
