// Each workload is a program of several statements, and the C++ that a careful programmer would write for the
// same result. A program reads the input Feed, and writes the output Signals.
#pragma once

#include <random>

#include "indicators.hpp"
#include "workloads.hpp"

namespace weir::bench {

/// The defaults of a program: it reads the market's trades, and has no table to load.
struct Program : Workload {
  using Row = Trade;
  static constexpr std::string_view kColumns = "time timestamp, symbol string, price double, size long";

  static std::vector<Trade> feed_of(const Market& market) { return market.trades(); }
  static void load_tables(Project& /*project*/, const Market& /*market*/) {}
  void load(const Market& /*market*/) {}
};

/// A chain of four indicator modules.
struct IndicatorChain : Program {
  static constexpr std::string_view kName = "indicators";
  static constexpr std::string_view kSql = R"(
    LOAD MODULE 'sma' AS mean INPUT Prices = Feed PARAMETERS period = 8;
    LOAD MODULE 'volatility' AS risk INPUT Prices = mean.Sma PARAMETERS period = 16, scale = 252;
    LOAD MODULE 'macd' AS trend INPUT Prices = risk.Volatility;
    LOAD MODULE 'bollinger' AS bands INPUT Prices = trend.Macd PARAMETERS period = 32;
    CREATE OUTPUT STREAM Signals AS
      SELECT symbol, sma + volatility + histogram + lower AS value FROM bands.Bands WHERE lower IS NOT NULL;)";

  struct State {
    double last = 0;
    double squares = 0;
    Macd macd;
    Recent<8> short_run;
    Recent<16> squared_returns;
    Recent<32> long_run;
  };

  BySymbol<State> states;

  void push(const Trade& trade) {
    State& state = states[trade.symbol];
    const double price = trade.price;
    state.short_run.add(price);
    if (const double last = std::exchange(state.last, price); last != 0) {
      const double change = std::log(price / last);
      state.squared_returns.add(change * change);
    }
    const double histogram = state.macd.add(price);
    const double oldest = state.long_run.add(price);
    state.squares += price * price - oldest * oldest;
    if (!state.long_run.is_full()) return;
    const double middle = state.long_run.mean();
    const double deviation = std::sqrt(std::max(0.0, state.squares / 32 - middle * middle));
    const double volatility = std::sqrt(std::max(0.0, 252 * state.squared_returns.mean()));
    emit({trade.symbol, state.short_run.mean() + volatility + histogram + middle - 2 * deviation});
  }
};

/// Orders on each crossing of the MACD and its signal line, which then pass a check of their size and rate.
struct CrossoverOrders : Program {
  static constexpr std::string_view kName = "crossover";
  static constexpr std::string_view kSql = R"(
    LOAD MODULE 'macd' AS trend INPUT Prices = Feed;
    CREATE STREAM Lines AS SELECT time, symbol, price, size, macd AS fast, signal + 0.00007 AS slow FROM trend.Macd;
    LOAD MODULE 'crossover' AS turns INPUT Lines = Lines;
    CREATE STREAM Orders AS
      SELECT time, symbol AS account, 2 * size AS quantity, price + 0.01 * direction AS limit_price FROM turns.Crosses;
    LOAD MODULE 'orders' AS checks INPUT Orders = Orders PARAMETERS max_quantity = 1500, max_orders = 4;
    CREATE OUTPUT STREAM Signals AS SELECT account AS symbol, quantity * limit_price AS value FROM checks.Accepted;)";

  struct State {
    Macd macd;
    int direction = 0;
    /// The times of the last four orders, as a ring.
    std::array<Timestamp, 4> sent{};
    std::size_t orders = 0;
  };

  BySymbol<State> states;

  void push(const Trade& trade) {
    State& state = states[trade.symbol];
    const int direction = state.macd.add(trade.price) > 0.00007 ? 1 : -1;
    if (std::exchange(state.direction, direction) != -direction) return;
    const Timestamp fourth_last = std::exchange(state.sent[state.orders++ % 4], trade.time);
    const std::int64_t quantity = 2 * trade.size;
    if (quantity <= 1500 && fourth_last < trade.time - std::chrono::seconds(1))
      emit({trade.symbol, static_cast<double>(quantity) * (trade.price + 0.01 * direction)});
  }
};

struct ClientOrder {
  Timestamp time;
  std::string_view account;
  std::string_view symbol;
  /// Negative for a sale.
  std::int64_t quantity;
  double price;
};
WEIR_FIELDS(ClientOrder, time, account, symbol, quantity, price)

