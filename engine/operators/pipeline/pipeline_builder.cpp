#include "operators/pipeline/pipeline_builder.hpp"

#include <algorithm>
#include <ranges>

#include "operators/core/stream_operators.hpp"
#include "plan/passes/shared_keys.hpp"

namespace weir {

namespace {

using lower::Scalar;
using plan::Expr;

void deliver(RowReceiver* receiver, const std::byte* row) { receiver->receive(row); }

void publish_now(Outlet* outlet, const std::byte* row) { outlet->publish(row); }
void publish_queued(Outlet* outlet, const std::byte* row) { outlet->publish_later(row); }
void queue_first(Outlet* outlet, const std::byte* row, const std::vector<Inlet*>* readers) {
  outlet->enqueue_first(row, *readers);
}

void report_failure(Inlet* inlet, const std::string* message, const std::byte* row) {
  inlet->owner->fail(*message, inlet->owner->input(inlet->port), row);
}

const char* copy_to_arena(KernelContext* context, const char* data, std::size_t size) noexcept {
  return kept_text({data, size}, context->arena).data;
}

std::vector<std::size_t> parts_read_by(const std::vector<Inlet*>& readers) {
  std::vector<std::size_t> parts;
  for (const Inlet* reader : readers)
    std::ranges::copy(reader->owner->node().inputs[reader->port].picks, std::back_inserter(parts));
  return parts;
}

}  // namespace

void PipelineBuilder::emit(PipelineRow row) {
  const std::atomic<Rank>* const running =
      schedule_.steps.empty() ? nullptr : owner().execution_context().running;
  const ir::Int caller = running != nullptr ? code_.load(code_.fixed(running)) : ir::Int{};
  rows_.push_back({std::move(row), code_.constant(1)});
  scopes_.push_back({0, end_});
  for (; step_ < schedule_.compiled_steps; ++step_) {
    enter_scope_of(step().row);
    if (running != nullptr) code_.store(code_.fixed(running), code_.constant(ir::to_word(owner().rank())));
    emit_step();
  }
  enter_scope_of(0);
  queue_rows_of(waiting_steps(step_));
  close_scope();
  if (running != nullptr) code_.store(code_.fixed(running), caller);
}

// A step goes inside the scopes of its row's ancestors where it can, so that one jump skips all that depends
// on a row. A scope that has had to be closed is entered again by a test.
void PipelineBuilder::enter_scope_of(std::size_t row) {
  // A row's ancestors have lower indexes, as have the scopes further out.
  for (std::size_t ancestor = row; scopes_.back().row != ancestor;) {
    if (scopes_.back().row > ancestor) {
      close_scope();
    } else {
      ancestor = schedule_.rows[ancestor].parent;
    }
  }
  if (scopes_.back().row == row) return;
  scopes_.push_back({row, code_.label()});
  code_.branch_unless(rows_[row].is_present, skip());
}

void PipelineBuilder::close_scope() {
  code_.bind(skip());
  scopes_.pop_back();
}

void PipelineBuilder::emit_step() {
  const PipelineRow& given = rows_[step().row].row;
  input_ = schedule_.rows[step().row].outlet != nullptr ? given.through(edge()) : given;
  computed_keys_.clear();
  scopes_.push_back({std::nullopt, code_.label()});
  if (const auto* stream = dynamic_cast<const StreamOperator*>(&owner())) {
    const ir::Int row = stream->has_subscribers() ? flat_input() : ir::Int{};
    for (RowReceiver* receiver : stream->receivers()) code_.call_out<deliver>(code_.pointer(receiver), row);
    has_called_host_ |= stream->has_subscribers();
    if (step().output) publish(given);
  } else if (step().is_inlined) {
    owner().emit_row(*this, step().inlet->port);
    emit_failures();
  } else {
    call_operator();
  }
  if (!step().output) return close_scope();
  scopes_.back().row = step().output;
}

void PipelineBuilder::emit_failures() {
  const auto failures = code_.take_failures();
  if (failures.empty()) return;
  code_.cold_block(code_.label(), [&] {
    const auto message = code_.copy<ir::Int>(code_.constant(0));
    const ir::Label report = code_.label();
    for (const auto& [text, label] : failures) {
      code_.bind(label);
      code_.assign(message, code_.pointer(text));
      code_.jump(report);
    }
    code_.bind(report);
    code_.call_out<report_failure>(code_.pointer(step().inlet), message, flat_input());
    code_.jump(skip());
  });
}

ir::Int PipelineBuilder::flat_input() const {
  const PipelineRow& row = rows_[step().row].row;
  return row.memory ? *row.memory
                    : row.materialized(code_, schedule_.rows[step().row].outlet->layout(), edge().picks);
}

lower::Supplier PipelineBuilder::columns() const {
  return [this](const plan::Expression& column) {
    Scalar value = input_.value_at(count_parts(edge().schema, column.index), column.type);
    if (!column.may_be_null) value.null.reset();
    return value;
  };
}

void PipelineBuilder::filter(lower::Expressions& values, const Expr& condition) {
  if (!condition) return;
  values.branch_unless_true(condition, skip());
  for (const std::size_t part : parts_required_by(condition, edge().schema))
    input_.cells[part].is_not_null = true;
}

void PipelineBuilder::require_time() {
  if (clock_ == Clock::Usual) return;
  code_.branch_if(code_.now(), ir::Condition::Equal, code_.constant(kNoTime),
                  code_.failure(std::string(kHasNoTime)));
}

ir::Int PipelineBuilder::time_before(Nanos span, Nanos earliest) const {
  ir::Int now = code_.now();
  if (clock_ != Clock::Usual || earliest + span > kEarliestUsualTime)
    now = code_.select(now, ir::Condition::Less, code_.constant(earliest + span),
                       code_.constant(earliest + span), now);
  return code_.binary(ir::Op::Subtract, now, span);
}

RowKeyValues PipelineBuilder::key(lower::Expressions& values, const std::vector<Expr>& columns) {
  RowKeyValues key;
  for (const Expr& column : columns) {
    key.values.push_back(values.value_of(column));
    const auto part = plan::part_read(column, plan::side_of(step().inlet->port), edge().schema);
    if (part && column->type != Type::Tuple) {
      key.cells.push_back(input_.cells[*part]);
      continue;
    }
    const auto known = std::ranges::find_if(computed_keys_,
                                            [&](const auto& each) { return plan::same(each.first, column); });
    key.cells.push_back(
        known != computed_keys_.end()
            ? known->second
            : computed_keys_.emplace_back(column, Cell::of(code_.settled(key.values.back()))).second);
  }
  return key;
}

void PipelineBuilder::note_lookup(const KeyTable& table, const RowKeyValues& key) {
  if (key.cells.empty() || std::ranges::count(input_lookups_, &table, &InputLookup::table) != 0) return;
  const std::vector<Cell>& input = rows_.front().row.cells;
  InputLookup lookup{&table, {}};
  for (std::size_t i = 0; i < key.cells.size(); ++i) {
    const Scalar& value = key.values[i];
    if (const auto cell = std::ranges::find(input, key.cells[i].load, &Cell::load); cell != input.end()) {
      lookup.key.emplace_back(static_cast<std::size_t>(cell - input.begin()));
    } else if (value.type == Type::String && !value.null && code_.constant_in(value.word) &&
               code_.constant_in(value.size)) {
      lookup.key.emplace_back(value);
    } else {
      return;
    }
  }
  input_lookups_.push_back(std::move(lookup));
}

// Only the latest lookup in a table is kept, as an insertion may remove any record that is not yet used.
// Where the earlier lookup has surely been made, the optimizer removes the test.
ir::Int PipelineBuilder::record(SharedKeys& keys, const RowKeyValues& key, SharedKeys::Missing missing) {
  note_lookup(keys.table(), key);
  const auto earlier = lookups_.find(&keys);
  if (earlier == lookups_.end() ||
      !std::ranges::equal(earlier->second.key, key.cells, {}, &Cell::load, &Cell::load))
    lookups_[&keys] = {key.cells, code_.zeroed_variable(), code_.copy<ir::Int>(code_.constant(0))};
  Lookup& lookup = lookups_.at(&keys);
  const ir::Label done = code_.label();
  code_.branch_if(lookup.is_done, done);
  const ir::Int found = keys.emit_find(code_, key.values, missing);
  if (missing == SharedKeys::Missing::Insert) code_.mark_record(found);
  code_.assign(lookup.record, found);
  code_.bind(done);
  code_.assign(lookup.is_done, code_.constant(1));
  const auto pinned = [&] {
    const auto record = code_.copy<ir::Int>(lookup.record);
    code_.assign(lookup.record, record);
    return record;
  };
  if (missing == SharedKeys::Missing::Insert && lookup.may_be_null) {
    const ir::Label is_missing = code_.label();
    code_.branch_unless(pinned(), is_missing);
    code_.cold_block(is_missing,
                     [&] { code_.assign(lookup.record, keys.emit_find(code_, key.values, missing)); });
  }
  lookup.may_be_null |= missing == SharedKeys::Missing::Null;
  return pinned();
}

Scalar PipelineBuilder::lasting(Scalar value, Strings strings) {
  value = code_.settled(std::move(value));
  if (strings == Strings::Always || (!value.type.is_bytes() && value.members.empty())) return value;
  const auto frees_strings = [&](const Schedule::Step& later) {
    const Operator* const other = later.inlet->owner;
    return strings == Strings::InState ? other == &owner()
                                       : other->node().is<plan::TableInsert, plan::TableUpdate>();
  };
  if (strings != Strings::Fleeting &&
      std::ranges::none_of(std::span(schedule_.steps).subspan(step_ + 1), frees_strings))
    return value;
  for (Scalar& member : value.members) member = lasting(member, strings);
  if (!value.type.is_bytes()) return value;
  const ir::Int size = code_.select(code_.is_null(value.null), ir::Condition::Equal, code_.constant(0),
                                    value.size, code_.constant(0));
  value.word = code_.call_pure<copy_to_arena>(lower::kContext, value.word, size);
  return value;
}

PipelineRow PipelineBuilder::outputs(lower::Expressions& values, Strings strings, const RowKeyValues& key) {
  filter(values, owner().node().condition);
  PipelineRow row;
  for (const Expr& output : owner().node().outputs) {
    if (const auto part = plan::part_read(output, plan::Expression::Kind::Input, edge().schema)) {
      std::ranges::copy(std::span(input_.cells).subspan(*part, output->type.parts()),
                        std::back_inserter(row.cells));
    } else if (output->kind == plan::Expression::Kind::Key && !output->type.is_nested() &&
               output->type != Type::Double) {
      row.cells.push_back(key.cells[output->index]);
    } else {
      row.add(lasting(values.value_of(output), strings));
    }
  }
  return row;
}

void PipelineBuilder::publish(PipelineRow row) {
  const Schedule::Row& published = schedule_.rows[*step().output];
  Outlet& outlet = *published.outlet;
  const ir::Int is_present = code_.zeroed_variable();
  code_.assign(is_present, code_.constant(1));
  if (published.is_handed_over) {
    const ir::Int flat = row.materialized(code_, outlet.layout(), parts_read_by(outlet.readers()));
    &outlet == &owner().outlet() ? code_.call_out<publish_now>(code_.pointer(&outlet), flat)
                                 : code_.call_out<publish_queued>(code_.pointer(&outlet), flat);
  } else if (outlet.is_counted()) {
    code_.count(code_.fixed(&outlet.rows()));
  }
  rows_.push_back({std::move(row), is_present});
}

void PipelineBuilder::call_operator() {
  call_publisher([&] { code_.call_out<deliver>(code_.pointer(step().inlet->receiver), flat_input()); });
}

// With no row waiting, the published rows may go straight on. Otherwise they are queued, as by
// Scheduler::suspend_direct_calls.
void PipelineBuilder::call_publisher(const std::function<void()>& emit_call) {
  if (waiting_steps(step_ + 1).empty()) return emit_call();
  const ir::Address waiting_count = code_.fixed(&owner().execution_context().scheduler.waiting_count());
  code_.increase(waiting_count, 1);
  emit_call();
  code_.increase(waiting_count, -1);
  has_called_host_ = true;
  exit_if_woken();
}

void PipelineBuilder::exit_if_woken() {
  const std::vector<Schedule::Step> waiting = waiting_steps(step_ + 1);
  if (waiting.empty()) return;
  const ir::Label woken = code_.label();
  code_.branch_if(code_.load(code_.fixed(&owner().execution_context().scheduler.waiting_count())), woken);
  code_.cold_block(woken, [&] {
    queue_rows_of(waiting);
    code_.jump(end_);
  });
}

std::vector<Schedule::Step> PipelineBuilder::waiting_steps(std::size_t first) const {
  std::vector<Schedule::Step> waiting;
  std::ranges::copy_if(std::span(schedule_.steps).subspan(first), std::back_inserter(waiting),
                       [&](const Schedule::Step& later) { return later.row < rows_.size(); });
  return waiting;
}

// Each row goes to the front of its queues, so the newest goes first.
void PipelineBuilder::queue_rows_of(const std::vector<Schedule::Step>& steps) {
  std::map<std::size_t, std::vector<Inlet*>> readers_by_row;
  for (const Schedule::Step& waiting : steps) readers_by_row[waiting.row].push_back(waiting.inlet);
  for (const auto& [row, readers] : std::views::reverse(readers_by_row)) {
    const ir::Label is_absent = code_.label();
    code_.branch_unless(rows_[row].is_present, is_absent);
    Outlet* const outlet = schedule_.rows[row].outlet;
    const ir::Int flat = rows_[row].row.materialized(code_, outlet->layout(), parts_read_by(readers));
    code_.call_out<queue_first>(code_.pointer(outlet), flat, code_.pointer(&code_.keep(readers)));
    code_.bind(is_absent);
  }
}

}  // namespace weir
