#pragma once

#include <functional>
#include <memory>

#include "project/operator_graph.hpp"
#include "project/reorder_buffer.hpp"
#include "weir/options.hpp"

namespace weir {

struct ExecutorOptions {
  Nanos max_delay = 0;
  /// By default a live row is accepted and a recorded one rejected.
  std::optional<LatePolicy> late = {};
  ClockKind clock = ClockKind::Event;
  ir::BackendKind kernels = ir::BackendKind::Native;
  StoreDrivers stores = {};
  std::size_t max_partial_matches = kDefaultMaxPartialMatches;
  /// If set, it must outlive the machine.
  Tracer* tracer = nullptr;
};

/// What a row has with it as it enters a project.
struct RowMetadata {
  /// From a push, as against a file or a project that reads files.
  bool is_live = false;
  /// A time that the row has already, which goes before its TIME column.
  Nanos time = kNoTime;
  Nanos claimed_time = kNoTime;
  /// Of rows that wait with the same time, the lowest goes first.
  std::uint32_t priority = 0;
  /// Where it came from, for a rejection.
  std::string_view source = {};
  /// Names the row to the callback of `Machine::make_way_for`, if it has to wait. A tag is not saved.
  std::uint64_t tag = 0;
};

/// A project as a state machine: it changes only through the inputs below, each of which runs to completion.
/// It reads no clock and no file, and belongs to one thread at a time. Subscribers must not call its inputs.
class Executor {
 public:
  /// One input stream.
  struct Port {
    plan::InputId id;
    Outlet& rows;
    RowLayout layout;
    /// None under the arrival clock.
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
  /// The least time to which the clock must be advanced for something to happen.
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

  /// What its statements and tables hold, but for native modules.
  std::size_t state_bytes() const { return context_.pool.bytes(); }
  /// The statement that holds the most, in words. It reads all the state.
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
  std::string lateness_of(Nanos time) const;

  /// The row must fit the port's constraints.
  void push(const Port& port, const std::byte* row, const RowMetadata& metadata) {
    const bool is_carried = metadata.time != kNoTime;
    if (!is_carried && !port.time) return run(port, row, context_.now);
    const Nanos time = is_carried ? metadata.time : port.time->load<Nanos>(row);
    const Nanos claimed_time = is_carried ? metadata.claimed_time : time;
    if (!runs_at_once(time)) [[unlikely]]
      return push_slowly(port, row, metadata, time, claimed_time);
    run_at(time, port, row, claimed_time);
  }

  // The usual case of `push`, in two halves: the row is not late, need not wait, and passes no timer.
  bool runs_at_once(Nanos time) const {
    return time >= context_.now && time <= scheduler_.next_due() && options_.max_delay == 0;
  }
  void run_at(Nanos time, const Port& port, const std::byte* row, Nanos claimed_time) {
    context_.now = time;
    run(port, row, claimed_time);
  }

  /// Runs the timers and waiting rows that pushing a live row of that time would run first, so that a caller
  /// can tell their row errors from the row's own. `on_error` gets the tag of each waiting row that has one.
  void make_way_for(Nanos time, const std::function<void(std::uint64_t)>& on_error);

  /// Rejects the row, and gives false, if it breaks a constraint.
  bool screen(const Port& port, const std::byte* row, std::string_view source);
  void reject(const Port& port, const std::byte* row, const Rejection& why, const RowOrigin& origin);
  /// For a row that has no text, which is then shown as JSON.
  void reject(const Port& port, const std::byte* row, const Rejection& why, std::string_view source);

  /// Also in the middle of an input.
  Slot find_in_table(plan::TableId table, const std::byte* key_row) {
    const Arena::Mark mark = context_.arena.mark();
    const Slot slot = tables_[table].find_like(key_row);
    context_.arena.rewind(mark);
    return slot;
  }
  /// An input that commits to a table, or polls its store. `change` is given the table.
  template <class Change>
  void change_table(plan::TableId table, const Change& change) {
    context_.claimed_time = context_.now;
    change(tables_[table]);
    settle();
  }
  void poll_stores();
  /// One input that fills any of the tables.
  void load_tables(const std::function<void(std::deque<StoredTable>&)>& load);
  /// Notes that a recorded input has come this far, as a row of that time would.
  void observe(Nanos time);
  /// Moves the clock itself, unless it is past that time.
  void advance_to(Nanos time);
  /// Those that wait under max_delay.
  void run_waiting_rows();
  /// The end of input, which closes every window, and then gives each table's subscribers its rows.
  void finish();
  /// For an input that breaks off: gives the tables' rows, but leaves windows open and rows waiting.
  void suspend();

  /// For a machine that has no other input: gives a stream's subscribers a row that another machine has made.
  void show(plan::StreamId stream, const std::byte* row, Nanos time, Nanos claimed_time);

  /// For a subscriber that cannot take the row that it is being given.
  void fail_subscriber(plan::StreamId stream, std::string_view message, const std::byte* row);

  /// Of the rows that wait there.
  StateOwner owner_of(const Port& port) const;
  /// Streams the saved state to `output`, chunk by chunk.
  void save(const StateEncoder::Output& output) const;
  std::string save() const;
  /// Throws unless the machine has had no input, and the state was saved by the same statements.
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
    settle();
  }

  void settle() {
    if (!scheduler_.is_idle()) scheduler_.run();
    if (context_.arena.used() != 0) context_.arena.reset();
    scheduler_.queued().clear();
  }

  void push_slowly(const Port& port, const std::byte* row, const RowMetadata& metadata, Nanos time,
                   Nanos claimed_time);
  void take_late(const Port& port, const std::byte* row, const RowMetadata& metadata, Nanos claimed_time);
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
