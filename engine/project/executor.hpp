// Runs one plan: owns its operators, tables and clock, handles late rows, and saves and restores its state.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>

#include "project/burst_detector.hpp"
#include "project/history_ends.hpp"
#include "project/operator_graph.hpp"
#include "project/reorder_buffer.hpp"
#include "weir/options.hpp"

namespace weir {

class ComputedInput;
class InputPipeline;

struct ExecutorOptions {
  /// Copies the options that decide when, and in which order, rows run. Returns whether any was different.
  bool take_timing_of(const ExecutorOptions& other) {
    const auto timing_of = [](auto& options) {
      return std::tie(options.max_delay, options.late, options.clock, options.replays_release_0_3);
    };
    const bool differs = timing_of(*this) != timing_of(other);
    timing_of(*this) = timing_of(other);
    return differs;
  }

  Nanos max_delay = 0;
  /// What to do with a late row. By default that is OwnWindow for a live row, and Reject for a recorded one.
  std::optional<LatePolicy> late = {};
  ClockKind clock = ClockKind::Event;
  ir::BackendKind kernels = ir::BackendKind::Native;
  StoreDrivers stores = {};
  std::size_t max_partial_matches = kDefaultMaxPartialMatches;
  /// If set, the tracer must outlive the executor.
  Tracer* tracer = nullptr;
  /// Set to replay a journal of release 0.3.0, whose windows placed every row by the clock.
  bool replays_release_0_3 = false;

  /// Whether windows place a late row by its own time.
  bool uses_own_times() const { return late != LatePolicy::Accept && !replays_release_0_3; }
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

  /// Identifies the row to the callback of `Executor::run_due_before`, if the row has to wait. Tags are not
  /// saved.
  std::uint64_t tag = 0;
  /// See Delivery.
  bool is_warm_up = false;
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
    /// The layout of the rows that Admission is given, and of those that it passes on. Only the second has
    /// the computed columns.
    RowLayout layout;
    RowLayout admitted;
    /// The place of the TIME column in `admitted`. It is empty if the input has none, or under the arrival
    /// clock.
    std::optional<Place> time;
    /// It is null unless the input has computed columns.
    std::shared_ptr<ComputedInput> computed;
  };

  Executor(std::shared_ptr<const plan::Plan> plan, ExecutorOptions options, Log& log);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  const plan::Plan& plan() const { return *plan_; }
  const std::shared_ptr<const plan::Plan>& shared_plan() const { return plan_; }
  const ExecutorOptions& options() const { return options_; }
  bool has_native_kernels() const { return lower::Emitter().finish(*backend_).is_native(); }
  const OperatorGraph& graph() const { return graph_; }
  const StoredTable& table(plan::TableId table) const { return tables_[table]; }
  const Port& port(plan::InputId input) const { return ports_[input]; }

  Nanos now() const { return context_.now; }
  /// The earliest time to which the clock must be advanced for a timer to fire or a waiting row to run.
  Nanos next_event() const {
    return std::min(shifted(scheduler_.next_due(), 1), waiting_.empty() ? kEndOfTime : waiting_.first().time);
  }
  bool has_waiting_rows() const { return !waiting_.empty(); }
  const FaultCounts& faults() const { return faults_.counts(); }
  /// How many of the row errors have come from timers, as the clock moved.
  std::uint64_t timer_failures() const { return timer_failures_; }
  std::vector<RecentFault> recent_faults() const { return faults_.recent(); }
  std::map<plan::NodeId, std::uint64_t> failures_by_node() const {
    return {faults_.failures().begin(), faults_.failures().end()};
  }
  std::uint64_t late_rows_accepted() const { return late_rows_accepted_; }
  /// This starts as the options say. A partition changes it to replay its log as that first ran.
  bool uses_own_times() const { return context_.uses_own_times; }
  void set_uses_own_times(bool uses) { context_.uses_own_times = uses; }

  /// The memory that the statements and tables hold, not counting native modules.
  std::size_t state_bytes() const { return context_.pool.bytes(); }
  /// Moves the state into fresh memory, and frees the old. It changes no result, but tables' rows get new
  /// slots. An input step ends with this if most of the memory is unused, unless the slots are pinned.
  void compact();
  /// Tables' rows keep their slots while the result lives.
  std::shared_ptr<const void> pin_slots() const { return slot_pin_; }
  /// Names the statement that holds the most state, for a message. It is slow, as it encodes all the state.
  std::string largest_state() const;

  bool has_store_links() const {
    return std::ranges::any_of(tables_, [](const StoredTable& table) { return table.link() != nullptr; });
  }
  template <class Visit>
  void for_each_store_link(const Visit& visit) const {
    for (const StoredTable& table : tables_) {
      if (table.link() != nullptr) visit(*table.link());
    }
  }

  bool is_late(Nanos time) const { return time < context_.now && time != kNoTime; }
  bool rejects_as_late(Nanos time, bool is_live) const { return is_late(time) && !accepts_late(is_live); }
  std::string late_row_message(Nanos time) const;

  /// The row must have passed Admission's checks.
  void push(const Port& port, const std::byte* row, const RowMetadata& metadata) {
    const bool is_carried = metadata.time != kNoTime;
    if (!is_carried && !port.time) return run_as(metadata.is_warm_up, [&] { run(port, row, context_.now); });
    const Nanos time = is_carried ? metadata.time : port.time->load<Nanos>(row);
    const Nanos claimed_time = is_carried ? metadata.claimed_time : time;
    if (!can_run_immediately(time) || metadata.is_warm_up || is_warming_up_) [[unlikely]]
      return push_slow_path(port, row, metadata, time, claimed_time);
    context_.now = time;
    run(port, row, claimed_time);
  }