struct AccountLimits {
  std::string_view account;
  std::int64_t max_position;
  double max_notional;
};
WEIR_FIELDS(AccountLimits, account, max_position, max_notional)

/// Checks each order against its account's limits and position. An accepted order fills at once.
struct LimitCheck : Program {
  using Row = ClientOrder;
  static constexpr std::string_view kName = "limits";
  static constexpr std::string_view kColumns =
      "time timestamp, account string, symbol string, quantity long, price double";
  static constexpr std::string_view kSql = R"(
    CREATE TABLE Limits (account string KEY, max_position long, max_notional double);
    CREATE TABLE Positions (account string KEY, symbol string KEY, position long NOT NULL);
    CREATE STREAM Checked AS
      SELECT o.*, coalesce(position, 0) + quantity AS outcome,
             abs(quantity) * price <= max_notional AND abs(outcome) <= max_position AS is_allowed
      FROM Feed o JOIN Limits l ON l.account = o.account
      LEFT JOIN Positions p ON p.account = o.account AND p.symbol = o.symbol;
    CREATE STREAM Accepted AS SELECT * FROM Checked WHERE is_allowed;
    INSERT INTO Positions SELECT account, symbol, quantity FROM Accepted
      ON CONFLICT DO UPDATE SET position = position + excluded.position;
    CREATE OUTPUT STREAM Signals AS SELECT symbol, abs(outcome) * price AS value FROM Accepted;)";
  static constexpr auto kLimits = std::to_array<AccountLimits>({{"arbitrage", 4'000, 250'000},
                                                                {"index", 9'000, 200'000},
                                                                {"macro", 2'000, 100'000},
                                                                {"pairs", 3'000, 150'000},
                                                                {"retail", 1'000, 50'000}});

  struct Account {
    AccountLimits limits{};
    BySymbol<std::int64_t> positions;
  };

  BySymbol<Account> accounts;

  static std::vector<ClientOrder> feed_of(const Market& market) {
    std::mt19937_64 random(3);
    std::vector<ClientOrder> orders;
    for (const auto& [time, symbol, price, size] : market.trades()) {
      const std::string_view account = kLimits[random() % kLimits.size()].account;
      orders.push_back({time, account, symbol, random() % 2 == 0 ? size : -size, price});
    }
    return orders;
  }

  static void load_tables(Project& project, const Market& /*market*/) {
    project.input<AccountLimits>("Limits").push_all(kLimits);
  }

  void load(const Market& /*market*/) {
    for (const AccountLimits& limits : kLimits) accounts[limits.account].limits = limits;
  }

  void push(const ClientOrder& order) {
    Account* account = accounts.find(order.account);
    if (account == nullptr ||
        static_cast<double>(std::abs(order.quantity)) * order.price > account->limits.max_notional)
      return;
    std::int64_t& position = account->positions[order.symbol];
    if (std::abs(position + order.quantity) > account->limits.max_position) return;
    position += order.quantity;
    emit({order.symbol, static_cast<double>(std::abs(position)) * order.price});
  }
};

/// A row of a feed that carries both quotes and fills, so that one batch can hold both.
struct Tick {
  Timestamp time;
  std::string_view symbol;
  double bid;
  double ask;
  double price;
  /// 0 for a quote, and negative for a sale.
  std::int64_t size;
};
WEIR_FIELDS(Tick, time, symbol, bid, ask, price, size)

