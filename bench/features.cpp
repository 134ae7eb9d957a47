#include "features.hpp"

#include <fstream>
#include <sstream>

#include "temporary_folder.hpp"
#include "timing.hpp"
#include "workloads.hpp"

namespace weir::bench {
namespace {

using Price = Decimal<10, 4>;

struct ExactTrade {
  Timestamp time;
  std::string_view symbol;
  Price price;
  std::int64_t size;
};
WEIR_FIELDS(ExactTrade, time, symbol, price, size)

struct Order {
  Timestamp time;
  std::string_view account;
  std::int64_t quantity;
  std::string_view symbol;
  double value;
  std::string_view venue;
  Timestamp expiry;
};
WEIR_FIELDS(Order, time, account, quantity, symbol, value, venue, expiry)

template <class Row>
Round run(const std::string& sql, const std::vector<Row>& rows) {
  Round round;
  Project project = Project::compile(sql);
  const Input<Row> input = project.input<Row>("Rows");
  const Subscription signals =
      project.subscribe<Signal>("Signals", [&](const Signal& signal) { round.add(signal); });
  round.time(rows.size(), [&] {
    for (const Row& row : rows) input.push(row);
    project.finish();
  });
  return round;
}

std::string bars_on(std::string_view price_type, bool with_turnover) {
  return fmt::format(R"(
    CREATE INPUT STREAM Rows (time timestamp, symbol string, price {}, size long) TIME time;
    CREATE OUTPUT STREAM Signals AS
      SELECT symbol, (first(price) + max(price) + min(price) + last(price)) / 4 * sum(size) {} AS value
      FROM Rows GROUP BY symbol, TUMBLE(5 SECONDS);)",
                     price_type, with_turnover ? "+ sum(price * size) / sum(size)" : "");
}

std::string orders_through(const std::string& module) {
  return fmt::format(R"(
    CREATE INPUT STREAM Rows (time timestamp, account string, quantity long, symbol string, value double,
                              venue string, expiry timestamp) TIME time;
    LOAD MODULE '{}' AS checks INPUT Orders = Rows OUTPUT Accepted = Signals PARAMETERS max_quantity = 800;)",
                     module);
}

std::string written_out_orders() {
  constexpr std::string_view kCapture = "rest @order";
  std::string sql = (std::ostringstream() << std::ifstream(WEIR_MODULES_DIR "/orders.sql").rdbuf()).str();
  return sql.replace(sql.find(kCapture), kCapture.size(),
                     "symbol string, value double, venue string, expiry timestamp");
}

}  // namespace

void measure_decimals(const Market& market, bool with_turnover) {
  std::vector<ExactTrade> exact;
  for (const auto& [time, symbol, price, size] : market.trades())
    exact.push_back({time, symbol, Price::from_units(std::llround(price * 10'000)), size});
  compare(
      with_turnover ? "turnover" : "decimal", "on doubles",
      [&] { return run(bars_on("double", with_turnover), market.trades()); },
      [&] { return run(bars_on("decimal(10,4)", with_turnover), exact); });
}

void measure_nesting(const Market& market) {
  constexpr std::string_view kColumns = "(time timestamp, symbol string, price double, size long) TIME time;";
  const auto bars_of = [](std::string_view stream) {
    std::string query(Bars::kQuery);
    return fmt::format("CREATE OUTPUT STREAM Signals AS {};",
                       query.replace(query.find("Trades"), std::string_view("Trades").size(), stream));
  };
  const std::string flat = fmt::format("CREATE INPUT STREAM Rows {} {}", kColumns, bars_of("Rows"));
  const TemporaryFolder folder;
  std::string nested = flat;
  for (int depth = 0; depth < 10; ++depth) {
    nested = fmt::format(
        "CREATE INPUT STREAM Rows {} LOAD MODULE '{}' AS inner1 INPUT Rows = Rows;"
        "CREATE OUTPUT STREAM Signals AS SELECT * FROM inner1.Signals;",
        kColumns, folder.write(fmt::format("level{}.sql", depth), nested));
  }
  compare(
      "nested", "flat", [&] { return run(flat, market.trades()); },
      [&] { return run(nested, market.trades()); });
}

void measure_capture(const Market& market) {
  std::vector<Order> orders;
  for (const auto& [time, symbol, price, size] : market.trades())
    orders.push_back({time, symbol, size, symbol, price, "XNYS", time + std::chrono::hours(1)});
  const TemporaryFolder folder;
  const std::string written_out = folder.write("orders.sql", written_out_orders());
  compare(
      "capture", "written out", [&] { return run(orders_through(written_out), orders); },
      [&] { return run(orders_through("orders"), orders); });
}

}  // namespace weir::bench
