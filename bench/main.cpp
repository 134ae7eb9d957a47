// Times each workload from push to callback, beside its baseline.
#include "features.hpp"
#include "frames.hpp"
#include "tables.hpp"
#include "timing.hpp"
#include "workloads.hpp"

namespace weir::bench {
namespace {

constexpr std::size_t kTrades = 3'000'000;
constexpr std::size_t kSymbols = 2'000;

class Embedded {
 public:
  Embedded(std::string_view query, Round& round)
      : project_(Project::compile(fmt::format("{} CREATE OUTPUT STREAM Signals AS {};", kInputs, query))),
        signals_(
            project_.subscribe<Signal>("Signals", [&round](const Signal& signal) { round.add(signal); })) {}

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
void feed(Engine& engine, const Market& market, Round& round) {
  round.time(kTrades, [&] {
    const Quote* quote = market.quotes().data();
    for (const Trade& trade : market.trades()) {
      if constexpr (with_quotes) engine.push(*quote++);
      engine.push(trade);
    }
    engine.finish();
  });
}

template <class ByHand>
void measure(const Market& market) {
  const auto by_hand = [&] {
    Round round;
    ByHand engine;
    engine.emit = [&round](const Signal& signal) { round.add(signal); };
    feed<ByHand::kNeedsQuotes>(engine, market, round);
    return round;
  };
  const auto in_weir = [&] {
    Round round;
    Embedded engine(ByHand::kQuery, round);
    feed<ByHand::kNeedsQuotes>(engine, market, round);
    return round;
  };
  compare(ByHand::kName, "by hand", by_hand, in_weir);
}

using Measurement = std::pair<std::string_view, void (*)(const Market&)>;

constexpr auto kMeasurements = std::to_array<Measurement>({
    {BlockTrades::kName, measure<BlockTrades>},
    {SlidingVwap::kName, measure<SlidingVwap>},
    {Bars::kName, measure<Bars>},
    {PriceOverMid::kName, measure<PriceOverMid>},
    {RisingPrices::kName, measure<RisingPrices>},
    {Rallies::kName, measure<Rallies>},
    {"decimal", [](const Market& market) { measure_decimals(market, false); }},
    {"turnover", [](const Market& market) { measure_decimals(market, true); }},
    {"capture", measure_capture},
    {"frames", measure_frames},
    {"table", [](const Market&) { measure_table(1'000); }},
    {"large-table", [](const Market&) { measure_table(10'000'000); }},
    {"table-memory", [](const Market&) { measure_table_memory(10'000'000); }},
});

void measure_chosen(const std::vector<std::string_view>& chosen) {
  std::string names;
  for (const auto& [name, measurement] : kMeasurements) names.append(" ").append(name);
  for (const std::string_view name : chosen) {
    if (std::ranges::find(kMeasurements, name, &Measurement::first) == kMeasurements.end())
      throw Error(fmt::format("there is no workload '{}', only{}", name, names));
  }
  const Market market(kTrades, kSymbols);
  fmt::print("{:<12}{:>8}  {:<12}{:>8}{:>8}\n", "workload", "ns", "baseline", "ns", "ratio");
  for (const auto& [name, measurement] : kMeasurements) {
    if (chosen.empty() || std::ranges::find(chosen, name) != chosen.end()) measurement(market);
  }
}

}  // namespace
}  // namespace weir::bench

int main(int argc, char** argv) {
  try {
    weir::bench::measure_chosen({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
