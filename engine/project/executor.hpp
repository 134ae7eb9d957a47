// Runs one plan: owns its operators, tables and clock, handles late rows, and saves and restores its state.
#pragma once

#include <functional>
#include <memory>

#include "project/operator_graph.hpp"
#include "project/reorder_buffer.hpp"
#include "weir/options.hpp"

namespace weir {

struct ExecutorOptions {
  Nanos max_delay = 0;
  /// What to do with a late row. By default a live row is accepted and a recorded one rejected.
  std::optional<LatePolicy> late = {};
  ClockKind clock = ClockKind::Event;
  ir::BackendKind kernels = ir::BackendKind::Native;
  StoreDrivers stores = {};
  std::size_t max_partial_matches = kDefaultMaxPartialMatches;
  /// If set, the tracer must outlive the executor.
  Tracer* tracer = nullptr;
};

/// What accompanies a row as it enters a project.
struct RowMetadata {
  /// Whether the row was pushed. If not, it is recorded: it comes from a file, or from a project that reads
  /// files.
  bool is_live = false;
  /// A time already assigned to the row. If set, it and `claimed_time` override the row's TIME column.
  Nanos time = kNoTime;
  Nanos claimed_time = kNoTime;
  /// Among rows with the same time that wait under max_delay, the lowest priority runs first.
  std::uint32_t priority = 0;
  /// The name of the row's source, which is reported if the row is rejected.
  std::string_view source = {};
  /// Identifies the row to the callback of `Executor::run_due_before`, if the row has to wait. Tags are not
  /// saved.
  std::uint64_t tag = 0;
};

/// A project as a state machine: it changes only through the input steps that its methods start, each of
/// which runs to completion. It reads no clock and no file, and belongs to one thread at a time. Subscribers
/// must not start an input step.
class Executor {
 public:
  /// One input stream.
  struct Port {
    plan::InputId id;
    Outlet& rows;
    RowLayout layout;
    /// The place of the TIME column. It is empty if the input has none, or under the arrival clock.
    std::optional<Place> time;
  };

  Executor(std::shared_ptr<const plan::Plan> plan, ExecutorOptions options, Log& log);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  const plan::Plan& plan() const { return *plan_; }
  const std::shared_ptr<const plan::Plan>& shared_plan() const { return plan_; }
  const ExecutorOptions& options() const { return options_; }
  const OperatorGraph& graph() const { return graph_; }
  const StoredTable& table(plan::TableId table) const { return tables_[table]; }
  const Port& port(plan::InputId input) const { return ports_[input]; }

  Nanos now() const { return context_.now; }
  Nanos claimed_time() const { return context_.claimed_time; }
  /// The earliest time to which the clock must be advanced for a timer to fire or a waiting row to run.
  Nanos next_event() const {
    return std::min(shifted(scheduler_.next_due(), 1), waiting_.empty() ? kEndOfTime : waiting_.first().time);
  }
  bool has_waiting_rows() const { return !waiting_.empty(); }
  const FaultCounts& faults() const { return faults_.counts(); }
  std::vector<RecentFault> recent_faults() const { return faults_.recent(); }
  std::map<plan::NodeId, std::uint64_t> failures_by_node() const {
    return {faults_.failures().begin(), faults_.failures().end()};
  }
  std::uint64_t late_rows_accepted() const { return late_rows_accepted_; }

  /// The memory that the statements and tables hold, not counting native modules.
  std::size_t state_bytes() const { return context_.pool.bytes(); }
  /// Names the statement that holds the most state, for a message. It is slow, as it encodes all the state.
  std::string largest_state() const;

  template <class Visit>
  void for_each_store_link(const Visit& visit) const {
    for (const StoredTable& table : tables_) {
      if (table.link() != nullptr) visit(*table.link());
    }
  }

  bool rejects_as_late(Nanos time, bool is_live) const {
    return time < context_.now && time != kNoTime && !accepts_late(is_live);
  }
  std::string late_row_message(Nanos time) const;

  /// The row must fit the port's constraints.
  void push(const Port& port, const std::byte* row, const RowMetadata& metadata) {
    const bool is_carried = metadata.time != kNoTime;
    if (!is_carried && !port.time) return run(port, row, context_.now);
    const Nanos time = is_carried ? metadata.time : port.time->load<Nanos>(row);
    const Nanos claimed_time = is_carried ? metadata.claimed_time : time;
    if (!can_run_immediately(time)) [[unlikely]]
      return push_slow_path(port, row, metadata, time, claimed_time);
    run_at(time, port, row, claimed_time);
  }