/// What each fill was worth at two later times, through DELAY and an as-of join.
struct Markouts : Program {
  using Row = Tick;
  static constexpr std::string_view kName = "markouts";
  static constexpr std::string_view kColumns =
      "time timestamp, symbol string, bid double, ask double, price double, size long";
  static constexpr std::string_view kSql = R"(
    CREATE STREAM Quotes AS SELECT time, symbol, bid, ask FROM Feed WHERE size = 0;
    CREATE STREAM Fills AS SELECT time, symbol, if(size > 0, 'buy', 'sell') AS side, price FROM Feed WHERE size <> 0;
    LOAD MODULE 'markouts' AS soon INPUT Fills = Fills, Quotes = Quotes PARAMETERS horizon = 100 MILLISECONDS;
    LOAD MODULE 'markouts' AS later INPUT Fills = Fills, Quotes = Quotes PARAMETERS horizon = 1 SECOND;
    CREATE OUTPUT STREAM Signals AS
      SELECT symbol, markout_bps AS value FROM soon.Markouts WHERE markout_bps IS NOT NULL UNION ALL
      SELECT symbol, markout_bps FROM later.Markouts WHERE markout_bps IS NOT NULL;)";

  struct Mid {
    std::string symbol;
    Timestamp time = {};
    double price = 0;
  };
  struct Fill {
    Timestamp due;
    const Mid* mid;
    double price;
    double direction;
  };
  struct Horizon {
    Interval length;
    std::deque<Fill> fills = {};
  };

  BySymbol<Mid*> index;
  std::deque<Mid> mids;
  Timestamp now;
  std::array<Horizon, 2> horizons{{{std::chrono::milliseconds(100)}, {std::chrono::seconds(1)}}};

  /// One tick in five is a fill.
  static std::vector<Tick> feed_of(const Market& market) {
    std::mt19937_64 random(5);
    std::vector<Tick> ticks;
    for (std::size_t i = 0; i < market.trades().size(); ++i) {
      const Quote& quote = market.quotes()[i];
      const Trade& trade = market.trades()[i];
      const std::int64_t size = random() % 2 == 0 ? trade.size : -trade.size;
      ticks.push_back(random() % 5 == 0 ? Tick{trade.time, trade.symbol, 0, 0, trade.price, size}
                                        : Tick{quote.time, quote.symbol, quote.bid, quote.ask, 0, 0});
    }
    return ticks;
  }

  void push(const Tick& tick) {
    mark_before(now = tick.time);
    Mid*& mid = index[tick.symbol];
    if (mid == nullptr) mid = &mids.emplace_back(Mid{std::string(tick.symbol)});
    if (tick.size != 0) {
      for (auto& [length, fills] : horizons)
        fills.push_back({tick.time + length, mid, tick.price, tick.size > 0 ? 1.0 : -1.0});
    } else if (tick.bid <= tick.ask) {
      mid->time = tick.time;
      mid->price = (tick.bid + tick.ask) / 2;
    }
  }

  /// A fill whose horizon is after the last tick gets no markout.
  void finish() { mark_before(now + Interval(1)); }

  void mark_before(Timestamp time) {
    for (auto& [length, fills] : horizons) {
      for (; !fills.empty() && fills.front().due < time; fills.pop_front()) {
        const auto& [due, mid, price, direction] = fills.front();
        if (due - mid->time <= std::chrono::minutes(5))
          emit({mid->symbol, 10'000 * direction * (mid->price - price) / price});
      }
    }
  }
};

/// Bars of three widths, each of which feeds an indicator.
struct Timeframes : Program {
  static constexpr std::string_view kName = "timeframes";
  static constexpr std::string_view kSql = R"(
    LOAD MODULE 'bars' AS narrow INPUT Trades = Feed PARAMETERS width = 1 SECOND;
    LOAD MODULE 'bars' AS medium INPUT Trades = Feed PARAMETERS width = 5 SECONDS;
    LOAD MODULE 'bars' AS wide INPUT Trades = Feed PARAMETERS width = 15 SECONDS;
    CREATE STREAM Typical AS SELECT now() AS time, symbol, (high + low + close) / 3 AS price FROM narrow.Bars;
    CREATE STREAM Closes AS SELECT now() AS time, symbol, close AS price FROM medium.Bars;
    CREATE STREAM Turnover AS SELECT now() AS time, symbol, (open + close) / 2 * volume AS price FROM wide.Bars;
    LOAD MODULE 'ema' AS level INPUT Prices = Typical PARAMETERS period = 10;
    LOAD MODULE 'rsi' AS strength INPUT Prices = Closes PARAMETERS period = 7;
    LOAD MODULE 'sma' AS activity INPUT Prices = Turnover PARAMETERS period = 4;
    CREATE OUTPUT STREAM Signals AS
      SELECT symbol, ema AS value FROM level.Ema UNION ALL
      SELECT symbol, rsi FROM strength.Rsi WHERE rsi IS NOT NULL UNION ALL
      SELECT symbol, sma / 10000 FROM activity.Sma WHERE sma IS NOT NULL;)";
  static constexpr std::array kWidths{std::chrono::seconds(1), std::chrono::seconds(5),
                                      std::chrono::seconds(15)};

  struct State {
    std::string symbol;
    std::array<Bars::Bar, 3> bars = {};
    Ema<10> level = {};
    Rsi<7> strength = {};
    Recent<4> activity = {};
  };

  BySymbol<State*> index;
  std::deque<State> states;
  std::array<Timestamp, 3> ends{};
  /// For each width, the symbols that have an open bar.
  std::array<std::vector<State*>, 3> traded;

  void push(const Trade& trade) {
    State*& state = index[trade.symbol];
    if (state == nullptr) state = &states.emplace_back(State{std::string(trade.symbol)});
    for (std::size_t width = 0; width < kWidths.size(); ++width) {
      if (trade.time >= ends[width]) {
        close_bars(width);
        ends[width] = trade.time - trade.time.time_since_epoch() % kWidths[width] + kWidths[width];
      }
      Bars::Bar& bar = state->bars[width];
      if (bar.volume == 0) {
        bar.open = bar.high = bar.low = trade.price;
        traded[width].push_back(state);
      }
      bar.high = std::max(bar.high, trade.price);
      bar.low = std::min(bar.low, trade.price);
      bar.close = trade.price;
      bar.volume += trade.size;
    }
  }

  void finish() {
    for (std::size_t width = 0; width < kWidths.size(); ++width) close_bars(width);
  }

  void close_bars(std::size_t width) {
    for (State* state : traded[width]) {
      const Bars::Bar bar = std::exchange(state->bars[width], {});
      if (width == 0) {
        emit({state->symbol, state->level.add((bar.high + bar.low + bar.close) / 3)});
      } else if (width == 1) {
        state->strength.add(bar.close);
        if (state->strength.is_full()) emit({state->symbol, state->strength.value()});
      } else {
        state->activity.add((bar.open + bar.close) / 2 * static_cast<double>(bar.volume));
        if (state->activity.is_full()) emit({state->symbol, state->activity.mean() / 10'000});
      }
    }
    traded[width].clear();
  }
};

struct Instrument {
  std::string_view symbol;
  std::string_view sector;
  double multiplier;
};
WEIR_FIELDS(Instrument, symbol, sector, multiplier)

/// Joins trades to a reference table, and reports unusually large trades and each sector's turnover.
struct SectorTurnover : Program {
  static constexpr std::string_view kName = "sectors";
  static constexpr std::string_view kSql = R"(
    CREATE TABLE Instruments (symbol string KEY, sector string, multiplier double);
    CREATE STREAM Valued AS
      SELECT time, symbol, sector, price * size * multiplier AS notional FROM Feed JOIN Instruments USING (symbol);
    CREATE STREAM Large AS
      SELECT symbol, notional FROM Valued QUALIFY notional > 1.9001 * avg(notional) OVER (PARTITION BY symbol);
    CREATE STREAM Turnover AS
      SELECT sector, sum(notional) / count(*) AS notional FROM Valued GROUP BY sector, TUMBLE(1 SECOND);
    CREATE OUTPUT STREAM Signals AS
      SELECT symbol, notional AS value FROM Large UNION ALL SELECT sector, notional FROM Turnover;)";
  static constexpr auto kSectors = std::to_array<std::string_view>(
      {"banks", "chemicals", "energy", "health", "media", "retail", "software", "transport", "utilities"});

  struct Mean {
    double sum = 0;
    double count = 0;

    void add(double value) {
      sum += value;
      ++count;
    }
    double value() const { return sum / count; }
  };
  struct State {
    std::size_t sector = 0;
    double multiplier = 0;
    Mean notional = {};
  };

  BySymbol<State> states;
  std::array<Mean, kSectors.size()> sectors;
  Timestamp end;

  static State state_of(std::size_t symbol) {
    return {symbol % kSectors.size(), static_cast<double>(1 + symbol % 4)};
  }

  static void load_tables(Project& project, const Market& market) {
    const Input<Instrument> instruments = project.input<Instrument>("Instruments");
    for (std::size_t i = 0; i < market.symbols().size(); ++i)
      instruments.push({market.symbols()[i], kSectors[state_of(i).sector], state_of(i).multiplier});
  }

  void load(const Market& market) {
    for (std::size_t i = 0; i < market.symbols().size(); ++i) states[market.symbols()[i]] = state_of(i);
  }

  void push(const Trade& trade) {
    if (trade.time >= end) {
      finish();
      end = std::chrono::floor<std::chrono::seconds>(trade.time) + std::chrono::seconds(1);
    }
    State* state = states.find(trade.symbol);
    if (state == nullptr) return;
    const double notional = trade.price * static_cast<double>(trade.size) * state->multiplier;
    state->notional.add(notional);
    sectors[state->sector].add(notional);
    if (notional > 1.9001 * state->notional.value()) emit({trade.symbol, notional});
  }

  void finish() {
    for (std::size_t i = 0; i < sectors.size(); ++i) {
      if (sectors[i].count != 0) emit({kSectors[i], sectors[i].value()});
    }
    sectors = {};
  }
};

}  // namespace weir::bench
