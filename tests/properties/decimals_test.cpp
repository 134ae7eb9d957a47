// Decimals against the unbounded integers of Boost.Multiprecision.
#include <deque>

#include <boost/multiprecision/cpp_int.hpp>
#include <fmt/core.h>

#include "formats/value/value_text.hpp"
#include "properties/random_values.hpp"
#include "support/messages.hpp"
#include "support/value_lines.hpp"

namespace weir::testing {
namespace {

using Big =
    boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>, boost::multiprecision::et_off>;

const std::string kFails = "a row error";

Big ten_to(int power) { return pow(Big(10), power); }

struct Exact {
  Big units;
  int scale = 0;

  static Exact of(const Value& value, const Type& type) {
    return {Big(std::get<DecimalValue>(value).units), type.scale()};
  }

  /// Returns the number at another scale. Halves are rounded away from zero.
  Exact at(int other) const {
    if (other >= scale) return {units * ten_to(other - scale), other};
    const Big unit = ten_to(scale - other);
    return {(2 * units + units.sign() * unit) / (2 * unit), other};
  }

  bool fits(int precision) const { return abs(units) < ten_to(precision); }

  std::string text(int precision = kMaxDecimalDigits) const {
    if (!fits(precision)) return kFails;
    std::string digits = fmt::format("{:0>{}}", abs(units).str(), scale + 1);
    if (scale != 0) digits.insert(digits.end() - scale, '.');
    return (units < 0 ? "-" : "") + digits;
  }
};

struct Operands {
  Exact a;
  Exact b;
  Type of_b;

