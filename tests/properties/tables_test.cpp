// Applies random writes to a table and to a std::map, and compares the two.
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "properties/random.hpp"
#include "support/messages.hpp"
#include "support/value_lines.hpp"

namespace weir::testing {
namespace {

constexpr std::string_view kModule = R"(
  CREATE INPUT STREAM Batches (ops (op int, name string, id int, team string, n int)[]);
  CREATE INPUT STREAM Asks (team string);
  CREATE STREAM Ops AS SELECT o.* FROM Batches, UNNEST(ops) AS o;
  CREATE TABLE T (id int, name string, team string, n int, PRIMARY KEY (name, id));
  INSERT INTO T BY NAME SELECT * EXCLUDE (op) FROM Ops WHERE op = 0;
  INSERT INTO T BY NAME SELECT * EXCLUDE (op) FROM Ops WHERE op = 1
    ON CONFLICT DO UPDATE SET n = n + excluded.n, team = excluded.team;
  UPDATE T SET n = T.n * o.n FROM Ops o WHERE op = 2 AND T.team = o.team;
  DELETE FROM T USING Ops o WHERE op = 3 AND T.id = o.id AND T.name = o.name;
  DELETE FROM T USING Ops o WHERE op = 4 AND T.id = o.id AND T.n < o.n;
  CREATE OUTPUT STREAM Changes AS SELECT changeType, old, new FROM CHANGES(T);
  CREATE OUTPUT STREAM Members AS SELECT name, id FROM Asks JOIN T USING (team);
  CREATE OUTPUT STREAM Teams AS
    SELECT team, count(*), count(n), sum(n), sum(n / 4), sum(n::decimal(30,1)), min(n), max(name),
           first(id ORDER BY n), last(name ORDER BY n DESC NULLS FIRST)
    FROM T WHERE id <> 3 GROUP BY team;
)";

using ModelKey = std::pair<std::string, std::int64_t>;
using Number = std::optional<std::int64_t>;

struct Stored {
  std::optional<std::string> team;
  Number n;

  bool operator==(const Stored&) const = default;
};
using RowsByKey = std::map<ModelKey, Stored>;

struct Op {
  std::int64_t kind;
  ModelKey key;
  Stored values;
};

template <class T>
std::string text_of(const std::optional<T>& value) {
  return value ? fmt::format("{}", *value) : "NULL";
}

Op random_op(Random& random) {
  const std::string long_name = "a name that is too long to lie in a key";
  return {random.one_of<std::int64_t>({0, 0, 1, 1, 1, 2, 3, 3, 4}),
          {random.one_of<std::string>({"", "a", "b", long_name, long_name + "!"}), random.below(6)},
          {random.one_of<std::optional<std::string>>({{}, "x", "y", long_name}), random.one_in(8) ? Number()
                                                                                 : random.one_in(20)
                                                                                     ? 2'000'000'000
                                                                                     : random.below(9) - 4}};
}

std::string json_of(const std::vector<Op>& ops) {
  Lines objects;
  for (const auto& [kind, key, values] : ops) {
    objects.push_back(fmt::format(R"({{"op": {}, "name": "{}", "id": {}, "team": {}, "n": {}}})", kind,
                                  key.first, key.second, values.team ? '"' + *values.team + '"' : "null",
                                  values.n ? text_of(values.n) : "null"));
  }
  return fmt::format("[{}]", joined(objects));
}

struct Model {
  /// The statements run in their written order, each with all its rows of the batch.
  void apply(std::vector<Op> ops) {
    commits = errors = 0;
    std::ranges::stable_sort(ops, {}, &Op::kind);
    for (const Op& op : ops) apply(op);
  }

  void apply(const Op& op) {
    if (op.kind <= 1 && rows.emplace(op.key, op.values).second) {
      ++commits;
    } else if (op.kind == 0) {
      ++errors;
    } else if (op.kind == 1) {
      update(rows[op.key], op.values, std::plus());
    } else if (op.kind == 2) {
      for (auto& [key, row] : rows) {
        if (op.values.team && row.team == op.values.team) update(row, op.values, std::multiplies());
      }
    } else {
      commits += std::erase_if(rows, [&](const auto& row) {
        return op.kind == 3 ? row.first == op.key
                            : row.first.second == op.key.second && row.second.n && row.second.n < op.values.n;
      });
    }
  }

  template <class Combine>
  void update(Stored& row, const Stored& given, const Combine& combine) {
    const Number n = row.n && given.n ? Number(combine(*row.n, *given.n)) : Number();
    const bool fits = std::in_range<std::int32_t>(n.value_or(0));
    if (fits) row = {given.team, n};
    ++(fits ? commits : errors);
  }

