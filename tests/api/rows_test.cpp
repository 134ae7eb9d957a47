// weir::Row, for schemas that are known only at run time.
#include "api/allocation_counter.hpp"
#include "api/ticks.hpp"

namespace weir::testing {
namespace {

struct Rows {
  Subscription record(std::string_view stream) {
    return project.subscribe(stream, [this](const Row& row) { seen.push_back(row); });
  }

  Lines texts() const {
    Lines lines;
    for (const Row& row : seen) lines.push_back(row.json());
    return lines;
  }

  Project project = Project::compile(
      "CREATE INPUT STREAM Orders (symbol string(30) NOT NULL, size long DEFAULT 100, tags string[]);"
      "CREATE TABLE Limits (symbol string KEY, most long);"
      "CREATE STREAM Inner AS SELECT * FROM Orders;"
      "CREATE OUTPUT STREAM Sizes AS SELECT size, symbol FROM Orders;");
  Input<Row> orders = project.input("Orders");
  Row order = project.new_row("Orders");
  std::vector<Row> seen;
};

TEST_CASE_FIXTURE(Rows, "a project lists its streams and their fields") {
  CHECK(project.input_names() == Lines{"Orders"});
  CHECK(project.output_names() == Lines{"Sizes"});
  CHECK(project.table_names() == Lines{"Limits"});
  CHECK(order.json() == R"({"symbol":null,"size":100,"tags":null})");
  CHECK(project.new_row("ERRORS").field_type("time") == "timestamp");
}

TEST_CASE_FIXTURE(Rows, "a Row survives a round trip, and a callback's copy owns its values") {
  const auto all = record("Orders");
  const auto picked = record("Sizes");
  order.set("symbol", "a symbol too long to lie inline");
  order.set("symbol", order.get<std::string_view>("symbol").substr(2));
  order.set("tags", std::vector<std::string>{"ioc"});
  orders.push(order);
  order.set("symbol", "other");
  CHECK(texts() == Lines{R"({"symbol":"symbol too long to lie inline","size":100,"tags":["ioc"]})",
                         R"({"size":100,"symbol":"symbol too long to lie inline"})"});
}

TEST_CASE_FIXTURE(Rows, "a Row that breaks a constraint is rejected and counted") {
  const auto rejects = record("Orders.REJECT");
  orders.push(order);
  CHECK(seen.at(0).text("errorCode") == "4");
  CHECK(project.counts().rejected == 1);
}

TEST_CASE_FIXTURE(Rows, "a callback may change the Row that is being pushed, and push it again") {
  const auto again = project.subscribe("Orders", [&](const Row& row) {
    if (row.get<std::int64_t>("size") != 100) return;
    order.set("symbol", "the second, also on the heap");
    order.set("size", 1);
    orders.push(order);
  });
  const auto picked = record("Sizes");
  order.set("symbol", "the first, which is on the heap");
  order.set("symbol", order.text("symbol").substr(0, 20));
  orders.push(order);
  CHECK(texts() == Lines{R"({"size":100,"symbol":"the first, which is "})",
                         R"({"size":1,"symbol":"the second, also on the heap"})"});
}

TEST_CASE_FIXTURE(Rows, "a long chain of pushes from callbacks allocates no more than a short one") {
  int left = 0;
  const auto again = project.subscribe("Orders", [&](const Row&) {
    if (--left > 0) orders.push(order);
  });
  order.set("symbol", "ACME");
  const auto chain = [&](int length) {
    left = length;
    return allocations_in([&] { orders.push(order); });
  };
  chain(10);
  CHECK(chain(100'000) == 0);
}

TEST_CASE_FIXTURE(Rows, "a Row of another stream maps by name and type, or throws with every mismatch") {
  const auto all = record("Orders");
  Row limit = project.new_row("Limits");
  limit.set("symbol", "ACME");
  orders.push(limit);
  CHECK(texts() == Lines{R"({"symbol":"ACME","size":100,"tags":null})"});

  const std::string message =
      error_of([&] { orders.push(Project::compile("CREATE INPUT STREAM S (size int);").new_row("S")); });
  CHECK_CONTAINS(message, "column 'size' is int");
  CHECK_CONTAINS(message, "column 'symbol' cannot be NULL");
  CHECK(seen.size() == 1);
}

TEST_CASE("a Row of a stream whose capture is bound shows flat columns") {
  Project project = Project::compile(
      "CREATE INPUT STREAM S (venue string, time timestamp, account string, quantity long) TIME time;"
      "LOAD MODULE 'orders' AS gate INPUT Orders = S PARAMETERS max_quantity = 5;");
  std::string venue;
  const auto refused = project.subscribe("gate/Refused", [&](const Row& row) { venue = row.text("venue"); });
  Row row = project.new_row("S");
  row.set("time", at(1));
  row.set("venue", "XNYS");
  project.input("S").push(row);
  CHECK(venue == "XNYS");
}

}  // namespace
}  // namespace weir::testing
