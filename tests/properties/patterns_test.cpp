// Random patterns against a matcher that has all the rows, and backtracks.
#include <algorithm>
#include <functional>
#include <numeric>

#include <fmt/core.h>

#include "properties/random.hpp"
#include "support/messages.hpp"
#include "support/value_lines.hpp"

namespace weir::testing {
namespace {

using Number = std::optional<std::int64_t>;

struct PatternRow {
  Nanos time;
  std::int64_t key;
  std::int64_t id;
  Number x;
};

/// A match so far. A lower-case label is that of an excluded row.
struct Match {
  const std::vector<PatternRow>& rows;
  std::int64_t start;
  std::int64_t horizon;
  std::int64_t number;
  std::string labels = {};

  std::int64_t end() const { return start + std::ssize(labels); }
  Number x_at(Number position) const {
    return position && *position >= 0 && *position < horizon ? rows[*position].x : Number();
  }
  Number x() const { return x_at(end() - 1); }

  std::vector<std::int64_t> positions(std::string_view variables) const {
    std::vector<std::int64_t> found;
    for (std::int64_t at = start; at < end(); ++at) {
      if (variables.find(static_cast<char>(std::toupper(labels[at - start]))) != std::string_view::npos)
        found.push_back(at);
    }
    return found;
  }
  Number first(std::string_view variables, std::size_t skipped = 0, std::int64_t offset = 0) const {
    const auto found = positions(variables);
    return skipped < found.size() ? Number(found[skipped] + offset) : Number();
  }
  Number last(std::string_view variables, std::size_t skipped = 0, std::int64_t offset = 0) const {
    const auto found = positions(variables);
    return skipped < found.size() ? Number(found[found.size() - 1 - skipped] + offset) : Number();
  }
  std::vector<std::int64_t> values(std::string_view variables) const {
    std::vector<std::int64_t> found;
    for (const std::int64_t at : positions(variables)) {
      if (rows[at].x) found.push_back(*rows[at].x);
    }
    return found;
  }
  Number sum(std::string_view variables) const {
    const auto found = values(variables);
    return found.empty() ? Number() : std::reduce(found.begin(), found.end());
  }
  std::int64_t distinct(std::string_view variables) const {
    auto found = values(variables);
    std::ranges::sort(found);
    return std::ranges::unique(found).begin() - found.begin();
  }
};

bool is_above(Number a, Number b) { return a && b && *a > *b; }

template <class Result>
struct Formula {
  std::string sql;
  std::function<Result(const Match&)> model;
};

// U is the subset of A and B.
const std::vector<Formula<bool>>& conditions() {
  using M = const Match&;
  static const std::vector<Formula<bool>> all{
      {"TRUE", [](M) { return true; }},
      {"x > 1", [](M m) { return is_above(m.x(), 1); }},
      {"x < 3", [](M m) { return is_above(3, m.x()); }},
      {"x > PREV(x)", [](M m) { return is_above(m.x(), m.x_at(m.end() - 2)); }},
      {"x < PREV(x, 2) + 1", [](M m) { return m.x() && is_above(m.x_at(m.end() - 3), *m.x() - 1); }},
      {"NEXT(x) IS NULL OR x > NEXT(x)",
       [](M m) { return !m.x_at(m.end()) || is_above(m.x(), m.x_at(m.end())); }},
      {"NEXT(B.x, 2) > 0", [](M m) { return is_above(m.x_at(m.last("B", 0, 2)), 0); }},
      {"A.x IS NULL OR A.x > 1",
       [](M m) { return !m.x_at(m.last("A")) || is_above(m.x_at(m.last("A")), 1); }},
      {"(x > FIRST(x)) IS NOT TRUE", [](M m) { return !is_above(m.x(), m.x_at(m.start)); }},
      {"(LAST(U.x, 1) > x) IS NOT TRUE", [](M m) { return !is_above(m.x_at(m.last("AB", 1)), m.x()); }},
      {"(PREV(FIRST(C.x, 1), 3) > 1) IS NOT TRUE",
       [](M m) { return !is_above(m.x_at(m.first("C", 1, -3)), 1); }},
      {"count(*) < 5", [](M m) { return m.labels.size() < 5; }},
      {"count(A.*) > count(B.*)", [](M m) { return m.positions("A").size() > m.positions("B").size(); }},
      {"coalesce(sum(U.x), 0) < 6", [](M m) { return m.sum("AB").value_or(0) < 6; }},
      {"count(DISTINCT x) < 3", [](M m) { return m.distinct("ABC") < 3; }},
      {"coalesce(max(B.x::string), '') < '3'", [](M m) { return std::ranges::count(m.values("B"), 3) == 0; }},
      {"PREV(CLASSIFIER()) IS DISTINCT FROM 'A'",
       [](M m) { return std::ranges::count(m.positions("A"), m.end() - 2) == 0; }},
      {"x <> MATCH_NUMBER()", [](M m) { return m.x() && m.x() != m.number; }},
  };
  return all;
}

/// The measures to choose from. One whose SQL has FINAL is computed on the whole match.
const std::vector<Formula<Number>>& measures() {
  using M = const Match&;
  static const std::vector<Formula<Number>> all{
      {"MATCH_NUMBER()", [](M m) { return m.number; }},
      {"x", [](M m) { return m.x_at(m.last("ABC")); }},
      {"FIRST(U.x, 1)", [](M m) { return m.x_at(m.first("AB", 1)); }},
      {"PREV(A.x, 2)", [](M m) { return m.x_at(m.last("A", 0, -2)); }},
      {"NEXT(C.x)", [](M m) { return m.x_at(m.last("C", 0, 1)); }},
      {"FINAL LAST(B.x)", [](M m) { return m.x_at(m.last("B")); }},
      {"RUNNING sum(A.x)", [](M m) { return m.sum("A"); }},
      {"FINAL count(C.*)", [](M m) { return std::ssize(m.positions("C")); }},
      {"count(DISTINCT U.x)", [](M m) { return m.distinct("AB"); }},
      {"ascii(CLASSIFIER())",
       [](M m) { return m.labels.empty() ? Number() : std::toupper(m.labels.back()); }},
  };
  return all;
}

using Rest = std::function<bool()>;

struct Pattern {
  std::string sql;
  bool may_be_empty;
  /// Tries each alternative in the order of preference, until the rest of the pattern matches too.
  std::function<bool(Match&, bool is_excluded, const Rest&)> match;
};

Pattern sequence(const Pattern& a, const Pattern& b) {
  return {a.sql + " " + b.sql, a.may_be_empty && b.may_be_empty,
          [=](Match& match, bool is_excluded, const Rest& rest) {
            return a.match(match, is_excluded, [&] { return b.match(match, is_excluded, rest); });
          }};
}

Pattern choice(const Pattern& a, const Pattern& b) {
  return {fmt::format("({} | {})", a.sql, b.sql), a.may_be_empty || b.may_be_empty,
          [=](Match& match, bool is_excluded, const Rest& rest) {
            return a.match(match, is_excluded, rest) || b.match(match, is_excluded, rest);
          }};
}

Pattern repetition(const Pattern& part, std::int64_t min_count, Number max_count, bool is_reluctant) {
  const auto match_all = [=](Match& match, bool is_excluded, const Rest& rest) {
    const std::function<bool(std::int64_t)> after = [&](std::int64_t count) {
      const auto more = [&] {
        return count != max_count && part.match(match, is_excluded, [&] { return after(count + 1); });
      };
      return count < min_count ? more() : is_reluctant ? rest() || more() : more() || rest();
    };
    return after(0);
  };
  return {fmt::format("({}){{{},{}}}{}", part.sql, min_count, max_count ? std::to_string(*max_count) : "",
                      is_reluctant ? "?" : ""),
          min_count == 0 || part.may_be_empty, match_all};
}

std::string pattern_text(Number number) { return number ? std::to_string(*number) : "NULL"; }

class RandomQuery {
 public:
  explicit RandomQuery(Random& random) : random_(random) {
    for (Formula<bool>& condition : conditions_) condition = random.one_of(conditions());
    for (Formula<Number>& measure : measures_) measure = random.one_of(measures());
    if (random.one_in(3)) within_ = random.below(8);
    pattern_ = sequence(pattern(is_plain_ ? 0 : 2),
                        random.one_in(2) ? pattern(is_plain_ ? 0 : 1) : sequence(pattern(0), pattern(0)));
    if (!is_plain_ && random.one_in(4)) pattern_ = pattern(3);
  }

