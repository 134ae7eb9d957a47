// Memory after a burst of keys.
#include <fmt/core.h>

#include "support/driver.hpp"
#include "support/messages.hpp"
#include "support/value_lines.hpp"

namespace weir::testing {
namespace {

constexpr std::int64_t kBurstKeys = 40'000;

/// Pushes rows into T and U, whose keys are too long to lie in a record. One key in a hundred is long-lived.
class Burst {
 public:
  explicit Burst(const std::string& sql, Nanos max_delay = 0)
      : driver_(compile("CREATE INPUT STREAM T (time timestamp, k string, x long) TIME time;"
                        "CREATE INPUT STREAM U (time timestamp, k string, x long) TIME time;" +
                        sql),
                Mode::Native, {.max_delay = max_delay}) {}

  const Executor& executor() const { return driver_.executor(); }
  std::size_t bytes() const { return executor().state_bytes(); }
  void advance_to(Nanos time) { driver_.advance_to(time); }

  void push_all(Nanos time) {
    for (std::int64_t key = 0; key < kBurstKeys; ++key) push("T", time, key);
  }

  /// Names each short-lived key in U, and then runs the long-lived ones for a minute. Returns that minute's
  /// last results.
  Lines subside(Nanos start) {
    for (std::int64_t key = 0; key < kBurstKeys; ++key) {
      if (key % 100 != 0) push("U", start, key);
    }
    Lines results;
    for (Nanos time = start + 4 * kSecond; time <= start + kMinute; time += 4 * kSecond) {
      for (std::int64_t key = 0; key < kBurstKeys; key += 100) {
        const Outputs outputs = push("T", time, key);
        if (time > start + 30 * kSecond) std::ranges::move(lines_of(outputs), std::back_inserter(results));
      }
    }
    return results;
  }

 private:
  Outputs push(const std::string& stream, Nanos time, std::int64_t key) {
    return driver_.push(stream, {time, fmt::format("{:0100}", key), key + time / kSecond});
  }

  Driver driver_;
};

void check_gives_back(const std::string& sql, Nanos max_delay = 0) {
  CAPTURE(sql);
  Burst burst(sql, max_delay);
  burst.push_all(0);
  const std::size_t peak = burst.bytes();
  const Lines results = burst.subside(0);
  CHECK(burst.bytes() < peak / 3);

  Burst uncompacted(sql, max_delay);
  const auto pin = uncompacted.executor().pin_slots();
  uncompacted.push_all(0);
  CHECK((uncompacted.subside(0) == results));
  CHECK(uncompacted.bytes() >= peak);
  CHECK(!results.empty());
}

const std::string kBurstWindows =
    "CREATE OUTPUT STREAM O AS SELECT k, sum(x) AS n FROM T GROUP BY k, TUMBLE(10 SECONDS);";

TEST_CASE("each kind of state gives its memory back after a burst, and keeps its long-lived keys") {
  // NOLINTBEGIN(bugprone-suspicious-missing-comma): a long query takes two lines.
  for (const std::string query : {
           "k, sum(x) AS n, median(x) AS m FROM T GROUP BY k EXPIRE AFTER 10 SECONDS",
           "k, count(DISTINCT x) AS n FROM T GROUP BY k, TUMBLE(10 SECONDS) ORDER BY k LIMIT 5",
           "k, max(x) AS n FROM T GROUP BY k, HOP(10 SECONDS, 5 SECONDS)",
           "k, sum(x) AS n FROM T GROUP BY k, SESSION(3 SECONDS)",
           "k, sum(x) AS n FROM T GROUP BY k, TUMBLE(3 ROWS) EXPIRE AFTER 10 SECONDS",
           "k, min(x) OVER (PARTITION BY k RANGE 10 SECONDS PRECEDING) AS n FROM T",
           "k, sum(x) OVER (PARTITION BY k ROWS 5 PRECEDING) AS n, lag(x) OVER (PARTITION BY k) AS m FROM T"
           "  EXPIRE AFTER 10 SECONDS",
           "a.k, b.x FROM T a ASOF JOIN T b ON a.k = b.k AND a.time > b.time WITHIN 10 SECONDS",
           "a.k, b.x FROM T a LEFT JOIN U b ON a.k = b.k WITHIN 10 SECONDS",
           "* FROM T MATCH_RECOGNIZE (PARTITION BY k MEASURES sum(B.x) AS n PATTERN (A B+) WITHIN 10 SECONDS"
           "  DEFINE B AS sum(x) > 0)",
           "k, x FROM DELAY(T, 3 SECONDS)",
           "k, sum(x) AS n FROM T GROUP BY k, time_bucket(10 SECONDS, time) ORDER BY time_bucket(10 SECONDS, "
           "time), k",
           "k, min(k) OVER w AS m, rank() OVER (w ORDER BY x) AS n FROM T WINDOW w AS (PARTITION BY time)",
           "k, lead(x) OVER (PARTITION BY k) AS n FROM T EXPIRE AFTER 10 SECONDS",
           "k, min(x) OVER (PARTITION BY k RANGE BETWEEN 10 SECONDS PRECEDING AND 1 SECOND PRECEDING) AS n "
           "FROM T",
       })
    check_gives_back("CREATE OUTPUT STREAM O AS SELECT " + query + ";");
  // NOLINTEND(bugprone-suspicious-missing-comma)
}

TEST_CASE("a table, its indexes and its queries give their memory back once the rows are deleted") {
  check_gives_back(
      "CREATE TABLE Held (k string KEY, x long); INSERT OR REPLACE INTO Held SELECT k, x FROM T;"
      "DELETE FROM Held h USING U WHERE h.k = U.k;"
      "CREATE OUTPUT STREAM Same AS SELECT h.k FROM T JOIN Held h ON h.x = T.x;"
      "CREATE OUTPUT STREAM Sums AS SELECT x % 7 AS r, sum(x) AS n, max(k) AS m FROM Held GROUP BY x % 7;");
}

TEST_CASE("rows that have waited under max_delay give their memory back") {
  check_gives_back("CREATE OUTPUT STREAM O AS SELECT k, x FROM T;", 5 * kSecond);
}

TEST_CASE("windows that are all large keep their memory, until the stream subsides") {
  Burst burst(kBurstWindows);
  for (Nanos start = 0; start < 40 * kSecond; start += 10 * kSecond) {
    burst.push_all(start);
    const std::size_t peak = burst.bytes();
    burst.advance_to(start + 10 * kSecond);
    CHECK((burst.bytes() == peak) == (start != 0));
  }
  burst.advance_to(2 * kMinute);
  CHECK(burst.bytes() < 100'000);
}

TEST_CASE("each of several bursts that are far apart gives its memory back as it ends") {
  Burst burst(kBurstWindows);
  for (Nanos start = 0; start < 30 * kMinute; start += 10 * kMinute) {
    burst.push_all(start);
    burst.advance_to(start + 10 * kSecond);
    CHECK(burst.bytes() < 100'000);
  }
}

}  // namespace
}  // namespace weir::testing
