#include "project/fused_input.hpp"

#include <algorithm>

namespace weir {
namespace {

using lower::Condition;

// An expression that allocates in the arena prevents fusion: a skipped row never reaches the code that resets
// the arena.
bool uses_arena(const plan::Expr& expression) {
  const bool makes_bytes = expression->kind == plan::Expression::Kind::Call && expression->type.is_bytes() &&
                           !expression->is_call(Function::Member);
  return makes_bytes || expression->type.contains(Type::List) ||
         std::ranges::any_of(expression->arguments, [&](const plan::Expr& argument) {
           return (argument->type == Type::Tuple && !expression->is_call(Function::Member)) ||
                  uses_arena(argument);
         });
}

}  // namespace

std::unique_ptr<FusedInput> FusedInput::of(Executor& executor, const Executor::Port& port,
                                           const void* is_busy, const Form& form) {
  auto* fast_path = dynamic_cast<FastPath*>(port.rows.direct_reader());
  if (fast_path == nullptr || !fast_path->can_be_fused() || !port.time || executor.options_.max_delay != 0)
    return nullptr;
  const plan::Node& node = fast_path->owner().node();
  std::vector<plan::Expr> before_output = concatenated(fast_path->expressions(), {node.condition});
  std::erase(before_output, nullptr);
  // A user-defined function prevents fusion too, as the executor session would count as idle while the
  // function runs.
  const auto calls_native = [](const plan::Expr& value) { return plan::calls(value, Function::Native); };
  if (std::ranges::any_of(before_output, uses_arena) ||
      std::ranges::any_of(concatenated(before_output, node.outputs), calls_native))
    return nullptr;
  return std::make_unique<FusedInput>(executor, port, *fast_path, is_busy, form);
}

FusedInput::FusedInput(Executor& executor, const Executor::Port& port, FastPath& fast_path,
                       const void* is_busy, const Form& form)
    : executor_(executor), fast_path_(fast_path), reader_(fast_path.owner()) {
  lower::Emitter code;
  if (!form.has_nulls) code.assume_no_nulls_in(code.row(0), port.layout, form.offsets);
  const auto at = [&](const auto* memory) { return code.fixed(static_cast<const void*>(memory)); };
  const lower::Address now = lower::Emitter::in_context(offsetof(KernelContext, now));
  const ir::Label not_run = code.exit(kNotRun);
  const ir::Int time =
      code.load_column({code.row(0)}, {{"", Type::Timestamp}, *port.time}, Nullability::NotNull).word;
  code.branch_if(code.load(at(is_busy), ir::Width::U8), not_run);
  code.branch_unless(code.load(at(&port.rows.direct_reader())), not_run);
  code.branch_if(time, Condition::Less, code.load(now), not_run);
  code.branch_if(time, Condition::Greater, code.load(at(&executor.scheduler_.next_due())), not_run);
  code.store(now, time);
  code.store(lower::Emitter::in_context(offsetof(KernelContext, claimed_time)), time);
  code.increase(code.fixed(&port.rows.rows()), 1);
  fast_path.emit_fast_path(code);
  kernel_ = code.finish(*executor.backend_);
}

}  // namespace weir
