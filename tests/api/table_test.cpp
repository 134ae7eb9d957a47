#include <fmt/core.h>

#include "api/allocation_counter.hpp"
#include "api/ticks.hpp"

namespace weir::testing {
namespace {

struct Fill {
  std::string symbol;
  std::int64_t position = 0;
};
WEIR_FIELDS(Fill, symbol, position)

struct Positions {
  Lines contents() const {
    Lines rows;
    for (const TableRow& row : table) rows.push_back(joined(row.texts(), "|"));
    return rows;
  }

  Project project = Project::compile(R"(
    CREATE INPUT STREAM Fills (symbol string, position long);
    CREATE TABLE Positions (symbol string KEY, position long NOT NULL DEFAULT 0, note string(5), lots int[]);
    CREATE TABLE Marks (day int, symbol string, price decimal(6,2), PRIMARY KEY (symbol, day));
    INSERT INTO Positions BY NAME SELECT * FROM Fills ON CONFLICT DO UPDATE SET position = position + excluded.position;
    CREATE OUTPUT STREAM Gross AS SELECT coalesce(sum(abs(position)), 0) AS n FROM Positions;)");
  Input<Fill> fills = project.input<Fill>("Fills");
  Table table = project.table("Positions");
  NumberRecorder gross{project, "Gross"};
  Lines changes;
  Subscription subscription = table.subscribe_row_changed([this](const RowChanged& change) {
    changes.push_back(fmt::format("{} {} [{}] [{}]", change.change_type_string(), change.key,
                                  joined(change.old_field_values, "|"),
                                  joined(change.new_field_values, "|")));
  });
};

TEST_CASE_FIXTURE(Positions,
                  "an absent table row has its key and its defaults, and is private until it is committed") {
  TableRow row = table.get("IBM");
  CHECK_FALSE(row.exists());
  CHECK(row.texts() == Lines{"IBM", "0", "", ""});
  row.set("position", 5);
  row.set(table.field_index("note"), "a,\"b");
  row.set("lots", std::vector<std::int32_t>{2, 3});
  CHECK(table.size() == 0);
  row.commit();
  CHECK(row.exists());
  row.set("note", std::nullopt);
  row.commit();
  CHECK(changes ==
        Lines{"INSERT IBM [] [IBM|5|a,\"b|[2,3]]", "UPDATE IBM [IBM|5|a,\"b|[2,3]] [IBM|5||[2,3]]"});
  CHECK(gross.text() == "5 5");
}

TEST_CASE_FIXTURE(Positions, "the four commit methods differ in what they do about a conflict") {
  TableRow row = table.get("IBM");
  row.set("position", 1);
  fills.push({"IBM", 10});
  CHECK_THROWS_AS(row.commit(), Conflict);
  CHECK_FALSE(row.try_commit());
  CHECK(row.get<std::int64_t>("position") == 1);
  CHECK_FALSE(row.try_commit_or_update());
  CHECK(row.get<std::int64_t>("position") == 10);
  row.set("position", 11);
  CHECK(row.try_commit_or_update());
  fills.push({"IBM", 0});
  CHECK_FALSE(row.try_commit());
  row.set("position", 2);
  row.force_commit();
  CHECK(row.try_commit());
  CHECK(gross.text() == "10 11 11 2 2");
}

TEST_CASE_FIXTURE(Positions, "a row that was removed and inserted again is another row") {
  fills.push({"IBM", 1});
  TableRow row = table.get("IBM");
  table.remove("IBM");
  CHECK_FALSE(row.try_commit());
  fills.push({"IBM", 1});
  CHECK_FALSE(row.try_commit());
}

TEST_CASE_FIXTURE(Positions,
                  "rows are iterated and cleared in key order, and removing an absent key emits nothing") {
  for (const char* symbol : {"C", "A", "D", "B"}) fills.push({symbol, 1});
  CHECK(contents() == Lines{"A|1||", "B|1||", "C|1||", "D|1||"});
  changes.clear();
  Lines visited;
  for (const TableRow& row : table) {
    visited.push_back(row.text("symbol"));
    table.remove("C");
  }
  CHECK(visited == Lines{"A", "B", "D"});
  table.clear();
  CHECK(changes ==
        Lines{"REMOVE C [C|1||] []", "REMOVE A [A|1||] []", "REMOVE B [B|1||] []", "REMOVE D [D|1||] []"});
  CHECK(gross.text() == "1 2 3 4 3 0");
}

TEST_CASE_FIXTURE(Positions, "a RowChanged has its change type, its store, table and key, and typed rows") {
  const Table marks = project.table("Marks");
  std::vector<RowChanged> seen;
  const Subscription watch =
      marks.subscribe_row_changed([&](const RowChanged& change) { seen.push_back(change); });
  TableRow mark = marks.get("A,B", 7);
  mark.set_text("price", "1.5");
  mark.commit();
  mark.commit();
  marks.remove(std::string("A,B"), 7);
  REQUIRE(seen.size() == 3);
  CHECK((seen[0].change_type == 1 && seen[1].change_type == 3 && seen[2].change_type == 2));
  CHECK(seen[0].store_name + " " + seen[0].table_name + " " + seen[0].key == "memory Marks \"A,B\",7");
  CHECK_FALSE(seen[2].new_row);
  CHECK(seen[2].old_row->get<Decimal<6, 2>>("price").units() == 150);
}

TEST_CASE_FIXTURE(Positions, "a struct converts to a table row and back") {
  TableRow row = table.get("IBM");
  row.assign(Fill{"IBM", 3});
  CHECK(row.as<Fill>().position == 3);
  CHECK_FALSE(row.get<std::optional<std::string>>("note"));
  CHECK(row.field_type("lots") == "int[]");
}

TEST_CASE_FIXTURE(Positions, "a misuse of the table API throws, and changes nothing") {
  TableRow row = table.get("IBM");
  CHECK_CONTAINS(error_of([&] { project.table("Position"); }), "did you mean 'Positions'");
  CHECK_CONTAINS(error_of([&] { table.get("IBM", 1); }),
                 "the key of Positions is (symbol), but 2 values are given");
  CHECK_CONTAINS(error_of([&] { table.get(std::nullopt); }), "cannot be NULL");
  CHECK_CONTAINS(error_of([&] { table.field_index("positon"); }), "did you mean 'position'");
  CHECK_CONTAINS(error_of([&] { row.text(4); }), "the row has 4 fields");
  CHECK_CONTAINS(error_of([&] { row.get<double>("position"); }), "field 'position' is long, and not double");
  CHECK_CONTAINS(error_of([&] { row.get<std::string>("note"); }), "'note' is NULL");
  CHECK_CONTAINS(error_of([&] { row.set("position", UINT64_MAX); }), "cannot be '18446744073709551615'");
  CHECK_CONTAINS(error_of([&] { row.set("symbol", "BAC"); }), "a snapshot keeps its key");
  CHECK_CONTAINS(
      error_of([&] { static_cast<void>(project.subscribe<Fill>("Positions", [](const Fill&) {})); }),
      "is a table");
  CHECK(row.texts() == Lines{"IBM", "0", "", ""});
  row.set("note", "too long");
  CHECK_CONTAINS(error_of([&] { row.force_commit(); }), "column 'note' is string(5)");
  CHECK(changes.empty());
}

TEST_CASE_FIXTURE(Positions, "a RowChanged callback may commit, and that change is delivered next") {
  const Subscription totals = table.subscribe_row_changed([&](const RowChanged& change) {
    if (change.key == "all") return;
    TableRow all = table.get("all");
    all.set("position", all.get<std::int64_t>("position") + 1);
    all.commit();
  });
  fills.push({"IBM", 5});
  CHECK(changes == Lines{"INSERT IBM [] [IBM|5||]", "INSERT all [] [all|1||]"});
}

TEST_CASE_FIXTURE(
    Positions,
    "inside a stream's callback, a table write is deferred, or throws if it must return its outcome") {
  const Subscription writer = project.subscribe<Fill>("Fills", [&](const Fill&) {
    TableRow row = table.get("forced");
    CHECK_CONTAINS(error_of([&] { row.commit(); }), "inside a stream's callback");
    row.force_commit();
    table.remove("IBM");
    project.post([&] { table.get("posted").commit(); });
    CHECK_FALSE(table.get("forced").exists());
  });
  fills.push({"IBM", 5});
  CHECK(contents() == Lines{"forced|0||", "posted|0||"});
}

TEST_CASE_FIXTURE(Positions,
                  "a RowChanged callback's exception is rethrown by the commit, which still takes effect") {
  const Subscription thrower =
      table.subscribe_row_changed([](const RowChanged&) { throw Error("from the callback"); });
  TableRow row = table.get("IBM");
  CHECK(error_of([&] { row.commit(); }) == "from the callback");
  CHECK(row.exists());
  CHECK(changes.size() == 1);
}

TEST_CASE_FIXTURE(Positions, "a table takes pushes as upserts, and outlives its project") {
  const Input<Fill> loader = project.input<Fill>("Positions");
  loader.push({"IBM", 1});
  loader.push({"IBM", 2});
  project.finish();
  project = with_ticks();
  CHECK(contents() == Lines{"IBM|2||"});
  CHECK_CONTAINS(error_of([&] { table.clear(); }), "after finish()");
}

TEST_CASE("a table of a steady size allocates nothing") {
  Project project = with_ticks(R"(
    CREATE TABLE Open (id string KEY, band long, note string);
    INSERT INTO Open SELECT n::string, n % 7, (n * 1000000007)::string FROM Ticks;
    UPDATE Open SET note = id FROM Ticks WHERE band = n % 7;
    DELETE FROM Open USING Ticks WHERE id = (n - 50)::string;
    CREATE OUTPUT STREAM Bands AS SELECT count(*) AS n, max(note) FROM Open GROUP BY band;
    CREATE OUTPUT STREAM Moves AS SELECT count(key) FROM CHANGES(Open);)");
  const Input<Tick> ticks = project.input<Tick>("Ticks");
  std::int64_t next = 10'000;
  const auto push = [&](int rows) {
    for (int i = 0; i < rows; ++i) ticks.push({at(0), next++});
  };
  push(1000);
  CHECK(allocations_in([&] { push(8000); }) == 0);
  CHECK(project.table("Open").size() == 50);
}

TEST_CASE("a loop that removes most of a large table still visits every row") {
  Project project = Project::compile("CREATE TABLE Notes (n long KEY, note string);");
  const Table table = project.table("Notes");
  constexpr std::int64_t kRows = 20'000;
  for (std::int64_t n = 0; n < kRows; ++n) {
    TableRow row = table.get(n);
    row.set("note", std::string(400, 'x'));
    row.commit();
  }
  std::int64_t visited = 0;
  for (const TableRow& row : table) {
    REQUIRE(row.get<std::int64_t>("n") == visited);
    if (visited % 100 != 0) table.remove(visited);
    ++visited;
  }
  CHECK(visited == kRows);
  table.remove(std::int64_t{0});
  CHECK(table.size() == kRows / 100 - 1);
  CHECK(table.get(std::int64_t{100}).exists());
}

}  // namespace
}  // namespace weir::testing
