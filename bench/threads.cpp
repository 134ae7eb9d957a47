#include "threads.hpp"

#include <chrono>
#include <future>
#include <thread>

#include <concurrentqueue/concurrentqueue.h>
#include <sched.h>

#include "temporary_folder.hpp"
#include "timing.hpp"

namespace weir::bench {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kHops = 10'000;
constexpr std::chrono::microseconds kPace{50};

struct Numbered {
  std::int64_t n;
};
WEIR_FIELDS(Numbered, n)

cpu_set_t allowed_cpus() {
  cpu_set_t allowed;
  ::sched_getaffinity(0, sizeof allowed, &allowed);
  return allowed;
}

std::array<int, 2> two_cpus() {
  const cpu_set_t allowed = allowed_cpus();
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) cpus.push_back(cpu);
  }
  if (cpus.size() < 2) throw Error("this workload needs two cores");
  return {cpus[0], cpus[1]};
}

/// Runs `work` on a new thread that is pinned to `cpus`, as are the threads that it starts.
template <class Work>
auto on_cpus(std::vector<int> cpus, const Work& work) {
  return std::async(std::launch::async, [cpus = std::move(cpus), &work] {
    cpu_set_t only;
    CPU_ZERO(&only);
    for (const int cpu : cpus) CPU_SET(cpu, &only);
    ::sched_setaffinity(0, sizeof only, &only);
    return work();
  });
}

struct Hops {
  std::vector<Clock::time_point> sent = std::vector<Clock::time_point>(kHops);
  std::vector<Clock::time_point> received = std::vector<Clock::time_point>(kHops);

  std::vector<double> sorted_latencies() const {
    std::vector<double> latencies;
    for (std::size_t i = 0; i < kHops; ++i)
      latencies.push_back(std::chrono::duration<double, std::nano>(received[i] - sent[i]).count());
    std::ranges::sort(latencies);
    if (latencies.front() < 0) throw Error("a row has not arrived");
    return latencies;
  }
};

Hops bare_hops() {
  Hops hops;
  moodycamel::ConcurrentQueue<std::size_t> queue;
  const auto receive = [&] {
    moodycamel::ConsumerToken token(queue);
    for (std::size_t left = kHops, n = 0; left > 0; --left) {
      while (!queue.try_dequeue(token, n)) {
      }
      hops.received[n] = Clock::now();
    }
  };
  const auto send = [&] {
    const moodycamel::ProducerToken token(queue);
    if (!token.valid()) throw std::bad_alloc();
    Clock::time_point due = Clock::now();
    for (std::size_t n = 0; n < kHops; ++n) {
      for (due += kPace; Clock::now() < due;) {
      }
      hops.sent[n] = Clock::now();
      queue.enqueue(token, n);
    }
  };
  std::future<void> receiving = on_cpus({two_cpus()[1]}, receive);
  on_cpus({two_cpus()[0]}, send).get();
  receiving.get();
  return hops;
}

// The first project paces itself, so that no third thread needs a core.
Hops hops_in_weir() {
  Runtime runtime = Runtime::compile(
      {{.name = "a",
        .sql =
            fmt::format("CREATE OUTPUT STREAM Rows AS SELECT count(*) - 1 AS n FROM TICKS({} MICROSECONDS);",
                        kPace.count()),
        .clock = ClockKind::Arrival,
        .busy_poll = true,
        .cpu = two_cpus()[0]},
       {.name = "b",
        .sql = "CREATE INPUT STREAM Rows (n long);",
        .bindings = {{"Rows", "weir:/a/Rows"}},
        .busy_poll = true,
        .cpu = two_cpus()[1]}});
  Hops hops;
  std::promise<void> all_received;
  Subscription sending;
  Subscription receiving;
  runtime.call("a", [&](Project& a) {
    sending = a.subscribe<Numbered>("Rows", [&](const Numbered& row) {
      if (std::cmp_less(row.n, kHops)) hops.sent[row.n] = Clock::now();
    });
  });
  runtime.call("b", [&](Project& b) {
    receiving = b.subscribe<Numbered>("Rows", [&](const Numbered& row) {
      if (std::cmp_less(row.n, kHops)) hops.received[row.n] = Clock::now();
      if (std::cmp_equal(row.n, kHops)) all_received.set_value();
    });
  });
  runtime.start();
  all_received.get_future().wait();
  runtime.stop();
  return hops;
}

constexpr std::size_t kHeavyRows = 2'000'000;
constexpr std::string_view kHeavyModule = R"(
  CREATE INPUT STREAM Trades (time timestamp, symbol string, price double, size long) TIME time;
  CREATE OUTPUT STREAM Smoothed AS
    SELECT time, symbol, size,
           avg(price) OVER w + stddev_pop(price) OVER w + max(price) OVER r - min(price) OVER r AS price
    FROM Trades
    WINDOW w AS (PARTITION BY symbol ROWS 19 PRECEDING), r AS (PARTITION BY symbol RANGE 10 SECONDS PRECEDING);
  CREATE OUTPUT STREAM Signals AS SELECT symbol, sum(price) AS value FROM Smoothed GROUP BY symbol, TUMBLE(1 MINUTE);
)";

}  // namespace

void measure_hop() {
  constexpr std::array kShares{0.5, 0.99};
  std::array<std::vector<double>, kShares.size()> bare, own, ratios;
  for (int round = 0; round < 7; ++round) {
    const std::vector<double> of_queue = bare_hops().sorted_latencies();
    const std::vector<double> of_weir = hops_in_weir().sorted_latencies();
    for (std::size_t i = 0; i < kShares.size(); ++i) {
      bare[i].push_back(percentile_of(of_queue, kShares[i]));
      own[i].push_back(percentile_of(of_weir, kShares[i]));
      ratios[i].push_back(own[i].back() / bare[i].back());
    }
  }
  for (std::size_t i = 0; i < kShares.size(); ++i)
    print_line(fmt::format("hop, p{}", kShares[i] * 100), "ns", median_of(own[i]), "bare queue",
               median_of(bare[i]), median_of(ratios[i]));
}

void measure_two_cores() {
  const TemporaryFolder folder;
  folder.write("heavy.sql", kHeavyModule);
  const std::string config = folder.write("two.toml", fmt::format(R"(
    projects.a.module = "heavy.sql"
    projects.b = {{ module = "heavy.sql", bindings.Trades = "weir:/a/Smoothed" }}
    sources = [{{ stream = "a/Trades", generate = {{ rows = {}, symbols = 1000 }} }}])",
                                                                  kHeavyRows));
  const auto run = [&] {
    Round round;
    Runtime runtime = Runtime::load(config);
    const Subscription signals =
        runtime.subscribe<Signal>("b/Signals", [&](const Signal& signal) { round.add(signal); });
    const Clock::time_point start = Clock::now();
    runtime.run();
    round.nanoseconds_per_row =
        std::chrono::duration<double, std::nano>(Clock::now() - start).count() / kHeavyRows;
    return round;
  };
  const std::array<int, 2> cpus = two_cpus();
  const Medians times = checked_medians(
      "two-cores", [&] { return on_cpus({cpus[0]}, run).get(); },
      [&] { return on_cpus({cpus[0], cpus[1]}, run).get(); });
  print_line("two-cores", "M_per_s", 1e3 / times.measured, "one core", 1e3 / times.baseline, 1 / times.ratio);
}

}  // namespace weir::bench
