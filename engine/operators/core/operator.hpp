// The base class of all operators, and the factories of those that have no header of their own.
#pragma once

#include <atomic>
#include <memory>
#include <span>

#include "lower/expressions.hpp"
#include "operators/core/outlet.hpp"
#include "operators/core/state_io.hpp"
#include "plan/plan.hpp"
#include "store/shared_keys.hpp"
#include "store/stored_table.hpp"

namespace weir {

class Faults;
class Operator;
class PipelineBuilder;

constexpr std::string_view kHasNoTime = "the row has no time, and came before the first row that has one";

/// What a row error has cost, which its warning states: the row, only a result of it, or neither.
enum class Dropped { Row, Result, Nothing };

/// What all the operators of a project share.
struct ExecutionContext {
  KernelContext& context;
  Scheduler& scheduler;
  Faults& faults;
  ir::Backend& backend;
  std::deque<StoredTable>& tables;
  std::size_t max_partial_matches;
  /// If set, pipelines store the rank of the running operator here, for a profiler.
  std::atomic<Rank>* running = nullptr;
  /// If false, each operator has its own kernels and hash tables.
  bool fuses = true;
};

struct OperatorSetup {
  ExecutionContext execution_context;
  const plan::Node& node;
  Rank rank;
  /// How the rows of each of the node's inputs are laid out.
  std::vector<RowLayout> inputs;
  /// The operator that each input comes from.
  std::vector<const Operator*> sources = {};
  /// The hash table for each of the node's `plan::key_sets_of`.
  std::vector<SharedKeys*> keys = {};
  /// See `plan::nodes_with_late_rows`.
  bool has_late_rows = true;
};

/// Runs one node of a plan. An operator computes everything that can fail before it changes any state, so a
/// row error needs no undoing. Its C++ owns the state and the timers, and calls kernels for all that depends
/// on the query, so it is written once for all column types.
class Operator : public RowReceiver, public Schedulable {
 public:
  /// The rows of the first inlet go to the operator's own `receive`.
  Inlet& inlet(std::size_t port) { return inlets_[port]; }
  std::span<Inlet> inlets() { return inlets_; }
  const plan::Node& node() const { return node_; }
  Outlet& outlet() { return outlet_; }
  const Outlet& outlet() const { return outlet_; }

  Rank rank() const { return rank_; }
  const RowLayout& input(std::size_t port = 0) const { return inputs_[port]; }
  const ExecutionContext& execution_context() const { return execution_context_; }

  /// The own time of the row that the operator is publishing, which is earlier than the clock if it is late.
  Nanos claimed_time() const {
    return has_late_rows_ || !context_.uses_own_times ? context_.claimed_time : context_.now;
  }

  /// Whether the row that the operator is taking is earlier than the clock.
  bool is_late_row() const { return gets_late_rows() && context_.claimed_time < context_.now; }

  /// Whether `emit_row` can compile the port's work into a pipeline. That work publishes at most one row.
  virtual bool can_inline(std::size_t /*port*/) const { return false; }
  virtual void emit_row(PipelineBuilder& /*pipeline*/, std::size_t /*port*/) {}
  /// The outlet on which the code from `emit_row` publishes, if any.
  virtual Outlet* inline_outlet(std::size_t /*port*/) { return &outlet_; }

  void fail(std::string_view message, const RowLayout& layout, const std::byte* row,
            Dropped dropped = Dropped::Row);

  /// Reports that a late row counts in none of its windows, or not in all. `why` follows "the row is late".
  void leave_out(std::string_view why, const std::byte* row, Dropped dropped = Dropped::Row);
  /// The same, for the bucket or the cross-section of that time.
  void leave_out_of_bucket(Nanos time, const std::byte* row);

  /// Publishes the row that the code from `emit_output` has written.
  void publish_output() { outlet_.publish(output_.data()); }

  /// Runs the queued rows. The last inlet goes first, so a join takes its right side before its left.
  void take_waiting_rows() override;

  /// Called once the tables are loaded. An aggregate over a whole table then publishes its row, even if the
  /// table is empty.
  virtual void on_tables_loaded() {}
  /// For TICKS: how many ticks the operator would publish before `time`.
  virtual std::uint64_t ticks_before(Nanos /*time*/) const { return 0; }
  /// Skips the ticks or HOP windows that are due before `time`.
  virtual void skip_to(Nanos /*time*/) {}
  /// Called at the end of input, before the remaining timers run.
  virtual void on_end_of_input() {}
  /// After the end of input: when the operator will next publish rows without receiving any, or else
  /// kEndOfTime.
  virtual Nanos next_rows_due() const { return kEndOfTime; }

