// Runs rows through the kernel of a schedule, which it compiles when it first needs it.
#pragma once

#include "operators/pipeline/pipeline_builder.hpp"

namespace weir {

/// Rethrows what a kernel's call has thrown, if the status says so.
inline void rethrow_if_threw(lower::Status status, KernelContext& context) {
  if (status == lower::Status::Threw) [[unlikely]]
    std::rethrow_exception(std::exchange(context.exception, nullptr));
}

/// The kernel is compiled again after a stream has gained or lost a subscriber.
class Pipeline final : public RowReceiver {
 public:
  /// The rows will have the given layout.
  Pipeline(const ExecutionContext& execution_context, const RowLayout& layout,
           std::function<Schedule()> make_schedule)
      : context_(execution_context.context),
        wiring_version_(execution_context.scheduler.wiring_version()),
        backend_(execution_context.backend),
        layout_(layout),
        make_schedule_(std::move(make_schedule)) {}

  void receive(const std::byte* row) override {
    if (compiled_version_ != wiring_version_) [[unlikely]]
      compile();
    rethrow_if_threw(kernel_.run_on(context_, row, nullptr), context_);
  }

 private:
  void compile();

  KernelContext& context_;
  const std::uint64_t& wiring_version_;
  std::uint64_t compiled_version_ = 0;
  lower::Kernel kernel_;
  ir::Backend& backend_;
  const RowLayout& layout_;
  std::function<Schedule()> make_schedule_;
};

/// The base of the operators whose work on a row exists only as `emit_row`. A row that comes from the
/// scheduler runs through a pipeline of that one operator.
class InlineOperator : public Operator {
 public:
  bool can_inline(std::size_t /*port*/) const override { return true; }
  void receive(const std::byte* row) override { alone_.receive(row); }

 protected:
  explicit InlineOperator(const OperatorSetup& setup) : Operator(setup) {}

  Pipeline pipeline_of(std::size_t port) {
    return {execution_context(), input(port), [this, port] { return Schedule::of_operator(inlet(port)); }};
  }

 private:
  Pipeline alone_ = pipeline_of(0);
};

}  // namespace weir
