#include "queries.hpp"

#include "memory.hpp"
#include "timing.hpp"
#include "workloads.hpp"

namespace weir::bench {
namespace {

constexpr std::size_t kPacedTrades = 1'000'000;

template <class Workload>
class Embedded {
 public:
  static constexpr bool kNeedsQuotes = Workload::kNeedsQuotes;

  explicit Embedded(Round& round)
      : signals_(
            project_.subscribe<Signal>("Signals", [&round](const Signal& signal) { round.add(signal); })) {}

  void push(const Trade& trade) const { trades_.push(trade); }
  void push(const Quote& quote) const { quotes_.push(quote); }
  void finish() { project_.finish(); }

 private:
  Project project_ =
      Project::compile(fmt::format("{} CREATE OUTPUT STREAM Signals AS {};", kInputs, Workload::kQuery));
  Input<Trade> trades_ = project_.input<Trade>("Trades");
  Input<Quote> quotes_ = project_.input<Quote>("Quotes");
  Subscription signals_;
};

template <class Workload>
struct ByHand : Workload {
  explicit ByHand(Round& round) {
    this->emit = [&round](const Signal& signal) { round.add(signal); };
  }
};

template <class Engine>
void push_row(Engine& engine, const Market& market, std::size_t index) {
  if constexpr (Engine::kNeedsQuotes) engine.push(market.quotes()[index]);
  engine.push(market.trades()[index]);
}

template <class Engine>
Round run(const Market& market) {
  Round round;
  Engine engine(round);
  const std::size_t trades = market.trades().size();
  round.time(trades, [&] {
    for (std::size_t i = 0; i < trades; ++i) push_row(engine, market, i);
    engine.finish();
  });
  return round;
}

template <class Engine>
double peak_memory(const Market& market) {
  const MemoryWatch memory;
  run<Engine>(market);
  return memory.peak();
}

template <class Engine>
std::vector<double> sorted_latencies(const Market& market, Round& round) {
  Engine engine(round);
  std::vector<double> latencies =
      paced_latencies(kPacedTrades, [&](std::size_t i) { push_row(engine, market, i); });
  engine.finish();
  return latencies;
}

template <class Workload>
double measure(const Market& market, std::string_view variant) {
  const std::string name = std::string(Workload::kName).append(variant);
  const Medians times = checked_medians(
      name, [&] { return run<ByHand<Workload>>(market); }, [&] { return run<Embedded<Workload>>(market); });
  const double memory_by_hand = peak_memory<ByHand<Workload>>(market);
  const double memory = peak_memory<Embedded<Workload>>(market);
  Round paced;
  Round paced_by_hand;
  const std::vector<double> latencies = sorted_latencies<Embedded<Workload>>(market, paced);
  const std::vector<double> latencies_by_hand = sorted_latencies<ByHand<Workload>>(market, paced_by_hand);
  for (const auto& [side, time, sorted, peak] :
       {std::tuple("Weir", times.measured, &latencies, memory),
        {"by hand", times.baseline, &latencies_by_hand, memory_by_hand}}) {
    const bool is_weir = sorted == &latencies;
    fmt::print("{:<20}{:<9}{:>10.1f}{:>8.1f}{:>11.0f}{:>11.0f}{:>11.0f}{:>10.1f}{:>8}\n", is_weir ? name : "",
               side, 1e3 / time, time, percentile_of(*sorted, 0.5), percentile_of(*sorted, 0.99),
               percentile_of(*sorted, 0.999), peak, is_weir ? fmt::format("{:.2f}", times.ratio) : "");
    record(is_weir ? name : name + " by hand", {{"rows_per_second", 1e9 / time},
                                                {"p50_ns", percentile_of(*sorted, 0.5)},
                                                {"p99_ns", percentile_of(*sorted, 0.99)},
                                                {"p999_ns", percentile_of(*sorted, 0.999)},
                                                {"peak_MiB", peak},
                                                {"ratio", is_weir ? times.ratio : 1}});
  }
  check_agreement(name, paced, paced_by_hand);
  return times.ratio;
}

struct Query {
  std::string_view name;
  double (*measure)(const Market&, std::string_view);
};

template <class... Workloads>
constexpr std::array kQueriesOf{Query{Workloads::kName, measure<Workloads>}...};
constexpr auto kQueries = kQueriesOf<BlockTrades, SlidingVwap, Bars, PriceOverMid, RisingPrices, Rallies>;

}  // namespace

std::vector<std::string_view> query_names() {
  std::vector<std::string_view> names;
  for (const Query& query : kQueries) names.push_back(query.name);
  return names;
}

void measure_queries(std::span<const std::string_view> names, const Market& market,
                     std::string_view variant) {
  fmt::print("\n{:<29}{:>10}{:>8}{:>11}{:>11}{:>11}{:>10}{:>8}\n", "workload", "M rows/s", "ns", "p50 ns",
             "p99 ns", "p99.9 ns", "peak MiB", "ratio");
  double logs = 0;
  for (const std::string_view name : names)
    logs += std::log(std::ranges::find(kQueries, name, &Query::name)->measure(market, variant));
  fmt::print("{:<90}{:>8.2f}\n", "geometric mean", std::exp(logs / static_cast<double>(names.size())));
}

void measure_compiling(const Market& market) {
  constexpr std::array kKinds{BlockTrades::kQuery, SlidingVwap::kQuery, Bars::kQuery, PriceOverMid::kQuery,
                              RisingPrices::kQuery};
  std::string sql(kInputs);
  for (std::size_t i = 0; i < 200; ++i)
    sql += fmt::format("CREATE OUTPUT STREAM Signals{} AS {};", i, kKinds[i % kKinds.size()]);
  const auto compile = [&] {
    Round round;
    std::optional<Project> project;
    std::vector<Subscription> subscriptions;
    round.time(market.trades().size(), [&] {
      project = Project::compile(sql);
      for (const std::string& output : project->output_names())
        subscriptions.push_back(
            project->subscribe<Signal>(output, [&](const Signal& signal) { round.add(signal); }));
      project->input<Quote>("Quotes").push(market.quotes().front());
      project->input<Trade>("Trades").push(market.trades().front());
    });
    return round;
  };
  const Medians times = medians_in_turn([&] { return run<ByHand<SlidingVwap>>(market); }, compile);
  const double to_milliseconds = static_cast<double>(market.trades().size()) / 1e6;
  print_line("compile", "ms", times.measured * to_milliseconds, "vwap by hand",
             times.baseline * to_milliseconds, times.ratio);
}

}  // namespace weir::bench
