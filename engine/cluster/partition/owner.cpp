#include "cluster/partition/owner.hpp"

#include <fmt/core.h>

#include "base/exceptions.hpp"
#include "base/text.hpp"
#include "base/time/clocks.hpp"
#include "cluster/partition/clock_ticker.hpp"
#include "cluster/partition/code_change.hpp"
#include "cluster/partition/commit_log.hpp"
#include "cluster/partition/input_log.hpp"
#include "cluster/partition/output_forwarder.hpp"
#include "runtime/thread.hpp"

namespace weir::cluster {
namespace {

std::vector<std::shared_ptr<Health>> sink_links_of(const PartitionedProject& project, std::size_t partition) {
  std::vector<std::shared_ptr<Health>> links;
  for (const PartitionedProject::Sink& sink : project.sinks)
    links.push_back(project.new_link(sink.connectors[partition]->name(), ConnectorStatus::Kind::Sink,
                                     project.plan().streams[sink.stream].path));
  return links;
}

}  // namespace

/// An owner's state from its claim until it releases or loses the partition. Only the owner's thread uses it.
class Owner::Epoch {
 public:
  explicit Epoch(Owner& owner)
      : owner_(owner),
        project_(owner.project_),
        jet_stream_(owner.connection_),
        log_(project_, owner.partition_, jet_stream_, owner.retrier_),
        recovered_(log_.recover()),
        migration_(migration_from(recovered_)),
        partition_(project_, owner.partition_, std::exchange(recovered_.state, {}), recovered_.outputs,
                   owner.log_, migration_),
        input_(project_, owner.partition_, partition_.saved_position(), jet_stream_, owner.retrier_),
        forwarder_(project_, owner.partition_, log_.run(), owner.connection_, owner.retrier_,
                   owner.sink_links_, owner.stop_.get_token()),
        ticker_(project_.compiled.settings) {}

  void run() {
    owner_.log_.info(fmt::format("{} is claimed", owner_.name_));
    publish_report();
    if (recovered_.undelivered) forwarder_.deliver(*recovered_.undelivered);
    // The log must name the code before any output of that code follows.
    if (migration_ || recovered_.code.empty()) checkpoint();
    while (!owner_.is_released()) {
      if (partition_.is_late_rule_due()) {
        partition_.adopt_late_rule();
        checkpoint();
      }
      const bool had_messages = run_round();
      start_sources();
      forwarder_.poll();
      if (is_checkpoint_due()) checkpoint();
      if (!had_messages || steady_time() >= next_report_) publish_report();
    }
    sources_.clear();
    if (unsaved_bytes_ != 0) checkpoint();
  }

 private:
  static constexpr Nanos kMaxWait = 100 * kMillisecond;

  Partition::Migration migration_from(const CommitLog::RecoveredState& found) {
    if (!CodeChange::is_due(project_, found)) return {};
    return
        [change = CodeChange(project_, owner_.partition_, found, jet_stream_, owner_.retrier_, owner_.log_),
         stop = owner_.stop_.get_token()](const SavedState& saved, std::uint64_t position,
                                          Executor& executor) {
          change.migrate(saved, position, executor, stop);
        };
  }

  // Runs the next input messages and commits their output, or publishes a clock tick that is due. A record is
  // delivered before the next is committed, so a crash leaves at most the last one undelivered.
  bool run_round() {
    const Nanos wall = wall_time();
    const Nanos due = input_.has_reached_end() ? ticker_.next_due(partition_, wall) : kEndOfTime;
    std::optional<nats::Stored> message = input_.next(due <= wall ? 0 : std::min(due - wall, kMaxWait));
    if (!message) {
      if (due <= wall) input_.tick(ticker_.tick(partition_, wall));
      return false;
    }
    for (; message;
         message = input_.has_fetched() && partition_.outputs().size() < 2 && !partition_.is_late_rule_due()
                       ? input_.next(0)
                       : std::nullopt) {
      partition_.run(*message);
      unsaved_bytes_ += message->bytes.size();
    }
    for (std::deque<OutputRows>& outputs = partition_.outputs(); !outputs.empty(); outputs.pop_front()) {
      log_.commit(outputs.front());
      forwarder_.deliver(outputs.front());
    }
    check_memory(project_.compiled.settings, partition_.executor(), partition_.series_bytes());
    return true;
  }

  // The sources start only once the first partition has caught up, as their offsets are in its input.
  void start_sources() {
    if (owner_.partition_ != 0 || !sources_.empty() || !input_.has_reached_end()) return;
    for (const PartitionedProject::Source& source : project_.sources) {
      sources_.emplace_back(project_, source,
                            partition_.position_of(SourceRelay::series_of_position(project_, source)),
                            owner_.connection_);
    }
  }

