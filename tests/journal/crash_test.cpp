// Crashes a simulated daemon at each of its writes and syncs in turn, restarts it, and expects the output
// files of a run with no crash.
#include <cstdlib>

#include <doctest/doctest.h>
#include <fmt/core.h>

#include "base/io/gzip.hpp"
#include "formats/value/value_text.hpp"
#include "journal/simulated_daemon.hpp"
#include "support/memory_file_system.hpp"
#include "support/memory_log.hpp"

namespace weir::testing {
namespace {

using Fault = SimulatedDisk::Fault;
using Files = std::map<std::string, std::string>;

constexpr const char* kFeed = R"(
  CREATE INPUT STREAM Trades (time timestamp, symbol string, size long) TIME time;
  CREATE INPUT STREAM Quotes (time timestamp, symbol string, bid long) TIME time;
  CREATE OUTPUT STREAM Priced AS
    SELECT t.time, t.symbol, t.size, q.bid, 100 // t.size AS share
    FROM Trades t ASOF LEFT JOIN Quotes q ON t.symbol = q.symbol;
  CREATE OUTPUT STREAM Bars AS
    SELECT window_start, symbol, sum(size) AS volume FROM Trades GROUP BY symbol, TUMBLE(5 SECONDS);
)";

std::string book(std::string_view more_columns, int factor) {
  return fmt::format(R"(
    CREATE INPUT STREAM Fills (symbol string, size long);
    CREATE INPUT STREAM Bars (symbol string, volume long);
    CREATE TABLE Positions (symbol string KEY, position long{});
    INSERT INTO Positions BY NAME SELECT symbol, size AS position FROM Fills
      ON CONFLICT DO UPDATE SET position = position + excluded.position;
    CREATE OUTPUT STREAM Moves AS SELECT key, new.position * {} AS position FROM CHANGES(Positions);
    CREATE OUTPUT STREAM Busy AS SELECT symbol, sum(volume) OVER (RANGE 12 SECONDS PRECEDING) AS volume FROM Bars;
  )",
                     more_columns, factor);
}

constexpr const char* kProjects = R"(
  data_dir = 'state'
  checkpoint_size = '400B'
  projects.feed = { module = 'feed.sql', max_delay = '2s' }
  projects.book = { module = 'book.sql', bindings = { Fills = 'weir:/feed/Priced', Bars = 'weir:/feed/Bars' } }
  sources = [{ stream = 'feed/Trades', file = 'trades.csv' }, { stream = 'feed/Quotes', file = 'quotes.csv' }]
  sinks = [{ stream = 'feed/Priced', file = 'priced.csv' }, { stream = 'feed/ERRORS', file = 'errors.jsonl' },
           { stream = 'feed/Trades.REJECT', file = 'rejects.csv' }, { stream = 'book/Moves', file = 'moves.csv' },
           { stream = 'book/Busy', file = 'busy.csv.gz' },
           { stream = 'feed/Bars', file = 'bars/{date}.csv.gz' },
           { stream = 'feed/Trades', file = '{year}/{month}{day}/trades.csv' },
           { stream = 'feed/Quotes', file = 'renamed/NUMBER.csv' }]
)";

/// The sink of the quotes has a new file in this folder at each start.
constexpr std::string_view kRenamed = "simulated/renamed/";
constexpr std::string_view kQuotesHeader = "time,symbol,bid\n";
/// The rows' times start just before a midnight.
constexpr Nanos kFirstTime = 2 * kDay - 12 * kSecond;

constexpr int kRequests = 4;
constexpr int kDeployBefore = 2;

std::string unpacked(const std::string& bytes) {
  const auto reader = gzip_reader(std::make_unique<MemoryReader>(bytes), "the sink");
  std::string text;
  std::array<char, 4096> buffer{};
  while (const auto size = reader->read(buffer)) text.append(buffer.data(), *size);
  return text;
}

/// One workload for a daemon, across any number of restarts: its input files, and a client that posts rows
/// and deploys new code.
class Day {
 public:
  explicit Day(std::uint64_t seed) : seed_(seed), disk_(std::make_shared<SimulatedDisk>(seed)) {
    std::mt19937_64 random(seed);
    // With sync = false, only a power cut may lose rows.
    syncs_ = seed % 3 != 0;
    Nanos time = 0;
    const auto next_row = [&] {
      time += static_cast<Nanos>(random() % 3) * kSecond;
      return std::vector<Value>{time - static_cast<Nanos>(random() % 2) * kSecond,
                                std::string(1, "ABC"[random() % 3]), static_cast<std::int64_t>(random() % 6)};
    };
    Files texts{{"simulated/feed.sql", kFeed},
                {"simulated/book.sql", book("", 1)},
                {"deployed.sql", book(", note string DEFAULT 'none'", 10)},
                {"simulated/trades.csv", "time,symbol,size\nnever,A,1\n"},
                {"simulated/quotes.csv", std::string(kQuotesHeader)}};
    for (int i = 0; i < 20; ++i) {
      const std::vector<Value> row = next_row();
      texts[i % 3 == 0 ? "simulated/quotes.csv" : "simulated/trades.csv"] +=
          fmt::format("{},{},{}\n", timestamp_text(std::get<std::int64_t>(row[0]) + kFirstTime),
                      std::get<std::string>(row[1]), std::get<std::int64_t>(row[2]));
    }
    time += kFirstTime;
    for (SimulatedDaemon::Rows& rows : requests_) std::generate_n(std::back_inserter(rows), 5, next_row);
    files_.emplace(std::move(texts));
  }