  std::string sql() const {
    return fmt::format(
        "CREATE INPUT STREAM T (time timestamp, key long, id long, x long) TIME time;\n"
        "CREATE OUTPUT STREAM O AS SELECT key, start, {}, a, b FROM T MATCH_RECOGNIZE (PARTITION BY key\n"
        "MEASURES FIRST(id) AS start, LAST(id) AS latest, {} AS a, {} AS b {} PER MATCH {} AFTER MATCH SKIP "
        "{}\n"
        "PATTERN ({} A{{0}} B{{0}} C{{0}}) {} SUBSET U = (A, B) DEFINE A AS {}, B AS {}, C AS {});",
        is_one_row_ ? "latest" : "id", measures_[0].sql, measures_[1].sql,
        is_one_row_ ? "ONE ROW" : "ALL ROWS", option_, skip_, pattern_.sql,
        within_ ? fmt::format("WITHIN {} NANOSECONDS", *within_) : "", conditions_[0].sql, conditions_[1].sql,
        conditions_[2].sql);
  }

  // `define` and `read_an_aggregate` change only the SQL, and not the model.
  void define(const std::array<std::string, 3>& conditions) {
    for (std::size_t i = 0; i < conditions.size(); ++i) conditions_[i].sql = conditions[i];
  }
  void read_an_aggregate() { conditions_[0].sql = fmt::format("({}) AND min(key) >= 0", conditions_[0].sql); }

