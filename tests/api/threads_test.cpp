// A runtime under several threads. These are the tests that TSan matters for.
#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>

#include "api/relays.hpp"

namespace weir::testing {
namespace {

constexpr std::int64_t kProducers = 4;

template <class Work>
void on_threads(const Work& work) {
  std::vector<std::jthread> threads;
  for (std::int64_t thread = 0; thread < kProducers; ++thread) threads.emplace_back(work, thread);
}

bool counts_up(const std::vector<Number>& rows, std::int64_t count) {
  return std::ssize(rows) == count &&
         std::ranges::all_of(rows, [next = rows.data()](const Number& row) { return row.n == &row - next; });
}

struct ThreadNote {
  std::int64_t producer;
  std::int64_t n;
  std::string text;
  std::vector<std::int64_t> list;
};
WEIR_FIELDS(ThreadNote, producer, n, text, list)

ThreadNote note_of(std::int64_t producer, std::int64_t n) {
  return {producer,
          n,
          std::string(n % 997 == 0 ? 70'000 : n % 40, static_cast<char>('a' + producer)),
          {producer, n}};
}

TEST_CASE("four producers and a subscriber lose, change and reorder no row, whatever the size of the queue") {
  constexpr std::int64_t kRows = 20'000;
  const std::string sql =
      "CREATE SCHEMA ThreadNote (producer long, n long, text string, list long[]);"
      "CREATE INPUT STREAM Even ThreadNote; CREATE INPUT STREAM Odd ThreadNote;"
      "CREATE OUTPUT STREAM Both AS SELECT * FROM Even UNION ALL SELECT * FROM Odd;";
  for (const std::size_t queue_size : {7, 8192}) {
    Runtime runtime = Runtime::compile(
        {{.name = "a", .sql = sql}, {.name = "b", .sql = sql, .bindings = {{"Odd", "weir:/a/Both"}}}},
        {.queue_size = queue_size});
    std::vector<std::int64_t> next(kProducers);
    std::int64_t wrong = 0;
    const auto subscription = runtime.subscribe<ThreadNote>("b/Both", [&](const ThreadNote& note) {
      const ThreadNote expected = note_of(note.producer, next.at(note.producer)++);
      wrong += note.n == expected.n && note.text == expected.text && note.list == expected.list ? 0 : 1;
    });
    const std::array inputs{runtime.input<ThreadNote>("a/Even"), runtime.input<ThreadNote>("a/Odd")};
    runtime.start();
    on_threads([&](std::int64_t producer) {
      for (std::int64_t n = 0; n < kRows; ++n) {
        const ThreadNote note = note_of(producer, n);
        if (producer % 2 == 0 || !inputs[n % 2].try_push(note)) inputs[n % 2].push(note);
      }
    });
    runtime.stop();
    CHECK(wrong == 0);
    CHECK((next == std::vector(kProducers, kRows)));
  }
}

TEST_CASE("pushes that follow each other keep their order, though they come from different threads") {
  Runtime runtime = Runtime::compile({relay("a")});
  const Recorder<Number> seen(runtime, "a/Passed");
  const auto ticks = runtime.input<Tick>("a/Ticks");
  runtime.start();
  std::mutex strand;
  std::int64_t next = 0;
  for (int round = 0; round < 10; ++round) {
    on_threads([&](std::int64_t) {
      for (int row = 0; row < 1000; ++row) {
        const std::scoped_lock lock(strand);
        ticks.push({at(1), next++});
      }
    });
  }
  runtime.stop();
  CHECK(counts_up(seen.rows(), next));
}

TEST_CASE("a push that races the stop either runs or throws") {
  for (int round = 0; round < 20; ++round) {
    Runtime runtime = Runtime::compile({relay("a"), relay("b", "", "a")}, {.queue_size = 16});
    const Recorder<Number> seen(runtime, "b/Passed");
    const auto ticks = runtime.input<Tick>("a/Ticks");
    runtime.start();
    std::atomic<std::size_t> taken = 0;
    on_threads([&](std::int64_t thread) {
      for (; error_of([&] { ticks.push({}); }) == "(no error)"; ++taken) {
        if (thread == 0 && taken > 200) runtime.stop();
      }
    });
    CHECK(seen.rows().size() == taken);
  }
}

TEST_CASE(
    "callbacks that push upstream and to their own project never deadlock, and the stop waits for them") {
  constexpr std::int64_t kRows = 30'000;
  Runtime runtime = Runtime::compile({relay("a", "CREATE INPUT STREAM Fills (n long);"),
                                      relay("b", "CREATE INPUT STREAM Echoes (n long);", "a")},
                                     {.queue_size = 2});
  const auto echoes = runtime.input<Number>("b/Echoes");
  const auto fills = runtime.input<Number>("a/Fills");
  const auto echo = runtime.subscribe<Number>("b/Passed", [&](const Number& row) { echoes.push(row); });
  const auto fill = runtime.subscribe<Number>("b/Echoes", [&](const Number& row) { fills.push(row); });
  const Recorder<Number> seen(runtime, "a/Fills");
  const auto ticks = runtime.input<Tick>("a/Ticks");
  runtime.start();
  for (std::int64_t n = 0; n < kRows; ++n) ticks.push({at(1), n});
  runtime.stop();
  CHECK(counts_up(seen.rows(), kRows));
}

TEST_CASE("a subscription made while rows flow gets later pushes, and no call follows its end") {
  Runtime runtime = Runtime::compile({relay("a"), relay("b", "", "a")}, {.queue_size = 64});
  const auto ticks = runtime.input<Tick>("a/Ticks");
  runtime.start();
  const std::jthread noise([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) ticks.push({at(1), -1});
  });
  std::atomic<int> late_calls = 0;
  for (std::int64_t round = 0; round < 100; ++round) {
    const auto is_over = std::make_shared<std::atomic<bool>>(false);
    std::atomic<bool> has_own_row = false;
    Subscription subscription = runtime.subscribe<Number>("b/Passed", [&, round, is_over](const Number& row) {
      if (row.n == round) has_own_row = true;
      std::this_thread::yield();
      late_calls += *is_over ? 1 : 0;
    });
    ticks.push({at(1), round});
    while (!has_own_row) std::this_thread::yield();
    subscription = {};
    *is_over = true;
  }
  CHECK(late_calls == 0);
}

TEST_CASE("a runtime's subscription can end inside its own callback, and outlive the runtime") {
  Subscription outliving;
  Runtime runtime = Runtime::compile({relay("a")});
  int calls = 0;
  Subscription once;
  once = runtime.subscribe<Number>("a/Passed", [&](const Number&) {
    once = {};
    ++calls;
  });
  outliving = runtime.subscribe<Number>("a/Passed", [&](const Number&) { calls += 10; });
  runtime.start();
  for (int row = 0; row < 3; ++row) runtime.input<Tick>("a/Ticks").push({});
  runtime.stop();
  CHECK(calls == 31);
}

}  // namespace
}  // namespace weir::testing
