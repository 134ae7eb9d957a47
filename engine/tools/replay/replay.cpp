#include "tools/replay/replay.hpp"

#include <deque>
#include <map>

#include <fmt/core.h>

#include "formats/binary/binary_codec.hpp"
#include "formats/json/json_lines_writer.hpp"
#include "runtime/channel/batch_state.hpp"
#include "runtime/durability/output_backfill.hpp"
#include "runtime/endpoints/health_context.hpp"

namespace weir::tools {
namespace {

using Side = RowDifference::Side;

/// One replay of a project's journal, which passes the batches of chosen streams to callbacks.
class ReplayPass {
 public:
  using Reader = std::function<void(Batch&)>;

  void add(ChannelTarget target, Reader reader) {
    streams_.push_back({std::move(target), channel_within_thread()});
    readers_.push_back(std::move(reader));
  }

  void start(const JournalHandle& journal_handle, std::optional<CompiledProject> instead, bool finishes) {
    finishes_ = finishes;
    backfill_.emplace(journal_handle, streams_, std::move(instead));
  }

  /// Replays the next part of the journal. Returns false at the end.
  bool run_some() {
    if (!backfill_) return false;
    const bool has_more = backfill_->run_some();
    leaves_windows_open = !finishes_ && backfill_->has_work_left();
    if (!has_more) backfill_->end(finishes_);
    for (std::size_t i = 0; i < streams_.size(); ++i) read_batches(*streams_[i].channel, readers_[i]);
    if (!has_more) backfill_.reset();
    return has_more;
  }

  bool leaves_windows_open = false;

 private:
  bool finishes_ = false;
  std::vector<OutputBackfill::Stream> streams_;
  std::vector<Reader> readers_;
  std::optional<OutputBackfill> backfill_;
};

void compare(const plan::Plan& plan, const std::string& stream, Side side, RowDifference& difference,
             ReplayPass& pass) {
  ChannelTarget target = whole_stream(plan, plan.stream_at(stream, {}));
  target.follows_columns = true;
  pass.add(target, [&difference, side,
                    json = std::make_shared<JsonLinesWriter>(target.layout)](const Batch& batch) mutable {
    if (const ControlMessage* control_message = batch.control_message()) {
      json = std::make_shared<JsonLinesWriter>(RowLayout(BinaryReader(control_message->text).schema()));
      return;
    }
    for (const Batch::Entry& entry : batch.entries()) {
      std::string line;
      json->append_row(line, entry.row);
      difference.add(side, std::move(line), entry.time);
    }
  });
}

void warn_if_trimmed(const JournalHandle& journal_handle) {
  if (journal_handle.folder.segments().front() != 1)
    journal_handle.log.warning(
        fmt::format("the first inputs of project '{}' are gone, so its replay starts at a checkpoint",
                    journal_handle.project));
}

}  // namespace

ReplayResult replay_journals(const Recording& recording, const std::vector<Endpoints::Out>& sinks,
                             const ReplayOptions& options, Log& log) {
  ReplayResult result;
  std::map<ProjectId, ReplayPass> passes;
  std::deque<HealthContext> contexts;
  for (const Endpoints::Out& out : sinks) {
    const plan::Plan& plan = recording.topology().plan(out.project);
    const ChannelTarget target = whole_stream(plan, plan.stream_at(out.stream, {}));
    passes[out.project].add(target, [&, rows = BatchState::handle(target.layout),
                                     written = std::uint64_t{0}](Batch& batch) mutable {
      out.sink->write(point(rows, batch), written + 1);
      written += batch.rows();
      result.rows_written += batch.rows();
    });
  }
  ReplayPass as_recorded;
  std::optional<ProjectId> compared;
  if (!options.compared_stream.empty()) {
    const plan::StreamUri uri = stream_named(options.compared_stream, {});
    compared = recording.config().project_named(uri.project, {});
    compare(*recording.recorded(*compared).plan, uri.path, Side::Recorded, result.difference, as_recorded);
    compare(recording.topology().plan(*compared), uri.path, Side::Changed, result.difference,
            passes[*compared]);
    if (!recording.changed(*compared))
      log.warning(fmt::format("no --module, --param or --set changes project '{}'", uri.project));
    as_recorded.start(recording.journal_handle(*compared), std::nullopt, options.finishes);
  }
  for (auto& [project, pass] : passes) {
    warn_if_trimmed(recording.journal_handle(project));
    pass.start(recording.journal_handle(project), recording.changed(project), options.finishes);
  }

  for (const Endpoints::Out& out : sinks) out.sink->open(contexts.emplace_back(*out.sink, log), {});
  for (auto& [project, pass] : passes) {
    for (bool has_more = true; has_more;) {
      has_more = pass.run_some();
      if (project == compared && as_recorded.run_some()) has_more = true;
    }
  }
  for (const Endpoints::Out& out : sinks) {
    out.sink->commit();
    out.sink->close();
  }
  result.leaves_windows_open =
      compared && (as_recorded.leaves_windows_open || passes[*compared].leaves_windows_open);
  return result;
}

}  // namespace weir::tools
