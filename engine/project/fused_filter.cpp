#include "project/fused_filter.hpp"

#include <algorithm>

namespace weir {
namespace {

using lower::Condition;

// A dropped row never gets to where the arena is reset.
bool uses_arena(const plan::Expr& expression) {
  const bool makes_bytes = expression->kind == plan::Expression::Kind::Call && expression->type.is_bytes() &&
                           !expression->is_call(Function::Member);
  return makes_bytes || std::ranges::any_of(expression->arguments, [&](const plan::Expr& argument) {
           return (argument->type == Type::Tuple && !expression->is_call(Function::Member)) ||
                  uses_arena(argument);
         });
}

}  // namespace

std::unique_ptr<FusedFilter> FusedFilter::of(Machine& machine, const Machine::Port& port,
                                             const void* is_busy) {
  auto* filter = dynamic_cast<Select*>(port.rows.direct_reader());
  if (filter == nullptr || !port.time || machine.options_.max_delay != 0) return nullptr;
  const plan::Expr& condition = filter->node().condition;
  if (!condition || uses_arena(condition)) return nullptr;
  // The host would count as idle while its function runs.
  const auto calls_host = [](const plan::Expr& value) { return plan::calls(value, Function::Native); };
  if (calls_host(condition) || std::ranges::any_of(filter->node().outputs, calls_host)) return nullptr;
  return std::make_unique<FusedFilter>(machine, port, *filter, is_busy);
}

FusedFilter::FusedFilter(Machine& machine, const Machine::Port& port, Select& filter, const void* is_busy)
    : machine_(machine), filter_(filter) {
  lower::Emitter code;
  const auto at = [&](const auto* memory) { return lower::Address{code.constant(ir::to_word(memory))}; };
  const lower::Address now = lower::Emitter::in_context(offsetof(KernelContext, now));
  const ir::Label not_run = code.exit(kNotRun);
  const ir::Int time = code.load({code.row(0), port.time->offset});
  code.branch_if(code.load(at(is_busy), ir::Width::U8), not_run);
  code.branch_unless(code.load(at(&port.rows.direct_reader())), not_run);
  code.branch_if(time, Condition::Less, code.load(now), not_run);
  code.branch_if(time, Condition::Greater, code.load(at(&machine.agenda_.next_due())), not_run);
  code.store(now, time);
  code.store(lower::Emitter::in_context(offsetof(KernelContext, claimed_time)), time);
  code.increase(code.fixed(&port.rows.rows()), 1);
  filter.emit(code);
  kernel_ = code.finish(*machine.backend_);
}

}  // namespace weir
