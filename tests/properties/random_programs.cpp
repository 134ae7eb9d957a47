#include "properties/random_programs.hpp"

#include <map>

#include "support/driver.hpp"

namespace weir::testing {
namespace {

using Choices = std::vector<std::string>;

// A grammar. In a rule, `<name>` stands for a random choice of that name, `<in>` for an earlier stream, and
// `<out>` for the statement's own.
const std::map<std::string, Choices> kRules{
    {"key", {"k", "k", "k", "k, j", "j", "n % 3", "x"}},
    {"expiry", {"", "", "EXPIRE AFTER 3 SECONDS", "EXPIRE AFTER 20 SECONDS"}},
    {"where",
     {"", "", "WHERE isfinite(x)", "WHERE x < 3 OR x > 4", "WHERE n % 4 <> 1",
      "WHERE k IS NOT NULL AND 6 // (n - 2) < 9", "WHERE k = 'ACME' OR k = 'a symbol with a long name'",
      "WHERE j > 0"}},
    {"text", {"k", "k", "k", "upper(k)", "if(n % 2 = 0, k, 'B')", "coalesce(k, 'B')"}},
    {"real",
     {"x", "x * 2 + 1", "x / (n - 3)", "sqrt(x)", "if(x > 2, x, -x)",
      "CASE WHEN n > 5 THEN x WHEN k = 'B' THEN 1 END", "coalesce(x, 0) / 4", "sign(x - 3) * x"}},
    {"whole", {"n", "n + 1", "n // 2", "least(n, j, 4)", "greatest(n, j)", "12 // (n - 1)", "length(k)"}},
    {"extent",
     {"", "ROWS 0 PRECEDING", "ROWS 1 PRECEDING", "ROWS 3 PRECEDING", "ROWS 70 PRECEDING",
      "RANGE 2 SECONDS PRECEDING", "ROWS BETWEEN 3 PRECEDING AND 1 PRECEDING",
      "RANGE BETWEEN 3 SECONDS PRECEDING AND 1 SECOND PRECEDING"}},
    {"instant", {"time", "time", "time, k", "time_bucket(3 SECONDS, time)"}},
    {"of_real",
     {"sum(x)", "avg(x)", "max(x)", "first(x)", "stddev_pop(x)", "var_samp(x)", "median(x)", "corr(x, n)"}},
    {"of_whole", {"count(*)", "count(x)", "min(n)", "last(n)", "count(DISTINCT n)", "max(12 // n)"}},
    {"window",
     {"", "", ", TUMBLE(2 SECONDS)", ", TUMBLE(5 SECONDS)", ", HOP(4 SECONDS, 2 SECONDS)",
      ", SESSION(2 SECONDS)", ", TUMBLE(3 ROWS)", ", time_bucket(3 SECONDS, now())", ", time",
      ", TUMBLE(ALL)"}},
    {"left", {"", "LEFT"}},
    {"as_of", {"", "", "WITHIN 2 SECONDS", "AND a.time > b.time", "AND a.time >= b.time"}},
    {"table", {"P", "Q"}},
    {"pair", {"SELECT now(), a.k, b.j, a.x + b.x, b.n", "SELECT now(), b.k, a.j, b.x, 9 // (a.n - b.n)"}},
    // NOLINTBEGIN(bugprone-suspicious-missing-comma): a long statement takes two lines.
    {"query",
     {"SELECT time, <text>, j, <real>, <whole> FROM <in> <where>",
      "SELECT time, k, j, <real>, n FROM <in> <where>",
      "SELECT time, k, j, <of_real> OVER w, <of_whole> OVER (PARTITION BY <key> <extent>) FROM <in> <where> "
      "WINDOW w AS (PARTITION BY <key> <extent>) <expiry>",
      "SELECT time, k, j, ema(x, 0.25) OVER w, lag(n) OVER w FROM <in> <where> WINDOW w AS (PARTITION BY "
      "<key>) <expiry>",
      "SELECT time, lag(k) OVER w, j, x, row_number() OVER w FROM <in> WINDOW w AS (PARTITION BY j) QUALIFY "
      "x <> lag(x, 2, 0) OVER w <expiry>",
      "SELECT time, lag(k IGNORE NULLS) OVER (PARTITION BY j), j, <of_real> OVER w, rank() OVER (w ORDER BY "
      "n) FROM <in> <where> WINDOW w AS (PARTITION BY <instant>)",
      "SELECT now(), lead(k) OVER (PARTITION BY j), j, lead(x IGNORE NULLS) OVER w, lag(n) OVER w FROM <in> "
      "WINDOW w AS (PARTITION BY <key>) <expiry>",
      "SELECT DISTINCT time, k, j, 1, n % 2 FROM <in> <where> ORDER BY time, k LIMIT 200",
      "SELECT * FROM <in> WHERE j NOT IN (SELECT j FROM <table> WHERE n > 3) OR k IN (SELECT k FROM Q)",
      "SELECT time, max(k) OVER (PARTITION BY j <extent>), j, x, n FROM <in> <where>",
      "SELECT now(), k, max(j), <of_real>, <of_whole> FROM <in> <where> GROUP BY k <window>",
      "SELECT now(), last(k), j, <of_real>, 8 // <of_whole> FROM <in> <where> GROUP BY j <expiry>",
      "SELECT now(), k, 1, max(x), count(*) AS c FROM <in> GROUP BY k, TUMBLE(3 SECONDS) ORDER BY c DESC, k "
      "LIMIT 2",
      "<pair> FROM <in> a ASOF <left> JOIN <in> b ON a.k = b.k <as_of> <expiry>",
      "<pair> FROM <in> a <left> JOIN <in> b ON a.k = b.k WITHIN 1 SECOND",
      "<pair> FROM <in> a <left> JOIN <table> b ON a.k = b.k",
      "<pair> FROM <in> a <left> JOIN Q b ON a.k = b.k AND a.j = b.j AND b.n > 1",
      "SELECT * FROM <in> <where> UNION ALL SELECT * FROM <in> UNION ALL SELECT time, k, j, <real>, n FROM "
      "<in> <where>",
      "SELECT now(), k, j, x, n FROM DELAY(<in>, 1 SECOND)",
      "SELECT now(), k, j, x, n FROM DELAY(<in>, 0 SECONDS) <where>",
      "SELECT now(), new.k, old.j, new.x, changeType + length(key) FROM CHANGES(<table>)",
      "SELECT now(), new.k, new.j, old.x, new.n FROM CHANGES(<table>)",
      "SELECT time, k, j, x, unnest([n, j]) FROM <in> WHERE n > 6",
      "SELECT now(), k, 1, y, m FROM <in> MATCH_RECOGNIZE (PARTITION BY k MEASURES V.x AS y, 6 // U.n AS m "
      "PATTERN (U V) DEFINE U AS n < 6, V AS x > U.x)",
      "SELECT now(), k, 2, y, m FROM <in> MATCH_RECOGNIZE (PARTITION BY k MEASURES V.x AS y, count(*) AS m "
      "PATTERN (U V+) DEFINE V AS x > PREV(x))",
      "SELECT time, statement, 0, 0, length(errorRow) FROM ERRORS"}},
    {"statement",
     {"INSERT INTO P SELECT k, j, x, n FROM <in> ON CONFLICT DO UPDATE SET x = excluded.x, n = n + <whole>;",
      "INSERT INTO Q SELECT k, j, x, n FROM <in> <where> ON CONFLICT DO UPDATE SET n = n + excluded.n WHERE "
      "n < 40;",
      "INSERT INTO Q SELECT k, j, x, n FROM <in> ON CONFLICT DO NOTHING;",
      "UPDATE <table> t SET x = t.x + 1 / s.x FROM <in> s WHERE t.k = s.k;",
      "DELETE FROM <table> t USING <in> s WHERE t.k = s.k AND s.n = 7;",
      "CREATE OUTPUT STREAM <out> (time timestamp, k string, j long, x double, n long); INSERT INTO <out> "
      "<query>;"}},
    // NOLINTEND(bugprone-suspicious-missing-comma)
};

std::string expanded(std::string text, Random& random, const RandomProgram& program) {
  for (std::size_t at = 0; (at = text.find('<', at)) != std::string::npos;) {
    const std::string name = text.substr(at + 1, text.find('>', at) - at - 1);
    if (name == "in") {
      // Later streams are preferred, which makes long chains.
      const auto count = std::ssize(program.streams);
      text.replace(at, 4, program.streams[random.one_in(2) ? count - 1 : random.below(count)]);
    } else if (name == "out") {
      text.replace(at, 5, "S" + std::to_string(program.streams.size()));
    } else if (kRules.contains(name)) {
      text.replace(at, name.size() + 2, random.one_of(kRules.at(name)));
    } else {
      ++at;
    }
  }
  return text;
}

}  // namespace

RandomProgram random_program(Random& random, int statements) {
  RandomProgram program{R"(
    CREATE INPUT STREAM A (time timestamp, k string, j long, x double, n long) TIME time;
    CREATE INPUT STREAM B (time timestamp, k string, j long, x double, n long) TIME time;
    CREATE TABLE P (k string KEY, j long, x double, n long);
    CREATE TABLE Q (k string KEY, j long KEY, x double, n long);
  )",
                        {"B", "A"}};
  // A statement that does not compile, as when it would close a cycle, is left out.
  for (int left = statements; left > 0; --left) {
    const bool is_query = !random.one_in(4);
    const std::string rule = is_query ? kRules.at("statement").back() : "<statement>";
    const std::string statement = expanded(rule, random, program) + "\n";
    try {
      compile(program.sql + statement);
    } catch (const Error&) {
      continue;
    }
    program.sql += statement;
    if (statement.starts_with("CREATE"))
      program.streams.push_back("S" + std::to_string(program.streams.size()));
  }
  return program;
}

}  // namespace weir::testing
