// Windows, groups and joins against a model that keeps every row and works each answer out afresh.
#include <algorithm>
#include <cmath>
#include <functional>

#include <fmt/core.h>

#include "properties/random.hpp"
#include "support/messages.hpp"
#include "support/value_lines.hpp"

namespace weir::testing {
namespace {

constexpr std::string_view kInputs = R"(
  CREATE INPUT STREAM T (time timestamp, k string, n long, x double, s string) TIME time;
  CREATE INPUT STREAM Q (time timestamp, k string, n long, x double, s string) TIME time;
  CREATE OUTPUT STREAM O AS )";

enum Position : std::size_t { Time, Key, Whole, Real, Words };
using Row = std::vector<Value>;
using Rows = std::vector<Row>;

Nanos time_of(const Row& row) { return std::get<Nanos>(row[Time]); }

// Doubles are quarters, so that their sums are exact in any order.
Rows random_rows(Random& random, int count) {
  const auto or_null = [&](const Value& value) { return random.one_in(5) ? Value() : value; };
  const auto text = [&](std::int64_t kinds) {
    return std::string(random.below(kinds) * 5, 'a') + static_cast<char>('a' + random.below(2));
  };
  Rows rows;
  for (Nanos time = -20; std::ssize(rows) < count; time += random.one_in(30) ? 40 : random.below(3)) {
    const double real = random.one_in(25) ? random.one_of<double>({std::nan(""), HUGE_VAL, -HUGE_VAL})
                                          : static_cast<double>(random.below(40) - 20) / 4;
    rows.push_back({time, or_null(text(5)), or_null(random.below(40) - 20), or_null(real), or_null(text(8))});
  }
  return rows;
}

std::string aggregates(std::string_view over) {
  Lines calls{"count(*)", "sum(n)", "avg(n)", "sum(x)", "avg(x)"};
  for (const char* column : {"n", "x", "s"}) {
    for (const char* name : {"count", "min", "max", "first", "last"})
      calls.push_back(fmt::format("{}({})", name, column));
  }
  for (std::string& call : calls) call += over;
  return joined(calls);
}

std::vector<Value> values_in(const Rows& rows, Position column) {
  std::vector<Value> values;
  for (const Row& row : rows) {
    if (!is_null(row[column])) values.push_back(row[column]);
  }
  return values;
}

template <class T>
void add_sum_and_mean(Row& results, const std::vector<Value>& values) {
  T sum = 0;
  for (const Value& value : values) sum += std::get<T>(value);
  results.push_back(values.empty() ? Value() : sum);
  results.push_back(values.empty() ? Value() : static_cast<double>(sum) / static_cast<double>(values.size()));
}

template <class Order>
Value extreme_of(const std::vector<Value>& values, Order order) {
  const auto nan = std::ranges::find_if(values, [](const Value& value) { return value != Value(value); });
  if (nan != values.end()) return *nan;
  return values.empty() ? Value() : *std::min_element(values.begin(), values.end(), order);
}

bool is_less(const Value& a, const Value& b) {
  if (a.index() != b.index()) return a.index() < b.index();
  if (const auto* text = std::get_if<std::string>(&a)) return *text < std::get<std::string>(b);
  if (const auto* real = std::get_if<double>(&a)) return *real < std::get<double>(b);
  return !is_null(a) && std::get<std::int64_t>(a) < std::get<std::int64_t>(b);
}

Row aggregates_of(const Rows& rows, Row results = {}) {
  results.emplace_back(std::ssize(rows));
  add_sum_and_mean<std::int64_t>(results, values_in(rows, Whole));
  add_sum_and_mean<double>(results, values_in(rows, Real));
  for (const Position column : {Whole, Real, Words}) {
    const std::vector<Value> values = values_in(rows, column);
    results.insert(results.end(),
                   {std::ssize(values), extreme_of(values, is_less),
                    extreme_of(values, [](const Value& a, const Value& b) { return is_less(b, a); }),
                    rows.front()[column], rows.back()[column]});
  }
  return results;
}

Rows rows_where(std::span<const Row> rows, const std::function<bool(const Row&)>& is_wanted) {
  Rows wanted;
  std::ranges::copy_if(rows, std::back_inserter(wanted), is_wanted);
  return wanted;
}

Rows of_same_key(const Rows& rows, std::size_t last) {
  return rows_where(std::span(rows).first(last + 1),
                    [&](const Row& row) { return row[Key] == rows[last][Key]; });
}

// A row goes to Q if `is_quote` says so, and else to T.
void check_query(const std::string& query, const std::function<Rows(const Rows&)>& model,
                 const std::function<bool(const Row&)>& is_quote = nullptr) {
  const auto plan = compile(std::string(kInputs) + query);
  for (std::uint64_t seed = 0; seed < 9; ++seed) {
    INFO(query, ", seed ", seed);
    Random random(seed);
    const Rows rows = random_rows(random, 150);
    Driver driver(plan, kModes[seed % kModes.size()]);
    Lines actual;
    const auto add = [&](const Outputs& outputs) {
      std::ranges::copy(lines_of(outputs), std::back_inserter(actual));
    };
    for (const Row& row : rows) add(driver.push(is_quote && is_quote(row) ? "Q" : "T", row));
    add(driver.finish());
    const Rows expected = model(rows);
    REQUIRE(actual.size() == expected.size());
    REQUIRE_FALSE(expected.empty());
    for (std::size_t i = 0; i < expected.size(); ++i)
      REQUIRE(actual[i] == "O " + line_of(expected[i], driver.schema_of("O")));
  }
}

void check_frame(const std::string& query, const std::function<void(Rows&)>& trim) {
  check_query(query, [&](const Rows& rows) {
    Rows results;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      Rows frame = of_same_key(rows, i);
      trim(frame);
      results.push_back(aggregates_of(frame));
    }
    return results;
  });
}