  // The fast path of `push`, as a test and an action: the row is not late, need not wait, and passes no
  // timer.
  bool can_run_immediately(Nanos time) const {
    return time >= context_.now && time <= scheduler_.next_due() && options_.max_delay == 0;
  }
  void run_at(Nanos time, const Port& port, const std::byte* row, Nanos claimed_time) {
    context_.now = time;
    run(port, row, claimed_time);
  }

  /// Runs the timers and waiting rows that would run before a live row of this time, so that a caller can
  /// tell their row errors from the row's own. `on_error` receives the tag of each waiting row that causes an
  /// error.
  void run_due_before(Nanos time, const std::function<void(std::uint64_t)>& on_error);

  /// Rejects the row, and returns false, if it breaks a constraint.
  bool check_constraints(const Port& port, const std::byte* row, std::string_view source);
  void reject(const Port& port, const std::byte* row, const Rejection& why, const RowOrigin& origin);
  /// Rejects a row that has no source text. The row is reported as JSON.
  void reject(const Port& port, const std::byte* row, const Rejection& why, std::string_view source);

  /// Looks up a row by its key. It may also be called in the middle of an input step.
  Slot find_in_table(plan::TableId table, const std::byte* key_row) {
    const Arena::RewindPoint point = context_.arena.rewind_point();
    const Slot slot = tables_[table].find_by_key_of(key_row);
    context_.arena.rewind(point);
    return slot;
  }
  /// Runs `change` on the table as one input step, to commit to the table or to poll its store.
  template <class Change>
  void change_table(plan::TableId table, const Change& change) {
    context_.claimed_time = context_.now;
    change(tables_[table]);
    run_until_idle();
  }
  void poll_stores();
  /// Runs `load`, which may fill any of the tables, as one input step.
  void load_tables(const std::function<void(std::deque<StoredTable>&)>& load);
  /// Takes `time` as the watermark of recorded input: the clock moves to `time` - max_delay, as for a row.
  void observe_time(Nanos time);
  /// Moves the clock to `time`, without subtracting max_delay, unless it is already later.
  void advance_to(Nanos time);
  /// Runs all the rows that wait under max_delay.
  void run_waiting_rows();
  /// Ends the input: closes every window, and then emits each table's rows to its subscribers.
  void finish();
  /// Ends input that is cut short: emits the tables' rows, but leaves windows open and rows waiting.
  void suspend();

  /// Emits a row that another executor produced to the stream's subscribers. This executor must have no other
  /// input.
  void forward_row(plan::StreamId stream, const std::byte* row, Nanos time, Nanos claimed_time);

  /// Reports a row error for a subscriber that cannot accept the row that it is receiving.
  void fail_subscriber(plan::StreamId stream, std::string_view message, const std::byte* row);

  /// The owner, in saved state, of the port's rows that wait under max_delay.
  StateOwner owner_of(const Port& port) const;
  /// Streams the saved state to `output`, chunk by chunk.
  void save(const StateEncoder::Output& output) const;
  std::string save() const;
  /// Throws unless the executor has run no input step, and the state was saved by the same statements.
  void check_restorable(const SavedState& state) const;
  void restore(const SavedState& state);

 private:
  friend class FusedInput;

  bool accepts_late(bool is_live) const {
    return options_.late ? options_.late == LatePolicy::Accept : is_live;
  }

  void run(const Port& port, const std::byte* row, Nanos claimed_time) {
    context_.claimed_time = claimed_time;
    port.rows.publish(row);
    run_until_idle();
  }

  /// Completes an input step: runs the operators that have queued work, and frees the step's scratch memory.
  void run_until_idle() {
    if (!scheduler_.is_idle()) scheduler_.run();
    if (context_.arena.used() != 0) context_.arena.reset();
    scheduler_.queued().clear();
  }

  void push_slow_path(const Port& port, const std::byte* row, const RowMetadata& metadata, Nanos time,
                      Nanos claimed_time);
  void handle_late_row(const Port& port, const std::byte* row, const RowMetadata& metadata,
                       Nanos claimed_time);
  void run_first_waiting();
  void move_clock(Nanos time);
  void run_timers_before(Nanos time);
  void skip_excess_ticks(Nanos time);
  void jump_over_timers(Nanos start, Nanos time);
  void report_jump(plan::NodeId node, Nanos from, Nanos to, const std::string& outcome);
  void run_timers();
  std::deque<StoredTable> open_tables();
  void publish_tables();

  std::shared_ptr<const plan::Plan> plan_;
  ExecutorOptions options_;
  KernelContext context_;
  Scheduler scheduler_;
  Faults faults_;
  std::unique_ptr<ir::Backend> backend_;
  std::deque<StoredTable> tables_;
  OperatorGraph graph_;
  std::vector<Port> ports_;
  std::vector<plan::NodeId> ticks_;
  ReorderBuffer waiting_;
  std::uint64_t late_rows_accepted_ = 0;
};

}  // namespace weir