  SimulatedDisk& disk() { return *disk_; }
  bool syncs() const { return syncs_; }
  std::string log() const { return log_.text(); }

  /// Starts the daemon, and runs it to the end or to the disk's fault. Returns true if no fault came.
  bool run() {
    try {
      run_daemon();
    } catch (const Error& error) {
      if (!disk_->has_failed()) FAIL(error.what());
    }
    const bool was_unbroken = !disk_->has_failed();
    // Remember what a reader could have seen in the sinks' files. Their final contents must start with it.
    for (const auto& [path, bytes] : outputs(false)) {
      if (bytes.size() > seen_[path].size() && !has_had_power_cut_) seen_[path] = bytes;
    }
    disk_->restart();
    return was_unbroken;
  }

  void record_power_cut() { has_had_power_cut_ = true; }

  Files outputs(bool is_over = true) const {
    Files sinks = disk_->contents();
    std::erase_if(sinks, [&](const auto& file) {
      return file.first.starts_with("simulated/state") || (!is_over && file.first.ends_with(".gz"));
    });
    std::string quotes;
    std::erase_if(sinks, [&](const auto& file) {
      if (!file.first.starts_with(kRenamed)) return false;
      quotes += file.second.substr(std::min(file.second.size(), kQuotesHeader.size()));
      return true;
    });
    if (is_over) sinks[std::string(kRenamed)] = quotes;
    for (auto& [path, bytes] : sinks) {
      if (path.ends_with(".gz")) bytes = unpacked(bytes);
      if (is_over && seen_.contains(path)) CHECK(bytes.starts_with(seen_.at(path)));
    }
    return sinks;
  }

 private:
  // A client sends again what was not acknowledged, and only that.
  void run_daemon() {
    std::string config = fmt::format("sync = {}\n{}", syncs_, kProjects);
    config.replace(config.find("NUMBER"), 6, std::to_string(starts_));
    files_->create(SimulatedDaemon::kConfig)->write(config);
    SimulatedDaemon daemon(disk_, *files_, log_, seed_ + starts_++);
    for (; acknowledged_ < kRequests; ++acknowledged_) {
      if (acknowledged_ == kDeployBefore && !is_deployed_) daemon.deploy(1, "deployed.sql");
      is_deployed_ = acknowledged_ >= kDeployBefore;
      const SimulatedDaemon::Rows& rows = requests_.at(acknowledged_);
      const PublishAck ack = daemon.post(0, "Trades", fmt::format("key:{}", acknowledged_), rows);
      REQUIRE((ack.is_complete && !ack.is_conflict && ack.accepted + ack.failed == rows.size()));
    }
    daemon.stop();
  }

  std::uint64_t seed_;
  std::shared_ptr<SimulatedDisk> disk_;
  bool syncs_;
  std::optional<MemoryFileSystem> files_;
  MemoryLog log_;
  std::array<SimulatedDaemon::Rows, kRequests> requests_;
  std::uint64_t starts_ = 0;
  int acknowledged_ = 0;
  bool is_deployed_ = false;
  Files seen_;
  bool has_had_power_cut_ = false;
};

void break_at_every_step(std::uint64_t seed) {
  Day unbroken(seed);
  REQUIRE(unbroken.run());
  const Files expected = unbroken.outputs();
  REQUIRE(expected.size() == 10);
  REQUIRE(std::ranges::count(expected.at(std::string(kRenamed)), '\n') == 7);
  REQUIRE(expected.contains("simulated/bars/1970-01-03.csv.gz"));
  REQUIRE(expected.contains("simulated/1970/0102/trades.csv"));
  REQUIRE(std::ranges::count(expected.at("simulated/moves.csv"), '\n') > 15);
  REQUIRE(unbroken.disk().contents().contains("simulated/state/feed.project/0000000003.journal"));
  std::mt19937_64 random(seed);
  for (std::uint64_t step = 0; step < unbroken.disk().steps(); ++step) {
    Day day(seed);
    std::string scenario = fmt::format("WEIR_SEED={}", seed);
    // The later faults mostly come during recovery.
    for (std::uint64_t steps = step, faults_left = 1 + random() % 3; faults_left > 0;
         --faults_left, steps = random() % 50) {
      const std::uint64_t dice = random() % 6;
      const Fault fault = dice == 0                   ? Fault::Full
                          : dice == 1 || !day.syncs() ? Fault::Kill
                          : dice == 2                 ? Fault::FailedSync
                                                      : Fault::PowerCut;
      scenario += fmt::format(", fault {} after {} steps", static_cast<int>(fault), steps);
      INFO(scenario);
      day.disk().fail_after(steps, fault);
      REQUIRE((!day.run() || steps != step));
      if (fault == Fault::PowerCut) day.record_power_cut();
    }
    INFO(scenario, "\n", day.log());
    REQUIRE(day.run());
    const Files outputs = day.outputs();
    REQUIRE(outputs.size() == expected.size());
    for (const auto& [path, bytes] : expected) REQUIRE(outputs.at(path) == bytes);
    for (const char* bad_sign : {"error: ", "has lost", "another file", "damaged"})
      REQUIRE(day.log().find(bad_sign) == std::string::npos);
  }
}

TEST_CASE("a crash at any write or sync, also in recovery, does not change a daemon's output files") {
  if (const char* seed = std::getenv("WEIR_SEED")) return break_at_every_step(std::stoull(seed));
  for (const std::uint64_t seed : {1, 3}) break_at_every_step(seed);
}

}  // namespace
}  // namespace weir::testing
