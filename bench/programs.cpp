#include "programs.hpp"

#include "program_workloads.hpp"
#include "timing.hpp"

namespace weir::bench {
namespace {

constexpr std::size_t kFeedRows = 2'000'000;
constexpr std::size_t kPacedRows = 400'000;
constexpr std::size_t kBatchRows = 1'024;
constexpr int kRounds = 5;

enum class Pushes { OneByOne, InBatches };

template <class Workload>
class Embedded {
 public:
  using Row = typename Workload::Row;

  Embedded(const Market& market, Round& round)
      : signals_(
            project_.subscribe<Signal>("Signals", [&round](const Signal& signal) { round.add(signal); })) {
    Workload::load_tables(project_, market);
  }

  void push(const Row& row) const { feed_.push(row); }
  void push_all(std::span<const Row> rows) const { feed_.push_all(rows); }
  void finish() { project_.finish(); }

 private:
  Project project_ = Project::compile(
      fmt::format("CREATE INPUT STREAM Feed ({}) TIME time; {}", Workload::kColumns, Workload::kSql));
  Input<Row> feed_ = project_.input<Row>("Feed");
  Subscription signals_;
};

template <class Workload>
struct ByHand : Workload {
  ByHand(const Market& market, Round& round) {
    this->emit = [&round](const Signal& signal) { round.add(signal); };
    this->load(market);
  }
};

template <Pushes How, class Engine, class Row>
void push_rows(Engine& engine, std::span<const Row> rows) {
  if constexpr (How == Pushes::InBatches) {
    for (std::size_t at = 0; at < rows.size(); at += kBatchRows)
      engine.push_all(rows.subspan(at, std::min(kBatchRows, rows.size() - at)));
  } else {
    for (const Row& row : rows) engine.push(row);
  }
}

/// The first batch is not timed, as a project compiles its pipelines when rows first reach them.
template <class Engine, Pushes How, class Row>
Round run(const Market& market, std::span<const Row> feed) {
  Round round;
  Engine engine(market, round);
  push_rows<How>(engine, feed.first(kBatchRows));
  round.time(feed.size() - kBatchRows, [&] {
    push_rows<How>(engine, feed.subspan(kBatchRows));
    engine.finish();
  });
  return round;
}

template <class Engine, class Row>
std::vector<double> sorted_latencies(const Market& market, std::span<const Row> feed) {
  Round round;
  Engine engine(market, round);
  push_rows<Pushes::OneByOne>(engine, feed.first(kBatchRows));
  return paced_latencies(kPacedRows, [&](std::size_t i) { engine.push(feed[kBatchRows + i]); });
}

struct Ratios {
  double one_by_one;
  double in_batches;
};

template <class Workload>
Ratios measure(const Market& market) {
  const auto rows = Workload::feed_of(market);
  const std::span feed(rows);
  std::vector<double> by_hand, single, batched, single_ratios, batched_ratios;
  for (int round = 0; round < kRounds; ++round) {
    const Round expected = run<ByHand<Workload>, Pushes::OneByOne>(market, feed);
    const auto checked_time = [&](const Round& found) {
      check_agreement(Workload::kName, found, expected);
      return found.nanoseconds_per_row;
    };
    by_hand.push_back(expected.nanoseconds_per_row);
    single.push_back(checked_time(run<Embedded<Workload>, Pushes::OneByOne>(market, feed)));
    batched.push_back(checked_time(run<Embedded<Workload>, Pushes::InBatches>(market, feed)));
    single_ratios.push_back(single.back() / by_hand.back());
    batched_ratios.push_back(batched.back() / by_hand.back());
  }
  const Ratios ratios{median_of(single_ratios), median_of(batched_ratios)};

  const auto print = [](std::string_view title, std::string_view side, const std::string& name, double time,
                        double ratio, const std::vector<double>& latencies) {
    fmt::print("{:<14}{:<15}{:>10.1f}{:>8.1f}{:>8.2f}", title, side, 1e3 / time, time, ratio);
    Figures figures{{"rows_per_second", 1e9 / time}, {"ratio", ratio}};
    for (const auto& [figure, share] : {std::pair("p50_ns", 0.5), {"p99_ns", 0.99}, {"p999_ns", 0.999}}) {
      if (latencies.empty()) break;
      figures.emplace_back(figure, percentile_of(latencies, share));
      fmt::print("{:>11.0f}", figures.back().second);
    }
    fmt::print("\n");
    record(name, figures);
  };
  const std::string name(Workload::kName);
  print(name, "Weir", name, median_of(single), ratios.one_by_one,
        sorted_latencies<Embedded<Workload>>(market, feed));
  print("", "in batches", name + " in batches", median_of(batched), ratios.in_batches, {});
  print("", "by hand", name + " by hand", median_of(by_hand), 1,
        sorted_latencies<ByHand<Workload>>(market, feed));
  return ratios;
}

struct Entry {
  std::string_view name;
  Ratios (*measure)(const Market&);
};

template <class... Workloads>
constexpr std::array kEntriesOf{Entry{Workloads::kName, measure<Workloads>}...};
constexpr auto kPrograms =
    kEntriesOf<IndicatorChain, CrossoverOrders, LimitCheck, Markouts, Timeframes, SectorTurnover>;

}  // namespace

std::vector<std::string_view> program_names() {
  std::vector<std::string_view> names;
  for (const Entry& program : kPrograms) names.push_back(program.name);
  return names;
}

void measure_programs(std::span<const std::string_view> names) {
  const Market market(kFeedRows, {});
  fmt::print("\n{:<29}{:>10}{:>8}{:>8}{:>11}{:>11}{:>11}\n", "program", "M rows/s", "ns", "ratio", "p50 ns",
             "p99 ns", "p99.9 ns");
  Ratios products{1, 1};
  for (const std::string_view name : names) {
    const Ratios ratios = std::ranges::find(kPrograms, name, &Entry::name)->measure(market);
    products = {products.one_by_one * ratios.one_by_one, products.in_batches * ratios.in_batches};
  }
  const double root = 1 / static_cast<double>(names.size());
  fmt::print("{:<47}{:>8.2f}\n", "geometric mean", std::pow(products.one_by_one, root));
  fmt::print("{:<47}{:>8.2f}\n", "geometric mean in batches", std::pow(products.in_batches, root));
}

}  // namespace weir::bench
