// The two operators of a binding, within a project, to an input that has computed columns.
#pragma once

#include "lower/computed_columns.hpp"
#include "operators/core/reject_writer.hpp"

namespace weir {

/// Publishes the rows whose columns can be computed and meet their constraints.
class GuardedSelect final : public Operator {
 public:
  explicit GuardedSelect(const OperatorSetup& setup) : Operator(setup) {
    lower::Emitter code;
    lower::Expressions values(code, lower::input_columns(code, input()));
    emit_output(values);
    kernel_ = compile(code);
  }

  void receive(const std::byte* row) override {
    if (kernel_.run(context(), &row) == lower::Status::Done) publish_output();
  }

 private:
  lower::Kernel kernel_;
};

/// Rejects the other rows.
class ComputingGuard final : public RejectWriter {
 public:
  ComputingGuard(const OperatorSetup& setup, const plan::ConstraintGuard& check)
      : RejectWriter(setup, check.stream, RowLayout(check.required), check.is_queried),
        columns_(check.computed, input(), RowLayout(check.required), setup.execution_context.backend) {}

  void receive(const std::byte* row) override {
    ColumnFaults faults;
    const std::byte* const whole = columns_.compute(context(), row, faults);
    if (!faults.empty()) reject(whole, faults.rejection(), node().statement.file_and_line());
  }

 private:
  lower::ComputedColumns columns_;
};

}  // namespace weir