  /// Adds the lines that the model expects for the rows of one key.
  void add_results(const std::vector<PatternRow>& rows, Lines& lines) const {
    std::int64_t covered = 0;
    for (std::int64_t start = 0, matches = 0; start < std::ssize(rows);) {
      const auto is_seen = [&](const PatternRow& row) {
        return !within_ || row.time <= rows[start].time + *within_;
      };
      Match match{rows, start, std::ranges::count_if(rows, is_seen), matches + 1};
      if (!pattern_.match(match, false, [] { return true; })) {
        if (has_unmatched() && start >= covered)
          lines.push_back(fmt::format("O {}|NULL|{}|NULL|NULL", rows[0].key, rows[start].id));
        ++start;
        continue;
      }
      ++matches;
      covered = std::max(covered, match.end());
      add_rows(match, lines);
      start = next_start(match, lines);
    }
  }

 private:
  bool has_unmatched() const { return option_.starts_with("WITH"); }

  Pattern variable(char name) const {
    const auto condition = conditions_[name - 'A'].model;
    return {{name}, false, [=](Match& match, bool is_excluded, const Rest& rest) {
              if (match.end() == match.horizon) return false;
              match.labels += static_cast<char>(is_excluded ? std::tolower(name) : name);
              if (condition(match) && rest()) return true;
              match.labels.pop_back();
              return false;
            }};
  }

  Pattern pattern(int depth) {
    if (depth == 0) return variable(static_cast<char>('A' + random_.below(3)));
    Pattern a = pattern(depth - 1);
    const Pattern b = pattern(static_cast<int>(random_.below(depth)));
    const std::int64_t min_count = random_.below(3);
    switch (random_.below(12)) {
      case 0: return sequence(a, b);
      case 1:
      case 2: return choice(a, b);
      case 3:
        return {fmt::format("PERMUTE({}, {})", a.sql, b.sql), a.may_be_empty && b.may_be_empty,
                choice(sequence(a, b), sequence(b, a)).match};
      case 4:
        if (has_unmatched()) return a;
        return {fmt::format("{{- {} -}}", a.sql), a.may_be_empty,
                [=](Match& match, bool, const Rest& rest) { return a.match(match, true, rest); }};
      case 5:
        return choice(
            {"^", true, [](Match& match, bool, const Rest& rest) { return match.end() == 0 && rest(); }}, a);
      case 6:
        if (within_) return a;
        return choice(
            {"$", true,
             [](Match& match, bool, const Rest& rest) { return match.end() == match.horizon && rest(); }},
            a);
      default:
        return repetition(
            a, min_count,
            a.may_be_empty || random_.one_in(3) ? Number(min_count + random_.below(3)) : Number(),
            random_.one_in(3));
    }
  }

  void add_rows(const Match& whole, Lines& lines) const {
    const auto add = [&](std::size_t length) {
      Match match = whole;
      match.labels.resize(length);
      const auto id_at = [&](Number position) {
        return pattern_text(position ? Number(match.rows[*position].id) : Number());
      };
      const auto measure = [&](std::size_t i) {
        return pattern_text(measures_[i].model(measures_[i].sql.starts_with("FINAL") ? whole : match));
      };
      lines.push_back(fmt::format("O {}|{}|{}|{}|{}", match.rows[0].key, id_at(match.first("ABC")),
                                  id_at(length == 0 && !is_one_row_ ? match.start : match.last("ABC")),
                                  measure(0), measure(1)));
    };
    if (is_one_row_ || (whole.labels.empty() && !option_.starts_with("OMIT")))
      return add(whole.labels.size());
    for (std::size_t row = 0; row < whole.labels.size(); ++row) {
      if (std::isupper(whole.labels[row]) != 0) add(row + 1);
    }
  }

  std::int64_t next_start(const Match& match, Lines& lines) const {
    if (match.labels.empty() || skip_ == "TO NEXT ROW") return match.start + 1;
    if (skip_ == "PAST LAST ROW") return match.end();
    const Number target = skip_ == "TO FIRST B" ? match.first("B") : match.last("AB");
    if (is_above(target, match.start)) return *target;
    lines.emplace_back("ERRORS");
    return match.start + 1;
  }

