#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "tools/replay/recording.hpp"
#include "tools/replay/row_difference.hpp"
#include "runtime/durability/output_backfill.hpp"
#include "server/subscribers/row_encoder.hpp"

namespace weir::cli {
namespace {

using Side = RowDifference::Side;

/// One run of a project's journal, whose streams go to those who read them.
class Pass {
 public:
  using Reader = std::function<void(const Batch&)>;

  void add(FeedTarget target, Reader reader) {
    streams_.push_back({std::move(target), channel_within_thread()});
    readers_.push_back(std::move(reader));
  }

  void start(const Archive& archive, std::optional<CompiledProject> instead, bool finishes) {
    finishes_ = finishes;
    rerun_.emplace(archive, streams_, std::move(instead));
  }

  /// Gives false at the end.
  bool run_some() {
    if (!rerun_) return false;
    const bool has_more = rerun_->run_some();
    leaves_windows_open = !finishes_ && rerun_->has_work_left();
    if (!has_more) rerun_->end(finishes_);
    for (std::size_t i = 0; i < streams_.size(); ++i) read_batches(*streams_[i].channel, readers_[i]);
    if (!has_more) rerun_.reset();
    return has_more;
  }

  bool leaves_windows_open = false;

 private:
  bool finishes_ = false;
  std::vector<Rerun::Stream> streams_;
  std::vector<Reader> readers_;
  std::optional<Rerun> rerun_;
};

Endpoints outputs_of(const Recording& recording, const Arguments& arguments, FileSystem& files, Log& log) {
  Job job = recording.job();
  replace_sinks(job.config, arguments.outputs, recording.daemon_files());
  const auto prints = [](const ConnectorConfig& sink) {
    return sink.settings.find("file")->text == kStandardStream;
  };
  if (!arguments.diff.empty() && std::ranges::any_of(job.config.sinks, prints))
    fail_at({}, "--diff prints to standard output, so --out cannot");
  complete_connectors(job, arguments);
  return make_endpoints(job.config, job.topology, files, log);
}

void compare(const plan::Plan& plan, const std::string& stream, Side side, RowDifference& difference,
             Pass& pass) {
  FeedTarget target = whole_stream(plan, plan.stream_at(stream, {}));
  target.follows_columns = true;
  const auto json = std::make_shared<server::RowEncoder>(server::Encoding::JsonLines, target.layout);
  pass.add(target, [&difference, side, json](const Batch& batch) {
    if (const Notice* notice = batch.notice()) return json->change_columns(*notice);
    for (const Batch::Entry& entry : batch.entries())
      difference.add(side, json->encoded({&entry, 1}, kNoTime));
  });
}

void note_any_trimming(const Archive& archive) {
  if (archive.folder.segments().front() != 1)
    archive.log.warning(fmt::format(
        "the first inputs of project '{}' are gone, so its replay starts at a checkpoint", archive.project));
}

}  // namespace

ExitStatus replay(const Arguments& arguments, FileSystem& files, Log& log) {
  const Recording recording(arguments, files, log);
  const Job& job = recording.job();
  if (arguments.outputs.empty() && arguments.diff.empty())
    fail_at({}, "a replay writes only what it is asked for",
            "give --out PROJECT/STREAM=FILE, or --diff PROJECT/STREAM");
  const Endpoints endpoints = outputs_of(recording, arguments, files, log);
  std::map<ProjectId, Pass> passes;
  std::uint64_t written = 0;
  for (const Endpoints::Out& out : endpoints.sinks) {
    passes[out.project].add(whole_stream(job.topology.plan(out.project), out.stream),
                            [&](const Batch& batch) {
                              out.sink->write(batch);
                              written += batch.entries().size();
                            });
  }
  RowDifference difference;
  Pass as_recorded;
  std::optional<ProjectId> compared;
  if (!arguments.diff.empty()) {
    const plan::StreamUri uri = stream_named(arguments.diff, {});
    compared = job.config.project_named(uri.project, {});
    compare(*recording.recorded(*compared).plan, uri.path, Side::Recorded, difference, as_recorded);
    compare(job.topology.plan(*compared), uri.path, Side::Changed, difference, passes[*compared]);
    if (!recording.changed(*compared))
      log.warning(fmt::format("no --module, --param or --set changes project '{}'", uri.project));
    as_recorded.start(recording.archive(*compared), std::nullopt, arguments.finish);
  }
  for (auto& [project, pass] : passes) {
    note_any_trimming(recording.archive(project));
    pass.start(recording.archive(project), recording.changed(project), arguments.finish);
  }

  for (const Endpoints::Out& out : endpoints.sinks) out.sink->open();
  for (auto& [project, pass] : passes) {
    for (bool has_more = true; has_more;) {
      has_more = pass.run_some();
      if (project == compared && as_recorded.run_some()) has_more = true;
    }
  }
  for (const Endpoints::Out& out : endpoints.sinks) out.sink->close();
  if (!endpoints.sinks.empty()) log.info("wrote " + counted(written, "row"));
  if (!compared) return ExitStatus::Done;
  if (as_recorded.leaves_windows_open || passes[*compared].leaves_windows_open)
    log.warning("windows that are open at the end of the journal are not compared; --finish closes them");
  print(files, difference.text());
  const std::uint64_t lost = difference.only_in(Side::Recorded);
  const std::uint64_t gained = difference.only_in(Side::Changed);
  log.info(lost + gained == 0 ? fmt::format("{} is the same", arguments.diff)
                              : fmt::format("{} loses {} and gains {}", arguments.diff, counted(lost, "row"),
                                            with_thousands(gained)));
  return lost + gained == 0 ? ExitStatus::Done : ExitStatus::Differs;
}

}  // namespace weir::cli
