#include "runtime/durability/output_changes.hpp"

#include <algorithm>
#include <deque>

#include "formats/json/json_row.hpp"
#include "runtime/durability/replay_start.hpp"
#include "runtime/durability/replayer.hpp"
#include "runtime/durability/row_difference.hpp"

namespace weir {

namespace {

// Each row that differs is kept, as its match may still come.
constexpr std::uint64_t kMaxDifferingRows = 100'000;

std::uint64_t differing_rows(const RowDifference& difference) {
  return std::max(difference.only_in(RowDifference::Side::Recorded),
                  difference.only_in(RowDifference::Side::Changed));
}

class ComparedRows final : public RowReceiver {
 public:
  ComparedRows(const Executor& executor, plan::StreamId stream, RowDifference::Side side, Nanos since,
               RowDifference& compared)
      : executor_(executor),
        stream_(executor.graph().stream(stream)),
        side_(side),
        since_(since),
        compared_(compared) {
    stream_.subscribe(*this);
  }

  void receive(const std::byte* row) override {
    if ((since_ == kNoTime || executor_.now() > since_) && differing_rows(compared_) < kMaxDifferingRows)
      compared_.add(side_, json_row(stream_.layout(), row), executor_.now());
  }

 private:
  const Executor& executor_;
  StreamOperator& stream_;
  RowDifference::Side side_;
  Nanos since_;
  RowDifference& compared_;
};

// The two replays take turns, so that few rows wait for their matches.
void run_in_step(Replayer& a, Replayer& b, ReplayProgress& progress) {
  a.stop_at(progress.end());
  b.stop_at(progress.end());
  struct Runner {
    Replayer* replayer;
    std::pair<journal::Position, std::size_t> frame_and_events = {};
    bool has_ended = false;
  };
  std::array<Runner, 2> runners{{{&a}, {&b}}};
  while (!std::ranges::all_of(runners, &Runner::has_ended)) {
    Runner& behind = *std::ranges::min_element(
        runners, {}, [](const Runner& each) { return std::pair(each.has_ended, each.frame_and_events); });
    const std::size_t events = behind.replayer->step();
    behind.has_ended = events == 0;
    auto& [frame, events_in_frame] = behind.frame_and_events;
    if (std::exchange(frame, behind.replayer->position()) != behind.replayer->position()) events_in_frame = 0;
    progress.report(frame);
    events_in_frame += events;
  }
}

}  // namespace

OutputChanges compare_recent_output(const JournalHandle& journal_handle, const CompiledProject& next,
                                    const std::set<std::string>& streams, Nanos now,
                                    const ReplayWatch& watch) {
  std::vector<plan::NodeId> wanted;
  std::map<std::string, RowDifference> compared;
  for (const std::string& path : streams) {
    wanted.push_back(next.plan->streams[next.plan->stream_at(path, {})].node);
    compared[path] = {};
  }
  const Nanos day_ago = shifted(now, -kDay);
  const ReplayStart start = find_replay_start(journal_handle, *next.plan, wanted, day_ago);

  const Nanos since =
      std::max({day_ago, start.clock, start.is_exact_at(now) ? start.exact_after() : kNoTime});

  std::deque<ComparedRows> receivers;
  const auto follow = [&](RowDifference::Side side) {
    return [&, side](const Executor& executor) {
      for (auto& [path, stream] : compared) {
        if (const auto id = executor.plan().find_stream(path))
          receivers.emplace_back(executor, *id, side, since, stream);
      }
    };
  };
  Replayer recorded(journal_handle, start.checkpoint, {.on_code = follow(RowDifference::Side::Recorded)});
  Replayer changed(journal_handle, start.checkpoint,
                   {.replacement = next, .on_code = follow(RowDifference::Side::Changed)});
  ReplayProgress progress(journal_handle.folder, start.checkpoint.segment, watch);
  run_in_step(recorded, changed, progress);

  OutputChanges changes{since};
  for (const auto& [path, stream] : compared)
    changes.by_stream[path] = {differing_rows(stream),
                               differing_rows(stream) == 0 ? kNoTime : stream.first_time(),
                               differing_rows(stream) >= kMaxDifferingRows};
  return changes;
}

}  // namespace weir