  Random& random_;
  /// Whether the pattern is a plain sequence of variables. Such patterns have an operator of their own.
  bool is_plain_ = random_.one_in(4);
  bool is_one_row_ = is_plain_ || random_.one_in(3);
  std::string option_ =
      is_one_row_ ? "" : random_.one_of<std::string>({"", "OMIT EMPTY MATCHES", "WITH UNMATCHED ROWS"});
  std::string skip_ = random_.one_of<std::string>(
      {"PAST LAST ROW", "PAST LAST ROW", "TO NEXT ROW", "TO NEXT ROW", "TO FIRST B", "TO LAST U"});
  std::array<Formula<bool>, 3> conditions_;
  std::array<Formula<Number>, 2> measures_;
  Number within_;
  Pattern pattern_;
};

Lines results_of(const std::shared_ptr<const plan::Plan>& plan, Mode mode,
                 const std::vector<PatternRow>& rows) {
  Driver driver(plan, mode);
  Lines lines;
  const auto record = [&](const Outputs& outputs) {
    for (const std::string& line : lines_of(outputs))
      lines.push_back(line.starts_with("ERRORS") ? "ERRORS" : line);
  };
  for (const auto& [time, key, id, x] : rows)
    record(driver.push("T", {time, key, id, x ? Value(*x) : Value()}));
  record(driver.finish());
  return lines;
}

Lines sorted(Lines lines) {
  std::ranges::sort(lines);
  return lines;
}

// The text tests check the order of matches. Here the order need only be the same in every mode.
TEST_CASE("random patterns match what a backtracking matcher does") {
  std::size_t compared = 0;
  for (std::uint64_t seed = 0; seed < 1500; ++seed) {
    Random random(seed);
    const RandomQuery query(random);
    INFO("seed ", seed, ": ", query.sql());
    std::vector<PatternRow> rows;
    std::array<std::vector<PatternRow>, 2> of_keys;
    for (Nanos time = 0; rows.size() < 20; time += random.below(3)) {
      rows.push_back(
          {time, random.below(2), std::ssize(rows), random.one_in(8) ? Number() : random.below(4)});
      of_keys[rows.back().key].push_back(rows.back());
    }
    Lines expected;
    for (const std::vector<PatternRow>& of_key : of_keys) query.add_results(of_key, expected);
    const auto plan = compile(query.sql());
    const Lines found = results_of(plan, Mode::Native, rows);
    REQUIRE(sorted(found) == sorted(expected));
    if (seed % 2 == 0) REQUIRE(results_of(plan, Mode::CompactedAfterEachInput, rows) == found);
    REQUIRE(results_of(plan, seed % 2 == 0 ? Mode::Interpreted : Mode::RestoredAfterEachInput, rows) ==
            found);
    compared += found.size();
  }
  CHECK(compared > 5000);
}

/// Returns the outputs without the errorRow of ERRORS, which shows the columns that the pattern reads and so
/// differs between the two queries.
Lines without_error_rows(const Outputs& outputs) {
  Lines lines = lines_of(outputs);
  for (std::string& line : lines) line = line.substr(0, line.find('{'));
  return lines;
}

// A pattern with an aggregate in DEFINE does not use the DFA. Long runs and failing conditions move a key
// from the DFA to the general matcher.
TEST_CASE("the DFA emits each match, and each error, when the general matcher does") {
  const std::vector<std::string> conditions{
      "TRUE",  "x > 1",        "x < 3",      "x >= PREV(x)", "x <= PREV(x, 2)", "(x > A.x) IS NOT FALSE",
      "x = 0", "x <= B.x + 1", "6 // x > 1", "x % 2 = 1",    "x IS NOT NULL",   "6 // (x - PREV(x)) > 0"};
  std::size_t compared = 0;
  for (std::uint64_t seed = 0; seed < 1000; ++seed) {
    Random random(seed);
    RandomQuery query(random);
    query.define({random.one_of(conditions), random.one_of(conditions), random.one_of(conditions)});
    INFO("seed ", seed, ": ", query.sql());
    Driver scanning(compile(query.sql()), seed % 4 == 0 ? Mode::RestoredAfterEachInput : Mode::Native);
    query.read_an_aggregate();
    Driver general(compile(query.sql()), Mode::Native);
    const auto run = random.one_of<std::int64_t>({1, 2, 12});
    Value x;
    for (std::int64_t id = 0, time = 0; id < 80; ++id, time += random.one_in(run) ? 1 : 0) {
      if (random.one_in(run)) x = random.one_in(8) ? Value() : random.below(4);
      const std::vector<Value> row{time, random.below(5) / 4, id, x};
      const Lines expected = without_error_rows(general.push("T", row));
      REQUIRE(without_error_rows(scanning.push("T", row)) == expected);
      compared += expected.size();
    }
    REQUIRE(without_error_rows(scanning.finish()) == without_error_rows(general.finish()));
  }
  CHECK(compared > 10'000);
}

}  // namespace
}  // namespace weir::testing
