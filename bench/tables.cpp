#include "tables.hpp"

#include <functional>
#include <random>

#include <boost/unordered/unordered_flat_map.hpp>

#include "memory.hpp"
#include "timing.hpp"

namespace weir::bench {
namespace {

constexpr std::size_t kRows = 3'000'000;
constexpr std::size_t kSymbolSize = 8;

class Symbols {
 public:
  explicit Symbols(std::size_t keys) {
    for (std::size_t i = 0; i < keys; ++i) letters_ += fmt::format("S{:07}", i);
  }

  std::size_t size() const { return letters_.size() / kSymbolSize; }
  std::string_view operator[](std::size_t index) const {
    return std::string_view(letters_).substr(index * kSymbolSize, kSymbolSize);
  }

 private:
  std::string letters_;
};

/// Trades in random symbols. The symbols' text lies in memory in the order of the trades, as it would in a
/// market feed.
class Flow {
 public:
  explicit Flow(const Symbols& symbols) {
    std::mt19937_64 random(11);
    for (std::size_t i = 0; i < kRows; ++i) letters_ += symbols[random() % symbols.size()];
    for (std::size_t i = 0; i < kRows; ++i) {
      trades_.push_back({{},
                         std::string_view(letters_).substr(i * kSymbolSize, kSymbolSize),
                         static_cast<double>(random() % 10'000) / 100,
                         static_cast<std::int64_t>(random() % 900)});
    }
  }

  const std::vector<Trade>& trades() const { return trades_; }

 private:
  std::string letters_;
  std::vector<Trade> trades_;
};

class ByHand {
 public:
  void fill(const Trade& trade) {
    auto found = positions_.find(trade.symbol);
    if (found == positions_.end()) found = positions_.emplace(trade.symbol, Position{}).first;
    found->second = {found->second.size + trade.size, trade.price};
  }

  void ask(const Trade& trade) const {
    if (const auto found = positions_.find(trade.symbol); found != positions_.end())
      emit({trade.symbol, static_cast<double>(found->second.size) * (trade.price - found->second.price)});
  }

  std::function<void(const Signal&)> emit;

 private:
  struct Position {
    std::int64_t size = 0;
    double price = 0;
  };
  struct Hash : boost::hash<std::string_view> {
    using is_transparent = void;
  };

  boost::unordered_flat_map<std::string, Position, Hash, std::equal_to<>> positions_;
};

class InWeir {
 public:
  void fill(const Trade& trade) const { fills_.push(trade); }
  void ask(const Trade& trade) const { asks_.push(trade); }

  Round* round = nullptr;

 private:
  Project project_ = Project::compile(R"(
    CREATE SCHEMA Trade (time timestamp, symbol string, price double, size long);
    CREATE INPUT STREAM Fills Trade TIME time;
    CREATE INPUT STREAM Asks Trade TIME time;
    CREATE TABLE Positions (symbol string KEY, size long, price double);
    INSERT INTO Positions SELECT symbol, size, price FROM Fills
      ON CONFLICT DO UPDATE SET size = size + excluded.size, price = excluded.price;
    CREATE OUTPUT STREAM Signals AS
      SELECT a.symbol, p.size * (a.price - p.price) AS value FROM Asks a JOIN Positions p ON a.symbol = p.symbol;)");
  Input<Trade> fills_ = project_.input<Trade>("Fills");
  Input<Trade> asks_ = project_.input<Trade>("Asks");
  Subscription signals_ =
      project_.subscribe<Signal>("Signals", [this](const Signal& signal) { round->add(signal); });
};

void report_to(ByHand& engine, Round& round) {
  engine.emit = [&round](const Signal& signal) { round.add(signal); };
}
void report_to(InWeir& engine, Round& round) { engine.round = &round; }

template <class Engine>
void load(Engine& engine, const Symbols& symbols) {
  for (std::size_t i = 0; i < symbols.size(); ++i) engine.fill({{}, symbols[i], 1, 1});
}

// Times either upserts or look-ups. Look-ups also follow the upserts, because their results show whether the
// two engines agree.
template <class Engine>
Round run(Engine& engine, const Flow& flow, bool times_upserts) {
  Round round;
  report_to(engine, round);
  const auto ask = [&] {
    for (const Trade& trade : flow.trades()) engine.ask(trade);
  };
  if (!times_upserts) {
    round.time(kRows, ask);
    return round;
  }
  round.time(kRows, [&] {
    for (const Trade& trade : flow.trades()) engine.fill(trade);
  });
  ask();
  return round;
}

template <class Engine>
std::pair<double, double> held_and_peak(const Symbols& symbols) {
  const MemoryWatch memory;
  Engine engine;
  load(engine, symbols);
  return {memory.held(), memory.peak()};
}

std::string short_count(std::size_t keys) {
  return keys < 1'000'000 ? fmt::format("{}k", keys / 1000) : fmt::format("{}M", keys / 1'000'000);
}

}  // namespace

void measure_table(std::size_t keys) {
  const Symbols symbols(keys);
  const Flow flow(symbols);
  ByHand by_hand;
  InWeir in_weir;
  load(by_hand, symbols);
  load(in_weir, symbols);
  for (const bool upserts : {true, false}) {
    compare((upserts ? "upsert " : "lookup ") + short_count(keys), "by hand",
            [&] { return run(by_hand, flow, upserts); }, [&] { return run(in_weir, flow, upserts); });
  }
}

void measure_table_memory(std::size_t keys) {
  const Symbols symbols(keys);
  const auto [held_by_hand, peak_by_hand] = held_and_peak<ByHand>(symbols);
  const auto [held, peak] = held_and_peak<InWeir>(symbols);
  print_line("table-memory, held", "MiB", held, "by hand", held_by_hand, held / held_by_hand);
  print_line("table-memory, peak", "MiB", peak, "by hand", peak_by_hand, peak / peak_by_hand);
}

}  // namespace weir::bench