  /// Whether a row of this time is not late, need not wait, and passes no timer.
  bool can_run_immediately(Nanos time) const {
    return time >= context_.now && time <= scheduler_.next_due() && options_.max_delay == 0;
  }
  /// Whether input pipelines can run the port's rows.
  bool has_input_pipelines(const Port& port) const {
    return options_.kernels != ir::BackendKind::Plain && options_.max_delay == 0 && !port.computed;
  }
  /// An ExecutorSession sets this while callbacks have left it work. A batch of rows then stops after its
  /// step.
  bool& has_deferred_work() { return context_.has_deferred_work; }

  /// Runs the timers and waiting rows that would run before a live row of this time, so that a caller can
  /// tell their row errors from the row's own. `on_error` receives the tag of each waiting row that causes an
  /// error.
  void run_due_before(Nanos time, const std::function<void(std::uint64_t)>& on_error);

  // A warm-up. The clock enters one with a row or a watermark of history, and leaves it at the time of the
  // next live row. So the windows that such a row closes, which hold only history, are muted too.
  bool is_warming_up() const { return is_warming_up_; }
  bool has_warmed_up() const { return has_warmed_up_; }
  HistoryEnds& history_ends() { return history_ends_; }
  /// Whether live rows need more checks than input pipelines make.
  bool is_near_history() const { return is_warming_up_ || history_ends_.reaches(context_.now); }
  /// The latest time of a live row so far, or of the clock since it has been live.
  Nanos live_until() const;
  /// Called before a source of history starts. Its rows up to `live_until` will be dropped.
  void expect_history();
  /// Like `observe_time`, for a watermark of history.
  void observe_history(Nanos time);
  /// Leaves the warm-up, if any, at the time at which a publisher has left its own.
  void end_warm_up(Nanos time);
  /// Runs an input step that does not move the clock, as history or as live.
  template <class Step>
  void run_as(bool is_warm_up, const Step& step) {
    if (is_warm_up != context_.is_live) [[likely]]
      return step();
    set_live(!is_warm_up);
    step();
    set_live(!is_warming_up_);
  }

  /// Rejects a row that breaks a constraint.
  void reject_for_constraints(const Port& port, const std::byte* row, std::string_view source);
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
    run_as(/*is_warm_up=*/false, [&] {
      change(tables_[table]);
      run_until_idle();
    });
    review_memory_if_due();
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

  /// Reports, as an input step, that a sink of the stream cannot write the row `json`.
  void fail_sink(plan::StreamId stream, std::string_view message, const std::string& json);

  /// The owner, in saved state, of the port's rows that wait under max_delay.
  StateOwner owner_of(const Port& port) const;
  /// Streams the saved state to `output`, chunk by chunk.
  void save(const StateEncoder::Output& output) const;
  std::string save() const;
  /// Throws unless the executor has run no input step, and the state was saved by the same statements.
  /// Returns the state as `restore` takes it, which differs only if release 0.3.0 saved it.
  SavedState restorable(SavedState state) const;
  void restore(const SavedState& state);

 private:
  friend class InputPipeline;

  bool accepts_late(bool is_live) const {
    return options_.late ? options_.late != LatePolicy::Reject : is_live;
  }

  void run(const Port& port, const std::byte* row, Nanos claimed_time) {
    run_row(port, row, claimed_time);
    review_memory_if_due();
  }
  void run_row(const Port& port, const std::byte* row, Nanos claimed_time) {
    context_.claimed_time = claimed_time;
    port.rows.publish_last(row);
    run_until_idle();
  }

  /// Completes an input step: runs the operators that have queued work, and frees the step's scratch memory.
  void run_until_idle() {
    if (!scheduler_.is_idle()) scheduler_.run();
    if (context_.arena.used() != 0) context_.arena.reset();
    scheduler_.queued().clear();
  }

  /// Gives back the memory that a burst has left unused. It may be called only where the state could be
  /// saved.
  void review_memory_if_due() {
    if (context_.pool.is_review_due() || context_.arena.peak() + scheduler_.queued().arena().peak() >
                                             BurstDetector::kSlackBytes / 4) [[unlikely]]
      review_memory();
  }
  void review_memory();
  void observe_memory();

  void push_slow_path(const Port& port, const std::byte* row, const RowMetadata& metadata, Nanos time,
                      Nanos claimed_time);

  void set_live(bool is_live);
  void set_warming_up(bool is_warming_up);
  /// Runs the rows that leave a DELAY now as what they were when they entered it, where the project is not.
  void run_delayed_rows_of_other_origin();
  void move_clock_to_row(Nanos time, bool is_warm_up);
  void save_warm_up(StateEncoder& state, const std::vector<ReorderBuffer::Row>& waiting) const;
  void restore_warm_up(const SavedState& state, std::map<std::int64_t, ReorderBuffer::Row>& waiting);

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
  std::vector<std::shared_ptr<InputPipeline>> input_pipelines_;
  std::vector<plan::NodeId> ticks_;
  std::vector<plan::NodeId> delays_;
  ReorderBuffer waiting_;
  std::uint64_t late_rows_accepted_ = 0;
  BurstDetector state_bursts_;
  BurstDetector scratch_bursts_;
  std::shared_ptr<const void> slot_pin_ = std::make_shared<char>();
  std::uint64_t timer_failures_ = 0;
  /// Whether timers fire as history. Between input steps, the context's `is_live` is the opposite.
  bool is_warming_up_ = false;
  bool has_warmed_up_ = false;
  HistoryEnds history_ends_;
};

}  // namespace weir
