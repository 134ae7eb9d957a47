// The kernel that runs whole input steps for an input's rows: it moves the clock, and runs all that follows.
#pragma once

#include "project/executor.hpp"
#include "project/input_row.hpp"
#include "weir/detail/ports.hpp"

namespace weir {

/// It takes only the usual row: one that is not late, need not wait, and is known to meet its constraints.
class InputPipeline {
 public:
  /// The kernel's statuses besides Done and Threw: it has not run a row, or has left work for `finish_step`.
  static constexpr lower::Status kNotRun{-2};
  static constexpr lower::Status kUnfinished{-3};

  /// How the kernel gets its rows.
  struct Form {
    enum class Rows {
      /// InputRows.
      Entries,
      /// InputRows whose times override the TIME column.
      TimedEntries,
      Flat,
      /// Structs with a member for each column, none of which can be NULL.
      Structs,
    };

    Rows rows;
    /// The distance from one row to the next, or 0 if there is only one.
    std::size_t stride = 0;
    /// For Flat rows: whether any value can be NULL.
    bool has_nulls = true;
    /// For Structs: the offset of each member.
    std::vector<std::uint32_t> offsets = {};
    /// For a host's push: a byte that is 0 exactly between input steps. The kernel runs only then, and keeps
    /// it at 1 while it calls C++.
    const void* is_busy = nullptr;

    bool operator==(const Form&) const = default;
  };

  /// The executor keeps one pipeline for each port and form.
  static InputPipeline& of(Executor& executor, const Executor::Port& port, const Form& form);
  InputPipeline(Executor& executor, const Executor::Port& port, Form form)
      : executor_(executor), port_(port), form_(std::move(form)) {}

  /// For a host's push. It stays at this address, and returns kNotRun until `refresh` has been called.
  const detail::InputKernel& entry() const { return entry_; }
  /// Compiles the kernel if it is missing or outdated, and returns whether it was. Call it only between input
  /// steps.
  bool refresh();

  struct Progress {
    /// How many rows have been started.
    std::size_t rows;
    lower::Status status;
  };
  /// Runs rows until one cannot be run, or leaves work. `count` must not be 0.
  Progress run(const void* first, std::size_t count);
  /// Completes the step for which the kernel has returned this status, or throws what it has thrown.
  void finish_step(lower::Status status);

 private:
  static const std::byte* fire_timers(InputPipeline* pipeline, Nanos time, const std::byte* row);

  using Lookups = std::vector<PipelineBuilder::InputLookup>;

  Lookups emit_step(lower::Emitter& code, ir::Int cursor, ir::Label not_run);
  /// Prefetches what the lookups of later rows will read.
  void emit_look_ahead(lower::Emitter& code, ir::Int cursor, const Lookups& lookups) const;
  /// The lookup's key for the row at `cursor`. Jumps to `rejected` if that has no row.
  std::vector<lower::Scalar> key_at(lower::Emitter& code, ir::Int cursor,
                                    const PipelineBuilder::InputLookup& lookup, ir::Label rejected) const;
  /// Returns the row, which may have been moved.
  ir::Int emit_clock(lower::Emitter& code, ir::Int cursor, ir::Int row, ir::Label not_run);
  ir::Address time_in(ir::Int row) const;
  PipelineRow row_of_struct(const PipelineBuilder& pipeline, ir::Int row) const;
  bool is_timed() const { return port_.time || form_.rows == Form::Rows::TimedEntries; }
  bool has_entries() const {
    return form_.rows == Form::Rows::Entries || form_.rows == Form::Rows::TimedEntries;
  }

  Executor& executor_;
  const Executor::Port& port_;
  Form form_;
  detail::InputKernel entry_;
  lower::Kernel kernel_;
  std::uint64_t compiled_version_ = 0;
  /// The row at which the kernel has stopped early.
  const std::byte* stopped_at_ = nullptr;
  /// A copy of the struct whose timers are firing, as their callbacks may change the original.
  std::vector<std::byte> copy_;
};

}  // namespace weir
