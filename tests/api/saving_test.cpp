#include "api/ticks.hpp"
#include "base/io/gzip.hpp"
#include "docs/transcript.hpp"
#include "support/folders.hpp"

namespace weir::testing {
namespace {

constexpr const char* kTotal = "CREATE OUTPUT STREAM Total AS SELECT sum(n) AS n FROM Ticks;";

std::string saved_after_five() {
  Project project = with_ticks(kTotal);
  project.input<Tick>("Ticks").push({at(1), 5});
  return project.save();
}

std::string total_after_one_more(Project& project) {
  const NumberRecorder total(project, "Total");
  project.input<Tick>("Ticks").push({at(2), 1});
  return total.text();
}

TEST_CASE("state is restored although formatting, comments and stateless statements have changed") {
  Project project = with_ticks(
      "CREATE OUTPUT STREAM Big AS SELECT * FROM Ticks WHERE n > 9;  -- new\n"
      "create output stream Total as select SUM( n ) as n from Ticks;");
  project.restore(saved_after_five());
  CHECK((project.now() == at(1)));
  CHECK(total_after_one_more(project) == "6");
}

TEST_CASE("state of other statements is refused with each one's name, and the project stays usable") {
  Project project =
      with_ticks("CREATE OUTPUT STREAM Total AS SELECT max(n) AS n FROM Ticks; CREATE TABLE T (a int KEY);");
  CHECK(error_of([&] { project.restore(saved_after_five()); }) ==
        "the saved state does not fit this project:\n    T is new\n    Total has changed");
  CHECK(total_after_one_more(project) == "1");
  CHECK_CONTAINS(error_of([&] { with_ticks().restore(saved_after_five()); }), "Total is gone");
}

TEST_CASE("saved state that is truncated or has any changed byte is refused") {
  const std::string saved = saved_after_five();
  Project project = with_ticks(kTotal);
  for (std::size_t i = 0; i < saved.size(); ++i) {
    std::string changed = saved;
    changed[i] = static_cast<char>(changed[i] ^ 1);
    for (const std::string& bytes : {changed, saved.substr(0, i)})
      CHECK_CONTAINS(error_of([&] { project.restore(bytes); }), i < 8 ? "are not a project's" : "is damaged");
  }
  project.restore(saved);
  CHECK(total_after_one_more(project) == "6");
}

TEST_CASE("rows that wait under max_delay are not restored where nothing would run them") {
  Project delayed = with_ticks("", {.max_delay = std::chrono::seconds(10)});
  delayed.input<Tick>("Ticks").push({at(1), 5});
  CHECK_CONTAINS(error_of([&] { with_ticks().restore(delayed.save()); }), "this project has no max_delay");
}

TEST_CASE("saved state in a newer format is refused, and the message names the format") {
  std::string saved = "WEIRSTAT\x03";
  const std::uint32_t checksum = crc32_of(saved);
  saved.append(reinterpret_cast<const char*>(&checksum), sizeof checksum);
  CHECK_CONTAINS(error_of([&] { with_ticks().restore(saved); }), "has format 3");
}

TEST_CASE("state is restored once, before the first input, and saved between inputs") {
  Project project = with_ticks(kTotal);
  const std::string empty = project.save();
  Lines outcomes;
  const auto saver = project.subscribe<Number>("Total", [&](const Number&) {
    outcomes.push_back(error_of([&] { project.save(); }));
    project.post([&] { outcomes.push_back(project.save()); });
  });
  project.input<Tick>("Ticks").push({at(1), 5});
  CHECK_CONTAINS(outcomes.at(0), "use Project::post");
  CHECK(outcomes.at(1) == saved_after_five());
  CHECK_CONTAINS(error_of([&] { project.restore(empty); }), "only before a project's first input");

  Project other = with_ticks(kTotal);
  other.restore(empty);
  CHECK_CONTAINS(error_of([&] { other.restore(empty); }), "restored already");
}

struct Print {
  Timestamp time;
  std::string_view symbol;
  double price;
  std::int64_t size;
};
WEIR_FIELDS(Print, time, symbol, price, size)

/// A project with every kind of state. The files in tests/api/saved/ hold its state after the first half of
/// the prints.
struct EveryKind {
  EveryKind() {
    for (const std::string& output : project.output_names())
      subscriptions.push_back(
          project.subscribe(output, [this](const Row& row) { rows.push_back(row.json()); }));
  }

  void push(std::int64_t from, std::int64_t to) {
    const auto prints = project.input<Print>("Prints");
    for (std::int64_t i = from; i < to; ++i)
      prints.push({at(i), i % 3 == 0 ? "ACME" : "a long name for a symbol",
                   20 + 0.25 * static_cast<double>(i % 7), i + 1});
  }

  Lines second_half() {
    rows.clear();
    push(25, 50);
    project.finish();
    return rows;
  }

  Project project = Project::load(source_folder() / "tests/api/saved/every_kind.sql",
                                  {.max_delay = std::chrono::seconds(2)});
  std::vector<Subscription> subscriptions;
  Lines rows;
};

TEST_CASE("state saved in each released format is restored, and continues as if never stopped") {
  EveryKind unbroken;
  unbroken.push(0, 25);
  const Lines expected = unbroken.second_half();
  REQUIRE(expected.size() > 100);
  const auto files = source_files("tests/api/saved", ".state");
  REQUIRE(files.size() == 2);
  for (const auto& file : files) {
    EveryKind restored;
    restored.project.restore(text_of_file(file));
    CHECK(restored.second_half() == expected);
  }
}

}  // namespace
}  // namespace weir::testing
