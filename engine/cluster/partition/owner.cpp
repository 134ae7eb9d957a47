#include "cluster/partition/owner.hpp"

#include <fmt/core.h>

#include "base/exceptions.hpp"
#include "base/text.hpp"
#include "cluster/partition/clock_ticker.hpp"
#include "cluster/partition/commit_log.hpp"
#include "cluster/partition/input_log.hpp"
#include "cluster/partition/output_forwarder.hpp"
#include "runtime/thread.hpp"
#include "runtime/wall_clock.hpp"

namespace weir::cluster {

/// An owner's state from its claim until it releases or loses the partition. Only the owner's thread uses it.
class Owner::Epoch {
 public:
  explicit Epoch(Owner& owner)
      : owner_(owner),
        project_(owner.project_),
        jet_stream_(owner.connection_),
        log_(project_, owner.partition_, jet_stream_, owner.retrier_),
        recovered_(log_.recover()),
        partition_(project_, owner.partition_, std::exchange(recovered_.state, {}), recovered_.outputs,
                   owner.log_),
        input_(project_, owner.partition_, partition_.saved_position(), jet_stream_, owner.retrier_),
        forwarder_(project_, owner.partition_, log_.run(), owner.connection_, owner.retrier_, owner.log_),
        ticker_(project_.compiled.settings) {}

  void run() {
    owner_.log_.info(fmt::format("{} is claimed", owner_.name_));
    publish_report();
    if (recovered_.undelivered) forwarder_.deliver(*recovered_.undelivered);
    while (!owner_.is_released()) {
      const bool had_messages = run_round();
      start_sources();
      if (is_checkpoint_due()) checkpoint();
      if (!had_messages || nats::steady_time() >= next_report_) publish_report();
    }
    sources_.clear();
    if (unsaved_bytes_ != 0) checkpoint();
  }

 private:
  static constexpr Nanos kMaxWait = 100 * kMillisecond;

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
         message = input_.has_fetched() && partition_.outputs().size() < 2 ? input_.next(0) : std::nullopt) {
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
                            partition_.serial_of(SourceRelay::series_of_position(project_, source)),
                            owner_.connection_, owner_.log_);
    }
  }

  bool is_checkpoint_due() const {
    const ClusterSettings& settings = project_.cluster;
    const Nanos passed = nats::steady_time() - checkpointed_at_;
    if (input_.position() == partition_.saved_position()) return false;
    return unsaved_bytes_ >= settings.checkpoint_size ||
           passed / (unsaved_bytes_ == 0 ? kIntervalsIfIdle : 1) >= settings.checkpoint_interval;
  }

  void checkpoint() {
    log_.checkpoint(partition_.save(input_.position()), std::max(partition_.rows_made(), recovered_.outputs));
    unsaved_bytes_ = 0;
    checkpointed_at_ = nats::steady_time();
  }

  void publish_report() {
    const Executor& executor = partition_.executor();
    const plan::Plan& plan = executor.plan();
    PartitionReport report{.project = owner_.report_.project,
                           .partition = owner_.partition_,
                           .epoch = log_.epoch(),
                           .lag = input_.lag(),
                           .clock = executor.now(),
                           .rejected = executor.faults().rejected,
                           .failed = executor.faults().failed,
                           .late = executor.late_rows_accepted(),
                           .state_bytes = executor.state_bytes(),
                           .recent_faults = executor.recent_faults()};
    for (plan::StreamId id = 0; id < plan.streams.size(); ++id)
      report.rows.push_back(executor.graph().stream(id).rows());
    for (plan::TableId id = 0; id < plan.tables.size(); ++id)
      report.rows[plan.tables[id].stream] = executor.table(id).size();
    for (const SourceRelay& source : sources_) {
      if (report.fault.empty()) report.fault = source.current_error();
    }
    next_report_ = nats::steady_time() + kMaxWait;
    const std::scoped_lock lock(owner_.mutex_);
    owner_.report_ = std::move(report);
    owner_.behind_since_ = input_.behind_since();
  }

  Owner& owner_;
  const PartitionedProject& project_;
  nats::JetStream jet_stream_;
  CommitLog log_;
  CommitLog::RecoveredState recovered_;
  Partition partition_;
  InputLog input_;
  OutputForwarder forwarder_;
  ClockTicker ticker_;
  std::deque<SourceRelay> sources_;
  std::size_t unsaved_bytes_ = 0;
  Nanos checkpointed_at_ = nats::steady_time();
  Nanos next_report_ = 0;
};

Owner::Owner(const PartitionedProject& project, std::size_t index, std::size_t partition,
             nats::Connection& connection, Log& log)
    : project_(project),
      partition_(partition),
      name_(fmt::format("partition {} of project '{}'", partition, project.name())),
      connection_(connection),
      log_(log),
      retrier_(name_, log, stop_.get_token()),
      report_{index, partition},
      thread_(start_thread([this] { run(); })) {}

void Owner::run() {
  name_this_thread(fmt::format("{} {}", project_.name(), partition_));
  try {
    Epoch(*this).run();
    log_.info(fmt::format("{} is handed over", name_));
  } catch (const Fenced& why) {
    log_.warning(fmt::format("{} is lost: {}", name_, why.what()));
  } catch (const nats::NatsError& error) {
    log_.warning(fmt::format("{} is given up with no checkpoint: {}", name_, error.what()));
  } catch (...) {
    const std::string failure = message_of(std::current_exception());
    log_.error(fmt::format("{} has stopped: {}", name_, failure));
    const std::scoped_lock lock(mutex_);
    report_.has_failed = true;
    report_.fault = failure;
  }
  has_ended_ = true;
}

PartitionReport Owner::report() const {
  const std::scoped_lock lock(mutex_);
  PartitionReport report = report_;
  if (report.fault.empty()) report.fault = retrier_.current_error();
  const Nanos wall = wall_time();
  report.lag_nanos = wall - std::min(wall, behind_since_);
  return report;
}

}  // namespace weir::cluster