  /// Applies `operation` after bringing both operands to one scale, which can itself overflow.
  template <class Operation>
  std::string aligned(const Operation& operation) const {
    const int scale = std::max(a.scale, b.scale);
    const bool fit = a.at(scale).fits(kMaxDecimalDigits) && b.at(scale).fits(kMaxDecimalDigits);
    return fit ? operation(a.at(scale).units, b.at(scale).units, scale) : kFails;
  }
};

std::string truth(bool value) { return value ? "true" : "false"; }

std::string nearest_double(const Exact& number) {
  std::string text;
  append_double(text, std::strtod(number.text().c_str(), nullptr));
  return text;
}

using NaiveOperation = std::function<std::string(const Operands&)>;

std::vector<std::pair<std::string, NaiveOperation>> operations(const Type& a, const Type& b, int digits) {
  const auto on_aligned = [](auto operation) -> NaiveOperation {
    return [=](const Operands& x) { return x.aligned(operation); };
  };
  using Units = const Big&;
  std::vector<std::pair<std::string, NaiveOperation>> all{
      {"a + b", on_aligned([](Units x, Units y, int scale) { return Exact{x + y, scale}.text(); })},
      {"a - b", on_aligned([](Units x, Units y, int scale) { return Exact{x - y, scale}.text(); })},
      {"a % b",
       on_aligned([](Units x, Units y, int scale) { return y == 0 ? kFails : Exact{x % y, scale}.text(); })},
      {"a < b", [](const Operands& x) { return truth(x.a.at(38).units < x.b.at(38).units); }},
      {"a = b", [](const Operands& x) { return truth(x.a.at(38).units == x.b.at(38).units); }},
      {"greatest(a, b)",
       on_aligned([](Units x, Units y, int scale) { return Exact{std::max(x, y), scale}.text(); })},
      {"-a", [](const Operands& x) { return Exact{-x.a.units, x.a.scale}.text(); }},
      {"abs(a)", [](const Operands& x) { return Exact{abs(x.a.units), x.a.scale}.text(); }},
      {"a::string", [](const Operands& x) { return x.a.text(); }},
      {"a::double", [](const Operands& x) { return nearest_double(x.a); }},
      {"a::" + b.name(), [](const Operands& x) { return x.a.at(x.b.scale).text(x.of_b.precision()); }},
      {"a::string::" + b.name(),
       [](const Operands& x) { return x.a.at(x.b.scale).text(x.of_b.precision()); }},
      {"a::long",
       [](const Operands& x) {
         const Big whole = x.a.at(0).units;
         return whole < INT64_MIN || whole > INT64_MAX ? kFails : whole.str();
       }},
      {fmt::format("round(a, {})", digits),
       [=](const Operands& x) {
         return x.a.at(std::min(digits, x.a.scale)).at(std::clamp(digits, 0, x.a.scale)).text();
       }},
  };
  if (a.scale() + b.scale() <= kMaxDecimalDigits)
    all.emplace_back("a * b", [](const Operands& x) {
      return Exact{x.a.units * x.b.units, x.a.scale + x.b.scale}.text();
    });
  return all;
}

Value not_null(Random& random, const Type& type) {
  Value value = random_value(random, type);
  return is_null(value) ? DecimalValue{} : value;
}

/// Returns a line for each of the streams `O0`, `O1` and so on: its row, or kFails if it emitted none.
Lines decimal_results(const Outputs& outputs, std::size_t streams) {
  Lines results(streams, kFails);
  for (const OutputRow& row : outputs) {
    if (row.stream != "ERRORS") results.at(std::stoi(row.stream.substr(1))) = line_of(row.values, row.schema);
  }
  return results;
}

TEST_CASE("arithmetic and casts on decimals are exact, or fail") {
  std::map<bool, int> results_by_failure;
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    Random random(seed);
    const Schema schema{{"a", random_decimal_type(random)}, {"b", random_decimal_type(random)}};
    const auto all =
        operations(schema[0].type, schema[1].type,
                   static_cast<int>(random.one_in(4) ? random.below(84) - 42 : random.below(8) - 3));
    std::string sql = fmt::format("CREATE INPUT STREAM T {};\n", declaration_of(schema));
    for (std::size_t i = 0; i < all.size(); ++i)
      sql += fmt::format("CREATE OUTPUT STREAM O{} AS SELECT {} FROM T;\n", i, all[i].first);
    sql += fmt::format("CREATE OUTPUT STREAM O{} (x {}) AS SELECT a AS x FROM T;", all.size(),
                       schema[1].type.name());
    Driver driver(compile(sql), seed % 3 == 0 ? Mode::Interpreted : Mode::Native);
    for (int row = 0; row < 40; ++row) {
      const std::vector<Value> values{not_null(random, schema[0].type), not_null(random, schema[1].type)};
      const Operands operands{Exact::of(values[0], schema[0].type), Exact::of(values[1], schema[1].type),
                              schema[1].type};
      Lines expected;
      for (const auto& [text, model] : all) expected.push_back(model(operands));
      const Exact written = operands.a.at(operands.b.scale);
      expected.push_back(written.at(operands.a.scale).units == operands.a.units
                             ? written.text(operands.of_b.precision())
                             : kFails);
      INFO("seed ", seed, "\n", sql, "\n", line_of(values, schema));
      REQUIRE(decimal_results(driver.push("T", values), expected.size()) == expected);
      for (const std::string& result : expected) ++results_by_failure[result == kFails];
    }
  }
  CHECK(results_by_failure[true] > 5000);
  CHECK(results_by_failure[false] > 50'000);
}

TEST_CASE("sums of decimals are exact, also after they have passed 38 digits") {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    Random random(seed);
    const Type type = random_decimal_type(random);
    Driver driver(
        compile(fmt::format("CREATE INPUT STREAM T (a {});"
                            "CREATE OUTPUT STREAM O0 AS SELECT sum(a) FROM T;"
                            "CREATE OUTPUT STREAM O1 AS SELECT sum(a) OVER (ROWS 4 PRECEDING) FROM T;"
                            "CREATE OUTPUT STREAM O2 AS SELECT min(a) OVER (ROWS 4 PRECEDING) FROM T;"
                            "CREATE OUTPUT STREAM O3 AS SELECT max(a) FROM T;"
                            "CREATE OUTPUT STREAM O4 AS SELECT avg(a) FROM T;",
                            type.name())),
        kModes[seed % 3]);
    std::vector<Big> all;
    for (int row = 0; row < 60; ++row) {
      const Value value = not_null(random, type);
      all.push_back(Exact::of(value, type).units);
      const auto frame = all.end() - std::min(row + 1, 5);
      const auto text = [&](const Big& units) { return Exact{units, type.scale()}.text(); };
      const Big total = std::accumulate(all.begin(), all.end(), Big());
      INFO("seed ", seed, ", row ", row);
      Lines results = decimal_results(driver.push("T", {value}), 5);
      const double mean = total.convert_to<double>() / std::pow(10.0, type.scale()) / (row + 1);
      REQUIRE(std::abs(std::stod(results.back()) - mean) <= std::abs(mean) * 1e-14);
      results.pop_back();
      REQUIRE(results == Lines{text(total), text(std::accumulate(frame, all.end(), Big())),
                               text(*std::min_element(frame, all.end())),
                               text(*std::ranges::max_element(all))});
    }
  }
}

}  // namespace
}  // namespace weir::testing
