#include "project/input_pipeline.hpp"

#include <algorithm>

#include "schema/constraints.hpp"

namespace weir {

using ir::Address;
using ir::Condition;
using lower::Status;

InputPipeline& InputPipeline::of(Executor& executor, const Executor::Port& port, const Form& form) {
  for (const std::shared_ptr<InputPipeline>& pipeline : executor.input_pipelines_) {
    if (&pipeline->port_ == &port && pipeline->form_ == form) return *pipeline;
  }
  return *executor.input_pipelines_.emplace_back(std::make_shared<InputPipeline>(executor, port, form));
}

InputPipeline::Progress InputPipeline::run(const void* first, std::size_t count) {
  refresh();
  const auto* const begin = static_cast<const std::byte*>(first);
  const Status status = kernel_.run_on(executor_.context_, begin, begin + count * form_.stride);
  if (status == Status::Done) return {count, status};
  if (status == Status::Threw) return {0, status};
  return {(stopped_at_ - begin) / form_.stride + (status == kNotRun ? 0 : 1), status};
}

void InputPipeline::finish_step(Status status) {
  rethrow_if_threw(status, executor_.context_);
  executor_.run_until_idle();
  executor_.review_memory_if_due();
}

const std::byte* InputPipeline::fire_timers(InputPipeline* pipeline, Nanos time, const std::byte* row) {
  std::vector<std::byte>& copy = pipeline->copy_;
  std::copy_n(row, copy.size(), copy.begin());
  pipeline->executor_.move_clock(time);
  return copy.empty() ? row : copy.data();
}

bool InputPipeline::refresh() {
  const std::uint64_t& version = executor_.scheduler_.wiring_version();
  if (compiled_version_ == version) [[likely]]
    return false;
  for (std::size_t i = 0; i < form_.offsets.size(); ++i)
    copy_.resize(std::max<std::size_t>(copy_.size(), form_.offsets[i] + port_.layout[i].type.width()));

  lower::Emitter code;
  const ir::Label not_run = code.label();
  const ir::Label unfinished = code.label();
  const ir::Label next_row = code.label();
  const auto next = code.copy<ir::Int>(ir::Program::kFirst);
  if (form_.is_busy != nullptr) {
    code.branch_if(code.load(code.fixed(form_.is_busy), ir::Width::U8), not_run);
    code.branch_if(code.load(code.fixed(&version)), Condition::NotEqual, code.constant(ir::to_word(version)),
                   not_run);
  }
  code.bind(next_row);
  code.mark_start();
  const auto cursor = code.copy<ir::Int>(next);

  // Only C++ can leave work for the end of the step.
  const ir::Int has_called = code.zeroed_variable();
  const auto set_busy = [&](std::int64_t is_busy) {
    if (form_.is_busy != nullptr)
      code.store(code.fixed(form_.is_busy), code.constant(is_busy), ir::Width::U8);
  };
  code.before_call = [&] {
    code.assign(has_called, code.constant(1));
    set_busy(1);
  };
  const Lookups lookups = emit_step(code, cursor, not_run);
  const ir::Label is_finished = code.label();
  code.branch_unless(has_called, is_finished);
  const KernelContext& context = executor_.context_;
  ir::Int work = code.load(code.fixed(&context.has_deferred_work), ir::Width::U8);
  for (const std::size_t* count : {&executor_.scheduler_.waiting_count(), &context.arena.used(),
                                   &executor_.scheduler_.queued().arena().used()})
    work = code.binary(ir::Op::Or, work, code.load(code.fixed(count)));
  work = code.binary(
      ir::Op::Or, work,
      code.binary(ir::Op::ShiftRight, code.load(code.fixed(&context.pool.turnover())), Pool::kReviewBits));
  code.branch_if(work, unfinished);
  set_busy(0);
  code.bind(is_finished);

  if (form_.stride != 0) {
    emit_look_ahead(code, next, lookups);
    code.assign(next, code.pointer_to(Address{cursor} + form_.stride));
    code.branch_if(next, Condition::Below, ir::Program::kSecond, next_row);
  }
  for (const auto& [label, status] : {std::pair(not_run, kNotRun), std::pair(unfinished, kUnfinished)}) {
    code.cold_block(label, [&, status = status] {
      if (form_.stride != 0) code.store(code.fixed(static_cast<const void*>(&stopped_at_)), next);
      code.jump(code.exit(status));
    });
  }
  kernel_ = code.finish(*executor_.backend_);
  entry_ = {kernel_.code().entry, &executor_.context_, kernel_.code().self};
  compiled_version_ = version;
  return true;
}

InputPipeline::Lookups InputPipeline::emit_step(lower::Emitter& code, ir::Int cursor, ir::Label not_run) {
  ir::Int row = cursor;
  if (has_entries()) {
    code.branch_if(code.load(Address{cursor} + offsetof(InputRow, rejection)), not_run);
    const Schema& columns = executor_.plan().schema_of(executor_.plan().inputs[port_.id].stream);
    if (std::ranges::any_of(RowLayout(columns).columns(), has_constraints))
      code.branch_if(code.load(Address{cursor} + offsetof(InputRow, check),
                               sizeof(ConstraintCheck) == 1 ? ir::Width::U8 : ir::Width::I32),
                     Condition::NotEqual, code.constant(ir::to_word(ConstraintCheck::Skip)), not_run);
    row = code.load(Address{cursor} + offsetof(InputRow, row));
  }
  row = emit_clock(code, cursor, row, not_run);
  code.count(code.fixed(&port_.rows.rows()));
  PipelineBuilder pipeline(code, executor_.graph_.schedule_from(executor_.plan().inputs[port_.id].rows),
                           is_timed() ? PipelineBuilder::Clock::Usual : PipelineBuilder::Clock::MayBeUnset);
  pipeline.emit(form_.rows == Form::Rows::Structs
                    ? row_of_struct(pipeline, row)
                    : PipelineRow::in_memory(code, row, port_.layout, nullable_if(form_.has_nulls)));
  return pipeline.input_lookups();
}

void InputPipeline::emit_look_ahead(lower::Emitter& code, ir::Int cursor, const Lookups& lookups) const {
  constexpr std::size_t kRowsAhead = 6;
  for (const PipelineBuilder::InputLookup& lookup : lookups) {
    const ir::Label large = code.label();
    lookup.table->emit_branch_if_large(code, large);
    code.cold_block(large, [&] {
      for (const auto& [part, rows] : {std::pair(KeyTable::Part::Index, 2 * kRowsAhead),
                                       std::pair(KeyTable::Part::Record, kRowsAhead)}) {
        const ir::Label done = code.label();
        const ir::Int later = code.pointer_to(Address{cursor} + rows * form_.stride);
        code.branch_if(later, Condition::GreaterEqual, ir::Program::kSecond, done);
        lookup.table->emit_prefetch(code, key_at(code, later, lookup, done), part, done);
        code.bind(done);
      }
    });
  }
}

std::vector<lower::Scalar> InputPipeline::key_at(lower::Emitter& code, ir::Int cursor,
                                                 const PipelineBuilder::InputLookup& lookup,
                                                 ir::Label rejected) const {
  ir::Int row = cursor;
  if (has_entries()) {
    code.branch_if(code.load(Address{cursor} + offsetof(InputRow, rejection)), rejected);
    row = code.load(Address{cursor} + offsetof(InputRow, row));
  }
  std::vector<lower::Scalar> key;
  for (const auto& column : lookup.key) {
    const std::size_t* const cell = std::get_if<std::size_t>(&column);
    if (cell == nullptr) {
      key.push_back(std::get<lower::Scalar>(column));
    } else if (form_.rows == Form::Rows::Structs) {
      key.push_back(code.load_member(port_.layout[*cell].type, Address{row} + form_.offsets[*cell]));
    } else {
      key.push_back(
          PipelineRow::in_memory(code, row, port_.layout, nullable_if(form_.has_nulls)).cells[*cell].value());
    }
  }
  return key;
}

Address InputPipeline::time_in(ir::Int row) const {
  if (form_.rows != Form::Rows::Structs) return Address{row} + port_.time->offset;
  return Address{row} + form_.offsets[*executor_.plan().inputs[port_.id].time_column];
}

ir::Int InputPipeline::emit_clock(lower::Emitter& code, ir::Int cursor, ir::Int row, ir::Label not_run) {
  const Address now = lower::Emitter::in_context(offsetof(KernelContext, now));
  const Address claimed_time = lower::Emitter::in_context(offsetof(KernelContext, claimed_time));
  if (!is_timed()) {
    code.store(claimed_time, code.load(now));
    return row;
  }
  const bool is_carried = form_.rows == Form::Rows::TimedEntries;
  if (form_.rows == Form::Rows::Entries)
    code.branch_if_null(
        code.load_column({row}, {{"", Type::Timestamp}, *port_.time}, Nullability::MaybeNull).null, not_run);
  const ir::Int time = code.load(is_carried ? Address{cursor} + offsetof(InputRow, time) : time_in(row));
  code.branch_if(time, Condition::Less, code.load(now), not_run);
  code.branch_if(time, Condition::Less, code.constant(PipelineBuilder::kEarliestUsualTime), not_run);
  ir::Int claimed = time;
  if (is_carried) {
    claimed = code.load(Address{cursor} + offsetof(InputRow, claimed_time));
    claimed = code.select(claimed, Condition::Equal, code.constant(kNoTime), time, claimed);
    code.branch_if(claimed, Condition::Less, time, not_run);
  }

  const auto moved = code.copy<ir::Int>(row);
  const ir::Label passes_timer = code.label();
  code.branch_if(time, Condition::Greater, code.load(code.fixed(&executor_.scheduler_.next_due())),
                 passes_timer);
  code.cold_block(passes_timer,
                  [&] { code.assign(moved, code.call_out<fire_timers>(code.pointer(this), time, row)); });
  code.store(now, time);
  code.store(claimed_time, claimed);
  return code.copy<ir::Int>(moved);
}

// A callback may change the struct, so the steps after one use the values that it had at first.
PipelineRow InputPipeline::row_of_struct(const PipelineBuilder& pipeline, ir::Int row) const {
  lower::Emitter& code = pipeline.code();
  code.assume_invariant(row);
  PipelineRow cells;
  for (std::size_t i = 0; i < form_.offsets.size(); ++i) {
    const auto load = [&code, type = port_.layout[i].type, member = Address{row} + form_.offsets[i]] {
      return code.load_member(type, member);
    };
    cells.cells.push_back(Cell::loaded_by(
        [&pipeline, load, at_first = load()] { return pipeline.has_called_host() ? at_first : load(); }));
  }
  return cells;
}

}  // namespace weir
