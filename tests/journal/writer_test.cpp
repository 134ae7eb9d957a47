// What a journal holds after one of its writes has failed.
#include "journal/writer.hpp"

#include <doctest/doctest.h>

#include "journal/simulated_disk.hpp"
#include "support/memory_log.hpp"

namespace weir::testing {
namespace {

class SimulatedJournal {
 public:
  SimulatedJournal() { start(); }

  void start() {
    writer.reset();
    disk->restart();
    writer.emplace(folder_, journal::FolderScan::of(folder_, log_), journal::Options{}, 0, log_);
    writer->commit();
  }

  void change(const std::string& mark) {
    writer->change_mark(mark).rows = 1;
    writer->events().add(journal::ClockEvent{journal::ClockEvent::Kind::Advance, 1});
  }

  void commit(const std::string& mark) {
    change(mark);
    writer->commit();
  }

  bool has(const std::string& mark) const { return writer->mark(mark).rows != 0; }

  std::shared_ptr<SimulatedDisk> disk = std::make_shared<SimulatedDisk>(1);

 private:
  journal::Folder folder_{disk, "p.project"};
  MemoryLog log_;

 public:
  std::optional<journal::Writer> writer;
};

// A commit appends a header with the marks, and then the events. It syncs, and appends an empty frame.
constexpr std::uint64_t kStepsBeforeSync = 2;
constexpr std::uint64_t kStepsOfCommit = 4;

TEST_CASE("a frame whose sync has failed is written again at the next start") {
  SimulatedJournal journal;
  journal.commit("before");
  journal.disk->fail_after(kStepsBeforeSync, SimulatedDisk::Fault::FailedSync);
  CHECK_THROWS_AS(journal.commit("unsynced"), Error);
  journal.start();
  journal.commit("after");
  journal.disk->cut_power();
  journal.start();
  CHECK((journal.has("before") && journal.has("unsynced") && journal.has("after")));
}

TEST_CASE("a commit that a full disk refuses, at any of its steps, is not there after a restart") {
  for (std::uint64_t step = 0; step < kStepsOfCommit; ++step) {
    SimulatedJournal journal;
    journal.commit("before");
    journal.disk->fail_after(step, SimulatedDisk::Fault::Full);
    CHECK_THROWS_AS(journal.commit("refused"), Error);
    journal.start();
    CHECK((journal.has("before") && !journal.has("refused")));
  }
}

TEST_CASE("a change that is discarded leaves the journal usable") {
  SimulatedJournal journal;
  journal.disk->fail_after(1, SimulatedDisk::Fault::Full);
  journal.change("refused");
  CHECK_THROWS_AS(journal.writer->commit_or_discard(), journal::AppendFailed);
  CHECK_FALSE(journal.has("refused"));
  journal.disk->restart();
  journal.commit("after");
  journal.start();
  CHECK((journal.has("after") && !journal.has("refused")));
}

}  // namespace
}  // namespace weir::testing
