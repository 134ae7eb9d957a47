#pragma once

#include <memory>
#include <span>

#include "lower/expressions.hpp"
#include "operators/core/fast_path.hpp"
#include "operators/core/outlet.hpp"
#include "operators/core/state_io.hpp"
#include "plan/plan.hpp"
#include "store/stored_table.hpp"

namespace weir {

class Faults;
class Operator;

/// What all the operators of a project share.
struct ExecutionContext {
  KernelContext& context;
  Scheduler& scheduler;
  Faults& faults;
  ir::Backend& backend;
  std::deque<StoredTable>& tables;
  std::size_t max_partial_matches;
};

struct OperatorSetup {
  ExecutionContext execution_context;
  const plan::Node& node;
  Rank rank;
  /// How the rows of each of the node's inputs are laid out.
  std::vector<RowLayout> inputs;
  /// The operators that they come from.
  std::vector<const Operator*> sources = {};
};

/// One node of a plan, at work. It does what can fail before it changes any state.
class Operator : public RowReceiver, public Schedulable {
 public:
  /// `receive` takes the rows of the first inlet.
  Inlet& inlet(std::size_t port) { return inlets_[port]; }
  std::span<Inlet> inlets() { return inlets_; }
  const plan::Node& node() const { return node_; }
  Outlet& outlet() { return outlet_; }
  const Outlet& outlet() const { return outlet_; }

  /// What `emit_output` wrote.
  void publish_output() { outlet_.publish(output_.data()); }

  /// The last inlet goes first, which is a join's right side.
  void take_waiting_rows() override;

  /// A total over a table then emits, even if the table has no row.
  virtual void on_tables_loaded() {}
  /// How many ticks it would give before that time, if it is TICKS.
  virtual std::uint64_t ticks_before(Nanos /*time*/) const { return 0; }
  /// Leaves out its ticks or hops before that time.
  virtual void skip_to(Nanos /*time*/) {}
  /// Before the timers that are left are run.
  virtual void on_end_of_input() {}
  /// After the end of input: when it will next give rows although none come to it, or else kEndOfTime.
  virtual Nanos next_rows_due() const { return kEndOfTime; }

  /// For the nodes that keep state.
  virtual void save(const StateWriter& /*state*/) const {}
  /// Only into a new operator, with the clock already restored.
  virtual void restore(const StateReader& /*state*/) {}

  /// For each of its kernels, whether it is machine code.
  const std::vector<bool>& native_kernels() const { return native_kernels_; }

 protected:
  explicit Operator(const OperatorSetup& setup, Outlet::Validity validity = Outlet::Validity::DuringCall);

  void add_inlet(RowReceiver& receiver) { inlets_.push_back({rank_, &receiver}); }
  lower::Kernel compile(lower::Emitter& code);

  lower::Kernel compile_lead(FastPath& lead);
  template <class OwnLead>
  void run_lead(OwnLead& lead, const lower::Kernel& kernel, const std::byte* row) {
    const lower::Status status = kernel.run(context_, &row);
    if (status == lower::Status::Done) return publish_output();
    if (status != lower::Status::Skipped) lead.conclude_lead(status, kernel, row);
  }
  /// Emits the node's condition and outputs.
  void emit_output(lower::Expressions& values);

  /// Publishes what `emit_output` wrote, or reports the kernel's failure against a row of the first input.
  void conclude(lower::Status status, const lower::Kernel& kernel, const std::byte* input) {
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

  void fail(std::string_view message, const RowLayout& layout, const std::byte* row);
  /// Reports a row error if the clock has not started.
  bool has_time_for(const std::byte* input, std::size_t port = 0) {
    if (context_.now != kNoTime) [[likely]]
      return true;
    fail("the row has no time, and came before the first row that has one", inputs_[port], input);
    return false;
  }

  /// Asks for a turn, although no row waits.
  void wake() { execution_context_.scheduler.wake(rank_); }
  void set_timer(Nanos due) { execution_context_.scheduler.set_timer(rank_, due); }
  void cancel_timers() { execution_context_.scheduler.cancel_timers(rank_); }

  LazyTimer new_alarm() const { return {execution_context_.scheduler, rank_}; }
  /// The earliest `next_rows_due` of all that lead to this operator.
  Nanos upstream_rows_due() const;

  KernelContext& context() const { return context_; }
  /// In a loop over rows, frees each row's scratch memory before the next.
  [[nodiscard]] Arena::Scope scratch_of_row() const { return Arena::Scope(context_.arena); }
  QueuedRows& queued() const { return execution_context_.scheduler.queued(); }
  const RowLayout& input(std::size_t port = 0) const { return inputs_[port]; }

 private:
  KernelContext& context_;
  std::vector<std::byte> output_;
  Outlet outlet_;
  ExecutionContext execution_context_;
  const plan::Node& node_;
  Rank rank_;
  std::vector<RowLayout> inputs_;
  std::vector<const Operator*> sources_;
  std::vector<Inlet> inlets_;
  std::vector<bool> native_kernels_;
};

std::unique_ptr<Operator> make_group(const OperatorSetup& setup);
std::unique_ptr<Operator> make_hop(const OperatorSetup& setup);
/// For SESSION, and TUMBLE by rows or by volume.
std::unique_ptr<Operator> make_windows_of_keys(const OperatorSetup& setup);
std::unique_ptr<Operator> make_ranking(const OperatorSetup& setup);
std::unique_ptr<Operator> make_ticks(const OperatorSetup& setup);
std::unique_ptr<Operator> make_interval_join(const OperatorSetup& setup);
std::unique_ptr<Operator> make_row_pattern(const OperatorSetup& setup);
std::unique_ptr<Operator> make_window(const OperatorSetup& setup);
std::unique_ptr<Operator> make_as_of_join(const OperatorSetup& setup);
std::unique_ptr<Operator> make_unnest(const OperatorSetup& setup);
std::unique_ptr<Operator> make_table_changes(const OperatorSetup& setup);
std::unique_ptr<Operator> make_table_join(const OperatorSetup& setup);
std::unique_ptr<Operator> make_table_insert(const OperatorSetup& setup);
std::unique_ptr<Operator> make_table_update(const OperatorSetup& setup);
std::unique_ptr<Operator> make_table_rows(const OperatorSetup& setup);
std::unique_ptr<Operator> make_table_groups(const OperatorSetup& setup);

}  // namespace weir