std::string over(const std::string& frame) {
  return fmt::format("SELECT {} FROM T WINDOW w AS (PARTITION BY k {})", aggregates(" OVER w"), frame);
}

TEST_CASE("RANGE frames equal the model") {
  for (const Nanos range : {0, 7, 60}) {
    check_frame(over(fmt::format("RANGE {} NANOSECONDS PRECEDING", range)), [&](Rows& frame) {
      frame =
          rows_where(frame, [&](const Row& row) { return time_of(row) >= time_of(frame.back()) - range; });
    });
  }
}

TEST_CASE("ROWS frames equal the model") {
  for (const std::size_t preceding : {0, 1, 6}) {
    check_frame(over(fmt::format("ROWS {} PRECEDING", preceding)), [&](Rows& frame) {
      while (frame.size() > preceding + 1) frame.erase(frame.begin());
    });
  }
}

TEST_CASE("unbounded frames and running groups equal the model") {
  check_frame(over(""), [](Rows&) {});
  check_frame(fmt::format("SELECT {} FROM T GROUP BY k", aggregates("")), [](Rows&) {});
}

TEST_CASE("tumbling windows equal the model") {
  const auto start_of = [](const Row& row) { return (time_of(row) + 160) / 16 * 16 - 160; };
  check_query(
      fmt::format("SELECT window_start, k, {} FROM T GROUP BY k, TUMBLE(16 NANOSECONDS)", aggregates("")),
      [&](const Rows& rows) {
        Rows results;
        for (std::size_t i = 0; i < rows.size(); ++i) {
          const auto is_fellow = [&](const Row& row) {
            return row[Key] == rows[i][Key] && start_of(row) == start_of(rows[i]);
          };
          if (rows_where(std::span(rows).first(i), is_fellow).empty())
            results.push_back(aggregates_of(rows_where(rows, is_fellow), {start_of(rows[i]), rows[i][Key]}));
        }
        return results;
      });
}

TEST_CASE("as-of joins equal the model") {
  const auto is_quote = [](const Row& row) { return is_less(std::int64_t{-5}, row[Whole]); };
  for (const int variant : {0, 1, 2, 3}) {
    const bool is_left = variant % 2 == 1;
    const bool is_strict = variant >= 2;
    const auto model = [&](const Rows& rows) {
      Rows results;
      for (std::size_t i = 0; i < rows.size(); ++i) {
        const Rows quotes = rows_where(of_same_key(rows, i), [&](const Row& row) {
          return is_quote(row) && !is_null(row[Key]) && (!is_strict || time_of(row) < time_of(rows[i]));
        });
        if (is_quote(rows[i]) || (quotes.empty() && !is_left)) continue;
        results.push_back(concatenated({rows[i][Real]}, quotes.empty() ? Row(5) : quotes.back()));
      }
      return results;
    };
    check_query(fmt::format("SELECT T.x AS own, Q.* FROM T ASOF {} JOIN Q ON T.k = Q.k {}",
                            is_left ? "LEFT" : "", is_strict ? "AND T.time > Q.time" : ""),
                model, is_quote);
  }
}

TEST_CASE("a sliding sum stays within 1e-12 of the magnitudes in its frame") {
  const auto plan = compile(std::string(kInputs) + "SELECT sum(x) OVER (ROWS 4 PRECEDING) FROM T");
  for (const Mode mode : kModes) {
    Random random(static_cast<std::uint64_t>(mode));
    Driver driver(plan, mode);
    std::vector<double> values;
    double scale = 1;
    for (Nanos time = 0; time < 3000; ++time) {
      if (random.one_in(8)) scale = std::pow(10.0, random.one_of<double>({-300, -20, 0, 0, 9, 17, 30, 300}));
      values.push_back(scale * static_cast<double>(random.below(2001) - 1000) / 997);
      long double sum = 0;
      long double magnitude = 0;
      for (const double value : std::span(values).last(std::min<std::size_t>(5, values.size()))) {
        sum += value;
        magnitude += std::abs(value);
      }
      const double actual =
          std::get<double>(driver.push("T", {time, {}, {}, values.back(), {}}).at(0).values[0]);
      REQUIRE(std::abs(actual - sum) <= 1e-12L * magnitude);
    }
  }
}

}  // namespace
}  // namespace weir::testing
