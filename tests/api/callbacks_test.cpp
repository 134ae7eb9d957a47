#include <functional>
#include <memory>

#include "api/ticks.hpp"

namespace weir::testing {
namespace {

struct Word {
  std::string_view word;
};
WEIR_FIELDS(Word, word)

struct Callbacks {
  Subscription on_tick(std::function<void(std::int64_t n)> action) {
    return project.subscribe<Tick>("Ticks",
                                   [action = std::move(action)](const Tick& tick) { action(tick.n); });
  }

  void push(std::int64_t n) const { ticks.push({at(1), n}); }

  Project project = with_ticks(
      "CREATE OUTPUT STREAM Totals AS SELECT sum(n) AS n FROM Ticks;"
      "CREATE OUTPUT STREAM Sums AS SELECT sum(n) AS n FROM Ticks GROUP BY TUMBLE(10 SECONDS);",
      {.late = LatePolicy::Accept});
  Input<Tick> ticks = project.input<Tick>("Ticks");
  NumberRecorder totals{project, "Totals"};
  NumberRecorder sums{project, "Sums"};
};

TEST_CASE_FIXTURE(Callbacks, "pushes from a callback run after the current row, in the order made") {
  std::string totals_inside;
  const Subscription pusher = on_tick([&](std::int64_t n) {
    if (n == 10) push(1000);
    if (n != 1) return;
    push(10);
    push(100);
    totals_inside = totals.text();
  });
  push(1);
  CHECK(totals_inside.find("11") == std::string::npos);
  CHECK(totals.text() == "1 11 111 1111");
}

TEST_CASE("a push from a callback copies its string views, and leaves the current row as it was") {
  Project project = Project::compile("CREATE INPUT STREAM Words (word string);");
  const Input<Word> words = project.input<Word>("Words");
  const Subscription pusher = project.subscribe<Word>("Words", [&](const Word& row) {
    if (row.word != "start") return;
    std::string buffer;
    for (const char letter : {'a', 'b'}) words.push({buffer.assign(20, letter)});
  });
  Lines seen;
  const Subscription reader =
      project.subscribe<Word>("Words", [&](const Word& row) { seen.emplace_back(row.word); });
  words.push({"start"});
  CHECK(seen == Lines{"start", std::string(20, 'a'), std::string(20, 'b')});
}

TEST_CASE_FIXTURE(Callbacks, "advance_to and finish from a callback wait for the current row") {
  const Subscription closer = on_tick([&](std::int64_t n) {
    if (n == 2) project.advance_to(at(10));
    if (n == 8) project.finish();
  });
  for (const int n : {1, 2, 4, 8}) push(n);
  CHECK(sums.text() == "3 12");
}

TEST_CASE_FIXTURE(
    Callbacks, "a callback's exception is rethrown once the input is done, and the project keeps running") {
  const Subscription thrower = on_tick([&](std::int64_t n) {
    if (n != 1) return;
    push(10);
    throw std::out_of_range("mine");
  });
  const NumberRecorder later(project, "Ticks");
  CHECK_THROWS_WITH_AS(push(1), "mine", std::out_of_range);
  CHECK(later.text() == "1 10");
  push(100);
  CHECK(totals.text() == "1 11 111");
}

TEST_CASE_FIXTURE(Callbacks,
                  "the first of several callbacks' exceptions is rethrown, also by advance_to and finish") {
  const auto throwing = [&](const char* message) {
    return project.subscribe<Number>("Sums", [message](const Number& /*row*/) { throw Error(message); });
  };
  const Subscription first = throwing("first");
  const Subscription second = throwing("second");
  push(1);
  CHECK(error_of([&] { project.advance_to(at(10)); }) == "first");
  push(2);
  CHECK(error_of([&] { project.finish(); }) == "first");
  CHECK(sums.text() == "1 2");
}

TEST_CASE_FIXTURE(Callbacks, "a subscription ends when it is dropped or replaced, but not when it is moved") {
  int calls = 0;
  const auto count = [&](std::int64_t /*n*/) { ++calls; };
  {
    Subscription first = on_tick(count);
    Subscription moved = std::move(first);
    push(1);
    CHECK(calls == 1);
    moved = on_tick(count);
    push(1);
    CHECK(calls == 2);
  }
  push(1);
  CHECK(calls == 2);
}

TEST_CASE_FIXTURE(Callbacks, "a subscription can end inside its own callback, which lives until it returns") {
  auto captured = std::make_shared<int>();
  const std::weak_ptr watched = captured;
  Subscription own;
  std::vector<bool> was_alive;
  own = on_tick([&, captured = std::move(captured)](std::int64_t /*n*/) {
    push(10);
    own = {};
    was_alive.push_back(!watched.expired());
  });
  push(1);
  CHECK(was_alive == std::vector{true});
  CHECK(watched.expired());
  CHECK(totals.text() == "1 11");
}

TEST_CASE_FIXTURE(Callbacks, "a subscription that another callback ends misses even the current row") {
  std::optional<Subscription> victim;
  const Subscription ender = on_tick([&](std::int64_t n) {
    if (n == 2) victim.reset();
  });
  std::int64_t last = 0;
  victim = on_tick([&](std::int64_t n) { last = n; });
  for (const int n : {1, 2, 3}) push(n);
  CHECK(last == 1);
}

TEST_CASE_FIXTURE(Callbacks, "a subscription made in a callback starts with the next input") {
  std::optional<NumberRecorder> newcomer;
  const Subscription starter = on_tick([&](std::int64_t n) {
    if (n == 1) newcomer.emplace(project, "Totals");
  });
  for (const int n : {1, 2}) push(n);
  CHECK(newcomer.value().text() == "3");
}

TEST_CASE("a subscription may outlive its project, which releases the callback") {
  const auto captured = std::make_shared<int>();
  Subscription subscription;
  {
    Project project = with_ticks();
    subscription = project.subscribe<Tick>("Ticks", [captured](const Tick& /*tick*/) {});
    CHECK(captured.use_count() == 2);
  }
  CHECK(captured.use_count() == 1);
}

TEST_CASE("an input keeps working after its project is dropped") {
  std::optional project = with_ticks();
  const Input<Tick> ticks = project->input<Tick>("Ticks");
  const NumberRecorder seen(*project, "Ticks");
  project.reset();
  ticks.push({at(1), 7});
  CHECK(seen.text() == "7");
}

}  // namespace
}  // namespace weir::testing
