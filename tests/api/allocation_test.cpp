#include <array>
#include <charconv>
#include <thread>

#include "api/allocation_counter.hpp"
#include "api/ticks.hpp"

namespace weir::testing {
namespace {

using namespace std::chrono_literals;

struct Trade {
  Timestamp time;
  std::string_view symbol;
  double price;
  std::int64_t size;
};
WEIR_FIELDS(Trade, time, symbol, price, size)

struct Keyed {
  std::string symbol;
};
WEIR_FIELDS(Keyed, symbol)

enum class Keys { Few, EverNew };

/// Pushes a trade and a quote every 10 ms. The SQL defines `Result`, which has the column `symbol`.
class Market {
 public:
  explicit Market(const std::string& sql, Keys keys = Keys::Few, Interval max_delay = {})
      : project_(Project::compile(
            "CREATE INPUT STREAM Trades (time timestamp, symbol string, price double, size long) TIME time;"
            "CREATE INPUT STREAM Quotes (symbol string, price double, size long, time timestamp) TIME time;" +
                sql,
            {.max_delay = max_delay})),
        keys_(keys),
        jitter_(max_delay / 8) {}

  /// Counts the allocations after a warm-up. Pools grow in ever larger steps, so the measured run is several
  /// times as long as the warm-up.
  std::uint64_t steady_allocations() {
    push(keys_ == Keys::Few ? kWarmUp : kWarmUp + kRowsOfUnusedKeys);
    results_ = 0;
    const std::uint64_t allocations = allocations_in([&] { push(4 * kWarmUp); });
    REQUIRE(results_ >= kWarmUp / 10);
    return allocations;
  }

 private:
  static constexpr int kWarmUp = 3000;
  /// A hash table keeps the records of up to 4,096 unused keys, in case they come back.
  static constexpr int kRowsOfUnusedKeys = 2 * 4096;

  void push(int rows) {
    for (const int end = pushed_ + rows; pushed_ < end; ++pushed_) {
      const Trade trade{at(0) + pushed_ * 10ms - pushed_ % 7 * jitter_, symbol(),
                        100 + pushed_ * 37 % 101 / 4.0, 1 + pushed_ % 10};
      quotes_.push(trade);
      trades_.push(trade);
    }
  }

  /// Returns the next symbol. The lengths range from ones that a key holds inline to ones far too long for
  /// that.
  std::string_view symbol() {
    const int key = keys_ == Keys::Few ? pushed_ % 10 : pushed_ / 2;
    letters_.fill('x');
    std::to_chars(letters_.begin(), letters_.end(), key);
    return {letters_.data(), std::size_t{6} << (key % 5)};
  }

