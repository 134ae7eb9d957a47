#include <cmath>
#include <map>
#include <utility>

#include "connectors/connector_fixture.hpp"
#include "connectors/generate/trade_generator.hpp"

namespace weir::testing {
namespace {

struct GenerateFixture : ConnectorFixture {
  Lines generated(const Keys& keys, std::size_t batch_rows = 100) {
    return all_lines(*source("generate", keys), batch_rows);
  }

  std::string refusal(const Keys& keys) {
    return error_of([&] { source("generate", keys); });
  }
};

TEST_CASE_FIXTURE(GenerateFixture, "the default seed generates the same trades on every platform") {
  schema = TradeGenerator::schema();
  CHECK(generated({{"generate.rows", "3"}}) ==
        Lines{"2024-01-02T14:30:00Z|HOON|479.6|700|479.59|479.61|NYSE",
              "2024-01-02T14:30:00.001695611Z|NBKY|410.82|10|410.81|410.83|IEX",
              "2024-01-02T14:30:00.002506490Z|WJAA|88.03|300|88|88.03|NYSE"});
}

TEST_CASE_FIXTURE(GenerateFixture, "trades depend on the seed and not on the size of batches") {
  const Keys keys{{"generate.rows", "500"}, {"generate.seed", "7"}};
  const Lines lines = generated(keys);
  CHECK(lines.size() == 500);
  CHECK(generated(keys, 7) == lines);
  CHECK(generated({{"generate.rows", "500"}, {"generate.seed", "8"}}) != lines);
  CHECK(generated({{"generate.rows", "0"}}).empty());
  CHECK(source("generate", {})->progress().total == 1'000'000);
}

TEST_CASE("generated trades are plausible") {
  constexpr int kTrades = 20'000;
  TradeGenerator generator({.seed = 9, .symbols = 30, .start = 0, .mean_gap = kSecond});
  std::map<std::string, double> prices;
  Nanos time = 0;
  for (int i = 0; i < kTrades; ++i) {
    const std::vector<Value> trade = generator.layout().read(generator.next());
    const double price = std::get<double>(trade[2]);
    REQUIRE(std::get<Nanos>(trade[0]) >= time);
    time = std::get<Nanos>(trade[0]);
    REQUIRE(price == std::round(price * 100) / 100);
    REQUIRE(std::get<std::int64_t>(trade[3]) > 0);
    const double bid = std::get<double>(trade[4]);
    const double ask = std::get<double>(trade[5]);
    REQUIRE((bid <= price && price <= ask && bid < ask));
    double& last_price = prices.try_emplace(std::get<std::string>(trade[1]), price).first->second;
    REQUIRE(std::abs(price - std::exchange(last_price, price)) < 0.06);
  }
  CHECK(prices.size() == 30);
  CHECK(std::abs((time / kTrades) - kSecond) < 20 * kMillisecond);
}

TEST_CASE_FIXTURE(GenerateFixture, "generated entries carry the time of their rows") {
  const auto trades = source("generate", {{"generate.rows", "2"},
                                          {"generate.symbols", "1"},
                                          {"generate.start", "1970-01-02"},
                                          {"generate.step", "0"}});
  Batch batch(2);
  CHECK_FALSE(read(*trades, batch));
  CHECK(lines_of(batch) == Lines(2, "1970-01-02T00:00:00Z|BYYF"));
  CHECK(batch.entries().at(1).time == kDay);
  CHECK(trades->progress().done == 2);
}

TEST_CASE_FIXTURE(GenerateFixture,
                  "generated trades fill a stream by the binding rule that applies across projects") {
  time_column.reset();
  schema = {{"venue", Type::String}, {"size", Type::Int}, {"desk", Type::String, true, "A"}};
  CHECK(generated({{"generate.rows", "1"}}) == Lines{"NYSE|NULL|A"});
  CHECK(log.text() ==
        "warning: generated trades for T: column 'size' is long in the publisher but int in the subscriber");

  schema[1].not_null = true;
  CHECK_CONTAINS(refusal({}),
                 "NOT NULL columns of T with no value: size\n  hint: they have: time timestamp, ");
  schema = {{"other", Type::Long}};
  CHECK_CONTAINS(refusal({}), "fill no column of T");
}

TEST_CASE_FIXTURE(GenerateFixture, "the config keys of the generate source are checked") {
  CHECK(refusal({{"generate.rows", "-1"}}) == "error: 'generate.rows' must be 0 or more, but is '-1'");
  CHECK_CONTAINS(refusal({{"generate.rows", "many"}}), "must be of type long");
  CHECK_CONTAINS(refusal({{"generate.symbols", "0"}}), "from 1 to 100,000");
  CHECK_CONTAINS(refusal({{"generate.symbols", "100001"}}), "from 1 to 100,000");
  CHECK_CONTAINS(refusal({{"generate.step", "-1ms"}}), "from 0 to 1 week");
  CHECK_CONTAINS(refusal({{"generate.start", "soon"}}), "must be of type timestamp");
  CHECK_CONTAINS(refusal({{"generate.step", "1 day"}}), "past the year 2262");
  CHECK_CONTAINS(refusal({{"generate.row", "1"}}), "did you mean 'generate.rows'?");
}

}  // namespace
}  // namespace weir::testing
