// RowBatch, and how batches are pushed and subscribed to.
#include <algorithm>

#include "api/scripted_connectors.hpp"

namespace weir::testing {
namespace {

struct Basket {
  std::string name;
  std::optional<std::int64_t> n;
  std::vector<std::string> tags;
};
WEIR_FIELDS(Basket, name, n, tags)

Project baskets() {
  return Project::compile(
      "CREATE INPUT STREAM Baskets (name string(5), n long, tags string[], size long NOT NULL DEFAULT 9);");
}

Lines json_of(const RowBatch& rows) {
  Lines lines;
  rows.for_each([&](const Row& row) { lines.push_back(row.json()); });
  return lines;
}

RowBatch numbered(const Project& project, std::int64_t count) {
  RowBatch batch = project.new_batch("Ticks");
  for (std::int64_t n = 1; n <= count; ++n) batch.add(Tick{at(n), n});
  return batch;
}

std::string numbers_in(const RowBatch& rows) {
  Lines numbers;
  rows.for_each<Number>([&](const Number& row) { numbers.push_back(std::to_string(row.n)); });
  return joined(numbers, " ");
}

TEST_CASE(
    "a batch owns copies of structs and Rows, with their NULLs, lists and defaults, and outlives its "
    "project") {
  RowBatch batch = baskets().new_batch("Baskets");
  CHECK(batch.empty());
  CHECK(batch.schema()[2].type.element() == Type::String);
  batch.add(Basket{"one", 1, {"a", "b"}});
  Row row = batch.new_row();
  row.set("name", std::string("two"));
  row.set("tags", std::vector<std::string>{"c"});
  batch.add(row);
  row.set("name", std::string("lost"));
  batch.add(Basket{"three", std::nullopt, {}});
  CHECK(json_of(batch) == Lines{R"({"name":"one","n":1,"tags":["a","b"],"size":9})",
                                R"({"name":"two","n":null,"tags":["c"],"size":9})",
                                R"({"name":"three","n":null,"tags":[],"size":9})"});
  Lines tags;
  batch.for_each<Basket>([&](const Basket& basket) { tags.push_back(joined(basket.tags, "+")); });
  CHECK(tags == Lines{"a+b", "c", ""});
  CHECK_CONTAINS(error_of([&] { numbers_in(batch); }), "'n' is NULL");
  CHECK_CONTAINS(error_of([&] { batch.add(Tick{}); }), "time");
  CHECK(batch.size() == 3);
  batch.clear();
  CHECK(json_of(batch).empty());
}

TEST_CASE("a slice shares the rows, and ends where they do") {
  const RowBatch batch = numbered(with_ticks(), 5);
  CHECK(numbers_in(batch.slice(1, 3)) == "2 3 4");
  CHECK(numbers_in(batch.slice(1, 3).slice(1, 9)) == "3 4");
  CHECK(batch.slice(3, 9).size() == 2);
  CHECK(batch.slice(9, 1).empty());
}

TEST_CASE("a batch can be read while it is being read") {
  const RowBatch batch = numbered(with_ticks(), 2);
  Lines seen;
  batch.for_each<Tick>(
      [&](const Tick& tick) { seen.push_back(numbers_in(batch) + ":" + std::to_string(tick.n)); });
  batch.for_each([&](const Row& row) {
    json_of(batch);
    seen.push_back(row.text("n"));
  });
  CHECK(seen == Lines{"1 2:1", "1 2:2", "1", "2"});
}

TEST_CASE("a pushed batch's rows meet the constraints or are rejected, and it can hold nothing but rows") {
  Project project = baskets();
  const NumberRecorder seen(project, "Baskets");
  const Recorder<Row> rejects(project, "Baskets.REJECT");
  RowBatch batch = project.new_batch("Baskets");
  for (const Basket& basket : {Basket{"a", 1, {}}, {"too long", 2, {}}, {"c", 3, {}}}) batch.add(basket);
  project.input("Baskets").push_all(batch);
  CHECK(seen.text() == "1 3");
  CHECK(rejects.rows().size() == 1);
  batch.reject("unreadable", "?");
  CHECK_CONTAINS(error_of([&] { project.input("Baskets").push_all(batch); }), "are for sources");
  CHECK(seen.text() == "1 3");
}

TEST_CASE("a batch that looks ahead in large tables gives the same rows as single pushes") {
  std::vector<Basket> rows;
  for (std::int64_t n = 0; n < 120'000; ++n) {
    const std::int64_t key = n * 7919 % 70'000;
    rows.push_back({std::string(n % 50 == 0 ? 20 : 0, 'x') + std::to_string(key),
                    n % 97 == 0 ? std::nullopt : std::optional(key),
                    {}});
  }
  const auto results = [&](const auto& push) {
    Project project = Project::compile(R"(
      CREATE INPUT STREAM Baskets (name string, n long, tags string[]);
      CREATE TABLE Seen (desk string KEY, name string KEY, times long);
      INSERT INTO Seen SELECT 'desk', name, 1 FROM Baskets ON CONFLICT DO UPDATE SET times = times + 1;
      CREATE OUTPUT STREAM Counts AS SELECT count(*) OVER (PARTITION BY n) + times AS n FROM Baskets JOIN Seen USING (name);)");
    std::vector<std::int64_t> counts;
    const Subscription subscription =
        project.subscribe<Number>("Counts", [&](const Number& row) { counts.push_back(row.n); });
    push(project);
    return counts;
  };
  const auto one_by_one = results([&](Project& project) {
    const auto input = project.input<Basket>("Baskets");
    for (const Basket& row : rows) input.push(row);
  });
  CHECK(one_by_one.size() > 40'000);
  CHECK(one_by_one == results([&](Project& project) { project.input<Basket>("Baskets").push_all(rows); }));
  CHECK(one_by_one == results([&](Project& project) {
          RowBatch batch = project.new_batch("Baskets");
          for (const Basket& row : rows) batch.add(row);
          project.input("Baskets").push_all(batch);
        }));
}

TEST_CASE("a project's batch callback gets the rows of a push, or of a push_all, together") {
  Project project = with_ticks("CREATE OUTPUT STREAM Odd AS SELECT n FROM Ticks WHERE n % 2 = 1;");
  Lines batches;
  const auto odd =
      project.subscribe_batches("Odd", [&](const RowBatch& rows) { batches.push_back(numbers_in(rows)); });
  project.input("Ticks").push_all(numbered(project, 5));
  const auto ticks = project.input<Tick>("Ticks");
  ticks.push({at(7), 7});
  ticks.push({at(8), 8});
  ticks.push_all(std::vector<Tick>{{at(9), 9}, {at(11), 11}});
  CHECK(batches == Lines{"1 3 5", "7", "9 11"});
}

TEST_CASE("many rows come in several batches, which can be pushed on to another stream") {
  Project project = with_ticks("CREATE INPUT STREAM Copies (n long);");
  const Recorder<Number> copied(project, "Copies");
  int calls = 0;
  const auto copying =
      project.subscribe_batches("Ticks", [&, copies = project.input("Copies")](const RowBatch& rows) {
        ++calls;
        copies.push_all(rows);
      });
  project.input("Ticks").push_all(numbered(project, 5000));
  CHECK(calls > 1);
  REQUIRE(copied.rows().size() == 5000);
  CHECK(std::ranges::is_sorted(copied.rows(), {}, &Number::n));
}

TEST_CASE(
    "a push_all that throws still delivers its earlier rows, but not to a subscription that has ended") {
  Project project = with_ticks();
  Lines batches;
  const auto record = [&](const RowBatch& rows) { batches.push_back(numbers_in(rows)); };
  const Subscription kept = project.subscribe_batches("Ticks", record);
  Subscription ended = project.subscribe_batches("Ticks", record);
  const auto failing = project.subscribe<Number>("Ticks", [&](const Number& row) {
    ended.end();
    if (row.n == 2) throw Error("enough");
  });
  CHECK(error_of([&] { project.input("Ticks").push_all(numbered(project, 3)); }) == "enough");
  CHECK(batches == Lines{"1 2"});
}

TEST_CASE("a runtime takes batches, and gives every row to a batch callback, those of finish too") {
  Runtime runtime = Runtime::compile(
      {{"p",
        "CREATE INPUT STREAM Ticks (time timestamp, n long) TIME time;"
        "CREATE OUTPUT STREAM Sums AS SELECT sum(n) AS n FROM Ticks GROUP BY TUMBLE(2 SECONDS);"}});
  Lines batches;
  const auto sums =
      runtime.subscribe_batches("p/Sums", [&](const RowBatch& rows) { batches.push_back(numbers_in(rows)); });
  runtime.start();
  RowBatch batch = runtime.new_batch("p/Ticks");
  for (const std::int64_t n : {1, 2, 3}) batch.add(Tick{at(n), n});
  runtime.input("p/Ticks").push_all(batch);
  runtime.input<Tick>("p/Ticks").push_all(std::vector<Tick>{{at(4), 4}, {at(5), 5}});
  runtime.sync();
  CHECK(joined(batches, " ") == "1 5");
  runtime.finish();
  CHECK(joined(batches, " ") == "1 5 9");
}

}  // namespace
}  // namespace weir::testing