  Project project_;
  Keys keys_;
  Interval jitter_;
  Input<Trade> trades_ = project_.input<Trade>("Trades");
  Input<Trade> quotes_ = project_.input<Trade>("Quotes");
  int pushed_ = 0;
  int results_ = 0;
  std::array<char, 96> letters_{};
  Subscription subscription_ =
      project_.subscribe<Keyed>("Result", [this](const Keyed& /*row*/) { ++results_; });
};

std::string result_of(const std::string& query) { return "CREATE OUTPUT STREAM Result AS " + query + ";"; }

std::string aggregates(const std::string& over = "") {
  Lines columns;
  for (const char* call : {"count(*)", "sum(price)", "sum(size)", "avg(price)", "min(price)", "max(size)",
                           "first(price)", "last(size)", "min(symbol)", "first(symbol)", "last(symbol)",
                           "arg_max(symbol, price)", "stddev_samp(price)", "corr(price, size)",
                           "median(price)", "count(DISTINCT size)", "avg(price) FILTER (WHERE size > 5)"})
    columns.push_back(call + over + " AS a" + std::to_string(columns.size()));
  return "SELECT symbol, " + joined(columns, ", ") + " FROM Trades";
}

std::string framed(const std::string& window) { return result_of(aggregates(" OVER (" + window + ")")); }
std::string grouped(const std::string& keys) { return result_of(aggregates() + " GROUP BY " + keys); }

std::string matches(const std::string& pattern) {
  return result_of(
      "SELECT symbol FROM Trades MATCH_RECOGNIZE (PARTITION BY symbol MEASURES A.symbol AS first PATTERN " +
      pattern + ")");
}

std::string as_of(const std::string& join, const std::string& condition = "") {
  return result_of("SELECT q.symbol, t.price - q.price AS gap FROM Trades t " + join +
                   " Quotes q ON t.symbol = q.symbol" + condition);
}

TEST_CASE("the allocation counter sees each form of operator new, on its own thread only") {
  CHECK(allocations_in([] { ::operator delete(::operator new(1)); }) == 1);
  CHECK(allocations_in([] { ::operator delete[](::operator new[](1, std::nothrow)); }) == 1);
  constexpr std::align_val_t kLine{64};
  CHECK(allocations_in([] { ::operator delete(::operator new(1, kLine), kLine); }) == 1);
  const auto on_another_thread = [](int blocks) {
    return allocations_in([=] {
      std::thread([=] {
        for (int i = 0; i < blocks; ++i) ::operator delete(::operator new(1));
      }).join();
    });
  };
  CHECK(on_another_thread(5) == on_another_thread(0));
}

TEST_CASE("the allocation counter sees a project whose state grows") {
  CHECK(Market(grouped("symbol"), Keys::EverNew).steady_allocations() > 0);
}

TEST_CASE("the steady state allocates nothing") {
  for (const std::string& sql : {
           result_of("SELECT symbol, price * size AS value FROM Trades WHERE size > 5"),
           result_of("SELECT CAST(price AS string) AS symbol, CAST(time AS string) AS stamp,"
                     "  greatest(symbol, CAST(size AS string)) AS larger FROM Trades"),
           result_of(
               "SELECT s AS symbol, max({p: price::decimal(30,2), l: [size]::double[]}) OVER w AS best"
               "  FROM Trades, UNNEST([symbol, 'all']) AS s WINDOW w AS (PARTITION BY [s] ROWS 3 PRECEDING)"),
           framed("PARTITION BY symbol RANGE 2 SECONDS PRECEDING"),
           framed("PARTITION BY symbol ROWS 19 PRECEDING"),
           framed("PARTITION BY symbol"),
           framed("RANGE 2 SECONDS PRECEDING"),
           framed("ROWS 19 PRECEDING"),
           grouped("symbol, TUMBLE(1 SECOND)"),
           grouped("symbol"),
           as_of("ASOF JOIN"),
           as_of("ASOF LEFT JOIN"),
           as_of("ASOF JOIN", " AND t.time > q.time"),
           as_of("ASOF JOIN", " AND t.time >= q.time"),
           result_of("SELECT upper(symbol) || left(symbol, 2) AS symbol, local_time(time, 'Asia/Tokyo') AS t,"
                     "  lag(symbol, 3) OVER () AS before, ema(price, 0.1) OVER () AS smooth FROM Trades"),
           matches("(A B) DEFINE B AS price <> A.price"),
           matches("(A B+ C) DEFINE B AS max(symbol) > '' AND count(*) < 4"),
           result_of("SELECT symbol FROM DELAY(Trades, 1 SECOND)"),
           result_of("SELECT symbol FROM Trades UNION ALL SELECT CAST(price AS string) FROM Quotes"),
           "CREATE STREAM Tagged AS SELECT CAST(size AS string) AS symbol, size FROM Trades;"
           "CREATE STREAM Large AS SELECT symbol FROM Tagged WHERE size > 3;"
           "CREATE STREAM Counted AS SELECT symbol, count(*) AS n FROM Tagged GROUP BY symbol;" +
               result_of("SELECT symbol FROM Large UNION ALL SELECT symbol FROM Counted"),
       }) {
    CAPTURE(sql);
    CHECK(Market(sql).steady_allocations() == 0);
  }
}

TEST_CASE("rows that wait under max_delay allocate nothing") {
  CHECK(Market(grouped("symbol, TUMBLE(1 SECOND)"), Keys::EverNew, 1s).steady_allocations() == 0);
}

TEST_CASE("keys that never come again hold no memory, however long they are") {
  const std::string expiry = " EXPIRE AFTER 2 SECONDS";
  for (const std::string& sql : {
           framed("PARTITION BY symbol RANGE 2 SECONDS PRECEDING"),
           framed("PARTITION BY symbol, size RANGE 2 SECONDS PRECEDING"),
           grouped("symbol, TUMBLE(1 SECOND)"),
           grouped("symbol, TUMBLE(1 SECOND) ORDER BY a1 DESC LIMIT 20"),
           grouped("symbol, HOP(2 SECONDS, 1 SECOND)"),
           grouped("symbol, SESSION(1 SECOND)"),
           grouped("symbol, TUMBLE(2 ROWS)"),
           grouped("symbol" + expiry),
           grouped("symbol, TUMBLE(10 OF size)" + expiry),
           result_of(aggregates(" OVER (PARTITION BY symbol)") + expiry),
           result_of(aggregates(" OVER (PARTITION BY symbol ROWS 19 PRECEDING)") + expiry),
           as_of("ASOF JOIN", expiry),
           as_of("ASOF JOIN", " AND t.time > q.time WITHIN 2 SECONDS"),
           matches("(A B)"),
           matches("(A B+) WITHIN 2 SECONDS DEFINE B AS price <> PREV(price)"),
           as_of("JOIN", " WITHIN 2 SECONDS"),
           as_of("LEFT JOIN", " WITHIN 2 SECONDS"),
       }) {
    CAPTURE(sql);
    CHECK(Market(sql, Keys::EverNew).steady_allocations() == 0);
  }
}

}  // namespace
}  // namespace weir::testing
