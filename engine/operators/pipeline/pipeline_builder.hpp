// Compiles the operators of a schedule into one kernel, in which rows pass in registers.
#pragma once

#include <map>
#include <variant>

#include "operators/pipeline/pipeline_row.hpp"
#include "operators/pipeline/schedule.hpp"

namespace weir {

/// The key of a row, with the cells that it came from.
struct RowKeyValues {
  std::vector<lower::Scalar> values = {};
  std::vector<Cell> cells = {};
};

/// Operator::emit_row calls the public methods after `emit`, which are about the step that is being compiled.
///
/// The kernel may be entered only while the scheduler is idle, unless it has one operator. If it calls an
/// operator that then gives the scheduler work, it queues the rows that still wait, and returns.
class PipelineBuilder {
 public:
  /// With Usual, the clock is at kEarliestUsualTime or later, and the row is not late.
  enum class Clock { MayBeUnset, Usual };
  static constexpr Nanos kEarliestUsualTime = kNoTime / 2;

  PipelineBuilder(lower::Emitter& code, Schedule schedule, Clock clock)
      : code_(code), schedule_(std::move(schedule)), clock_(clock) {}

  /// Emits all the steps. `row` is as its outlet has it, or for one operator as that operator sees it.
  void emit(PipelineRow row);

  lower::Emitter& code() const { return code_; }
  /// Whether the kernel has called C++ that may call the host's callbacks, anywhere before this place.
  bool has_called_host() const { return has_called_host_; }

  /// A lookup whose key a batch knows in advance.
  struct InputLookup {
    const KeyTable* table;
    /// Each column is the index of a cell of the pipeline's own row, or a constant string.
    std::vector<std::variant<std::size_t, lower::Scalar>> key;
  };
  const std::vector<InputLookup>& input_lookups() const { return input_lookups_; }

  /// Supplies the columns of the step's row.
  lower::Supplier columns() const;
  /// The step's row, as its operator's C++ takes it.
  ir::Int flat_input() const;
  /// The label that ends the step with no row.
  ir::Label skip() const { return scopes_.back().end; }
  /// Skips the row unless it meets the condition, which may be null.
  void filter(lower::Expressions& values, const plan::Expr& condition);
  bool may_be_late() const { return clock_ != Clock::Usual; }
  /// Makes it a row error if the clock has not started.
  void require_time();
  /// The clock minus `span`, but no earlier than `earliest`.
  ir::Int time_before(Nanos span, Nanos earliest) const;

  RowKeyValues key(lower::Expressions& values, const std::vector<plan::Expr>& columns);
  /// Returns the key's record. The lookup is left out if an earlier step has made it.
  ir::Int record(SharedKeys& keys, const RowKeyValues& key, SharedKeys::Missing missing);
  /// Says that the step looks this key up, so that a batch may prefetch it. `record` does so itself.
  void note_lookup(const KeyTable& table, const RowKeyValues& key);

  /// How long the strings in an operator's outputs last, besides those that it passes on.
  enum class Strings {
    Always,
    /// Until the operator takes another row.
    InState,
    /// Until a table is written.
    InTable,
    /// Only until the operator's next instruction.
    Fleeting,
  };
  /// Emits the node's condition and outputs. A Key that is a plain column of `key` is passed on as that
  /// column.
  PipelineRow outputs(lower::Expressions& values, Strings strings, const RowKeyValues& key = {});
  /// Returns the value, with copies of its strings if they might not last until the kernel's end.
  lower::Scalar lasting(lower::Scalar value, Strings strings);
  /// This must be the step's last code.
  void publish(PipelineRow row);

  /// Passes the row to the operator's C++, for a case that its inlined code lacks.
  void call_operator();
  /// `emit_call` emits a call of C++ that may publish rows.
  void call_publisher(const std::function<void()>& emit_call);
  /// Emits the reports of the row errors so far. Those that are left at the step's end are reported then.
  void emit_failures();
  /// Must follow a call that may have given the scheduler work.
  void exit_if_woken();

 private:
  /// The code that runs only if a row is present.
  struct Scope {
    std::optional<std::size_t> row;
    ir::Label end;
  };

  struct Published {
    PipelineRow row;
    /// 1 if the row is present. The pipeline's own row always is.
    ir::Int is_present;
  };

  /// The latest lookup in one table.
  struct Lookup {
    std::vector<Cell> key;
    ir::Int is_done;
    ir::Int record;
    bool may_be_null = false;
  };

  const Schedule::Step& step() const { return schedule_.steps[step_]; }
  Operator& owner() const { return *step().inlet->owner; }
  const plan::Edge& edge() const { return owner().node().inputs[step().inlet->port]; }

  void enter_scope_of(std::size_t row);
  void close_scope();
  void emit_step();

  /// The steps from `first` on whose rows have been published.
  std::vector<Schedule::Step> waiting_steps(std::size_t first) const;
  void queue_rows_of(const std::vector<Schedule::Step>& steps);

  lower::Emitter& code_;
  Schedule schedule_;
  Clock clock_;
  ir::Label end_ = code_.label();
  std::vector<Published> rows_;
  std::vector<Scope> scopes_;
  std::size_t step_ = 0;
  /// The step's row, as its operator sees it.
  PipelineRow input_;
  std::vector<std::pair<plan::Expr, Cell>> computed_keys_;
  std::map<const SharedKeys*, Lookup> lookups_;
  std::vector<InputLookup> input_lookups_;
  bool has_called_host_ = false;
};

}  // namespace weir