  std::map<std::string, std::string> teams() const {
    std::map<std::string, std::vector<std::pair<ModelKey, Number>>> groups;
    for (const auto& [key, row] : rows) {
      if (key.second != 3) groups[text_of(row.team)].emplace_back(key, row.n);
    }
    std::map<std::string, std::string> lines;
    for (auto& [team, members] : groups) {
      std::vector<std::int64_t> ns;
      for (const auto& [key, n] : members) {
        if (n) ns.push_back(*n);
      }
      const std::int64_t sum = std::accumulate(ns.begin(), ns.end(), std::int64_t{0});
      const std::string sums = ns.empty() ? "NULL|NULL|NULL|NULL"
                                          : fmt::format("{0}|{1}|{0}.0|{2}", sum,
                                                        static_cast<double>(sum) / 4, std::ranges::min(ns));
      const std::string last_name = members.back().first.first;
      const auto nulls_last = [](const auto& member) { return member.second.value_or(INT64_MAX); };
      const std::int64_t first = std::ranges::min(members, {}, nulls_last).first.second;
      std::ranges::stable_sort(members, std::greater(), nulls_last);
      lines[team] = fmt::format("{}|{}|{}|{}|{}|{}|{}", team, members.size(), ns.size(), sums, last_name,
                                first, members.back().first.first);
    }
    return lines;
  }

  RowsByKey rows;
  std::size_t commits = 0;
  std::size_t errors = 0;
};

std::pair<ModelKey, Stored> row_in(const Value& tuple) {
  const std::vector<Value>& members = std::get<TupleValue>(tuple).members;
  return {{std::get<std::string>(members[1]), std::get<std::int64_t>(members[0])},
          {is_null(members[2]) ? std::nullopt : std::optional(std::get<std::string>(members[2])),
           is_null(members[3]) ? Number() : std::get<std::int64_t>(members[3])}};
}

void replay(const std::vector<Value>& change, RowsByKey& rows) {
  REQUIRE(std::get<std::int64_t>(change[0]) == (is_null(change[1]) ? 1 : is_null(change[2]) ? 2 : 3));
  if (!is_null(change[1])) {
    const auto [key, old_row] = row_in(change[1]);
    REQUIRE((rows.at(key) == old_row));
    rows.erase(key);
  }
  if (!is_null(change[2])) REQUIRE(rows.insert(row_in(change[2])).second);
}

TEST_CASE("a table, its changes, its indexes and its queries follow random writes") {
  const auto plan = compile(std::string(kModule));
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    Random random(seed);
    Driver driver(plan, kModes[seed % kModes.size()]);
    Model model;
    RowsByKey replayed;
    std::map<std::string, std::string> teams;
    for (int input = 0; input < 120; ++input) {
      INFO("seed ", seed, ", input ", input);
      std::vector<Op> ops;
      for (std::int64_t i = random.below(5); i >= 0; --i) ops.push_back(random_op(random));
      model.apply(ops);
      std::map<std::string, std::size_t> counts;
      for (const OutputRow& row :
           driver.push("Batches", values_of(json_of(ops), driver.schema_of("Batches")))) {
        ++counts[row.stream];
        if (row.stream == "Changes") replay(row.values, replayed);
        if (row.stream != "Teams") continue;
        const std::string line = line_of(row.values, row.schema);
        const std::string team = line.substr(0, line.find('|'));
        REQUIRE(++counts["team " + team] == 1);
        teams[team] = line;
        if (line == team + "|0|0|NULL|NULL|NULL|NULL|NULL|NULL|NULL") teams.erase(team);
      }
      REQUIRE(counts["Changes"] == model.commits);
      REQUIRE(counts["ERRORS"] == model.errors);
      REQUIRE((replayed == model.rows));
      REQUIRE((teams == model.teams()));

      const StoredTable& table = driver.executor().table(0);
      RowsByKey contents;
      std::vector<Slot> slots;
      table.find_all(slots);
      for (const Slot slot : slots) contents.insert(row_in(TupleValue{table.layout().read(table.row(slot))}));
      REQUIRE((contents == model.rows));

      Lines members;
      for (const auto& [key, row] : model.rows) {
        if (row.team == "x") members.push_back(fmt::format("Members {}|{}", key.first, key.second));
      }
      REQUIRE(lines_of(driver.push("Asks", {std::string("x")})) == members);
    }
  }
}

}  // namespace
}  // namespace weir::testing