  bool is_checkpoint_due() const {
    const ClusterSettings& settings = project_.cluster;
    const Nanos passed = steady_time() - checkpointed_at_;
    if (input_.position() == partition_.saved_position()) return false;
    return unsaved_bytes_ >= settings.checkpoint_size ||
           passed / (unsaved_bytes_ == 0 ? kIntervalsIfIdle : 1) >= settings.checkpoint_interval;
  }

  void checkpoint() {
    log_.checkpoint(partition_.save(input_.position()), std::max(partition_.rows_made(), recovered_.outputs),
                    partition_.rows_made());
    unsaved_bytes_ = 0;
    checkpointed_at_ = steady_time();
  }

  void publish_report() {
    const Executor& executor = partition_.executor();
    const plan::Plan& plan = executor.plan();
    const BadRowCounts bad_rows = partition_.bad_rows();
    PartitionReport report{.project = owner_.report_.project,
                           .partition = owner_.partition_,
                           .epoch = log_.epoch(),
                           .lag = input_.lag(),
                           .clock = executor.now(),
                           .rejected = bad_rows.rejected,
                           .failed = bad_rows.failed,
                           .late = bad_rows.late,
                           .state_bytes = executor.state_bytes(),
                           .recent_faults = executor.recent_faults()};
    for (plan::StreamId id = 0; id < plan.streams.size(); ++id)
      report.rows.push_back(executor.graph().stream(id).rows());
    for (plan::TableId id = 0; id < plan.tables.size(); ++id)
      report.rows[plan.tables[id].stream] = executor.table(id).size();
    for (const SourceRelay& source : sources_) {
      if (report.fault.empty()) report.fault = source.current_error();
    }
    next_report_ = steady_time() + kMaxWait;
    const std::scoped_lock lock(owner_.mutex_);
    owner_.report_ = std::move(report);
    owner_.behind_since_ = input_.behind_since();
  }

  Owner& owner_;
  const PartitionedProject& project_;
  nats::JetStream jet_stream_;
  CommitLog log_;
  CommitLog::RecoveredState recovered_;
  /// Set if the checkpoint is of other code.
  Partition::Migration migration_;
  Partition partition_;
  InputLog input_;
  OutputForwarder forwarder_;
  ClockTicker ticker_;
  std::deque<SourceRelay> sources_;
  std::size_t unsaved_bytes_ = 0;
  Nanos checkpointed_at_ = steady_time();
  Nanos next_report_ = 0;
};

Owner::Owner(const PartitionedProject& project, std::size_t index, std::size_t partition,
             nats::Connection& connection, Log& log)
    : project_(project),
      partition_(partition),
      name_(fmt::format("partition {} of project '{}'", partition, project.name())),
      connection_(connection),
      log_(log),
      retrier_(project.new_link(name_), stop_.get_token()),
      sink_links_(sink_links_of(project, partition)),
      report_{index, partition},
      thread_(start_thread([this] { run(); })) {}

void Owner::run() {
  name_this_thread(fmt::format("{} {}", project_.name(), partition_));
  try {
    Epoch(*this).run();
    log_.info(fmt::format("{} is handed over", name_));
  } catch (const Fenced& why) {
    log_.warning(fmt::format("{} is lost: {}", name_, why.what()));
  } catch (const Unavailable& error) {
    log_.warning(fmt::format("{} is given up with no checkpoint: {}", name_, error.what()));
  } catch (...) {
    const std::string failure = message_of(std::current_exception());
    log_.error(fmt::format("{} has stopped: {}", name_, failure));
    retrier_.health().report_failure(failure);
    const std::scoped_lock lock(mutex_);
    report_.has_failed = true;
    report_.fault = failure;
  }
  retrier_.health().report_end();
  for (const std::shared_ptr<Health>& link : sink_links_) link->report_end();
  has_ended_ = true;
}

PartitionReport Owner::report() const {
  const std::scoped_lock lock(mutex_);
  PartitionReport report = report_;
  if (report.fault.empty()) report.fault = retrier_.health().status().reason;
  for (const std::shared_ptr<Health>& link : sink_links_) {
    if (const ConnectorStatus sink = link->status(); report.fault.empty() && !sink.reason.empty())
      report.fault = fmt::format("{}: {}", sink.peer, sink.reason);
  }
  const Nanos wall = wall_time();
  report.lag_nanos = wall - std::min(wall, behind_since_);
  return report;
}

}  // namespace weir::cluster