  /// Called only for nodes that keep state.
  virtual void save(const StateWriter& /*state*/) const {}
  /// Called on a new operator, after the clock has been restored. It is also called after the pool has been
  /// cleared, with the state that was just saved, and the operator's timers are then still set.
  virtual void restore(const StateReader& /*state*/) {}
  /// Called between input steps. Frees the buffers that a large step has grown.
  virtual void release_buffers();

 protected:
  explicit Operator(const OperatorSetup& setup, Outlet::Validity validity = Outlet::Validity::DuringCall);

  /// Whether the port's rows are late when the input row that caused them is.
  bool gets_late_rows(std::size_t port = 0) const { return sources_[port]->has_late_rows_; }

  void add_inlet(RowReceiver& receiver) { inlets_.push_back({this, inlets_.size(), rank_, &receiver}); }
  lower::Kernel compile(lower::Emitter& code) { return code.finish(execution_context_.backend); }

  /// Emits the code that tests the node's condition and writes its output row.
  void emit_output(lower::Expressions& values);

  /// Publishes the output row if the kernel succeeded. Otherwise it drops `input`, a row of the first input.
  void publish_or_drop(lower::Status status, const lower::Kernel& kernel, const std::byte* input) {
    if (status == lower::Status::Done) return publish_output();
    drop(status, kernel, inputs_.front(), input);
  }

  const std::byte* output() const { return output_.data(); }

  /// Reports a row error, unless the row was only filtered out.
  void drop(lower::Status status, const lower::Kernel& kernel, const RowLayout& layout,
            const std::byte* row) {
    if (status != lower::Status::Skipped) [[unlikely]]
      fail(kernel.message_of(status), layout, row);
  }

  /// Reports a row error, and returns false, if the clock has not started.
  bool has_time_for(const std::byte* input, std::size_t port = 0) {
    if (context_.now != kNoTime) [[likely]]
      return true;
    fail(kHasNoTime, inputs_[port], input);
    return false;
  }

  /// Asks the scheduler for a turn, although no row is queued.
  void wake() { execution_context_.scheduler.wake(rank_); }
  void set_timer(Nanos due) { execution_context_.scheduler.set_timer(rank_, due); }
  void cancel_timers() { execution_context_.scheduler.cancel_timers(rank_); }

  LazyTimer new_timer() const { return {execution_context_.scheduler, rank_}; }

  /// The earliest `next_rows_due` of all the operators upstream of this one.
  Nanos upstream_rows_due() const;

  // An operator that holds rows until the end of input gets a last turn, once no more rows can reach it.
  /// Called from `on_end_of_input`.
  void ask_for_last_turn();
  /// Called from `on_timer`. `own_due` is when the operator has rows due that are to go first.
  bool is_last_turn(Nanos own_due = kEndOfTime);
  /// When the operator will next try for its last turn, or else kEndOfTime.
  Nanos last_turn_due() const { return last_turn_due_; }

  KernelContext& context() const { return context_; }
  /// In a loop over rows, frees each row's scratch memory before the next.
  [[nodiscard]] Arena::Scope scratch_of_row() const { return Arena::Scope(context_.arena); }
  QueuedRows& queued() const { return execution_context_.scheduler.queued(); }

 private:
  KernelContext& context_;
  std::vector<std::byte> output_;
  Outlet outlet_;
  ExecutionContext execution_context_;
  const plan::Node& node_;
  Rank rank_;
  std::vector<RowLayout> inputs_;
  std::vector<const Operator*> sources_;
  bool has_late_rows_;
  std::vector<Inlet> inlets_;
  Nanos last_turn_due_ = kEndOfTime;
};

std::unique_ptr<Operator> make_group(const OperatorSetup& setup);
std::unique_ptr<Operator> make_hop(const OperatorSetup& setup);
/// Makes the operator for SESSION, or for TUMBLE by rows or by volume.
std::unique_ptr<Operator> make_keyed_windows(const OperatorSetup& setup);
std::unique_ptr<Operator> make_buckets(const OperatorSetup& setup);
std::unique_ptr<Operator> make_top_n(const OperatorSetup& setup);
std::unique_ptr<Operator> make_ticks(const OperatorSetup& setup);
std::unique_ptr<Operator> make_interval_join(const OperatorSetup& setup);
std::unique_ptr<Operator> make_row_pattern(const OperatorSetup& setup);
std::unique_ptr<Operator> make_over(const OperatorSetup& setup);
std::unique_ptr<Operator> make_as_of_join(const OperatorSetup& setup);
std::unique_ptr<Operator> make_unnest(const OperatorSetup& setup);

std::unique_ptr<Operator> make_table_join(const OperatorSetup& setup);
std::unique_ptr<Operator> make_table_insert(const OperatorSetup& setup);
std::unique_ptr<Operator> make_table_update(const OperatorSetup& setup);
std::unique_ptr<Operator> make_table_rows(const OperatorSetup& setup);
std::unique_ptr<Operator> make_table_groups(const OperatorSetup& setup);

}  // namespace weir
