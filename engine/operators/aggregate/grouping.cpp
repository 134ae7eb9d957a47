#include "operators/aggregate/grouping.hpp"

#include <fmt/core.h>

#include "formats/value/value_text.hpp"

namespace weir {

namespace {

using Kind = plan::Expression::Kind;

// The result is meaningless for a row that has no valid window, but such a row is refused afterwards.
Nanos bound_of_window(const KernelContext* context, const Cadence* cadence, bool is_start) noexcept {
  const auto [start, end] = cadence->around(context->now);
  return low_half(is_start ? start : end);
}

// The total of a whole run may have no rows, unlike any other group.
lower::Scalar emit_unless_empty(const KeyedAggregates& groups, const lower::AccumulatorTarget& site,
                                const plan::Expression& result) {
  lower::Emitter& code = site.code;
  lower::Scalar value = code.variable(result.type);
  const ir::Label is_empty = code.label();
  code.branch_unless(code.load(site.state + groups.aggregation().rows().offset), is_empty);
  code.assign_with_null(value, groups.emit_part(site, result));
  code.bind(is_empty);
  return value;
}

}  // namespace

Grouping::Prepared Grouping::emit_preparation(PipelineBuilder& pipeline,
                                              const lower::Aggregation& aggregation) const {
  lower::Emitter& code = pipeline.code();
  const lower::Supplier columns = pipeline.columns();
  lower::Expressions values(code, [&](const plan::Expression& part) {
    if (part.kind == Kind::Input) return columns(part);
    return lower::Scalar{Type::Timestamp,
                         code.call<bound_of_window>(lower::kContext, code.pointer(&group_.window->cadence),
                                                    code.constant(part.kind == Kind::WindowStart ? 1 : 0))};
  });
  pipeline.filter(values, group_.filter);
  RowKeyValues key = pipeline.key(values, group_.keys);
  return {std::move(key), aggregation.emit_arguments(values)};
}

void Grouping::emit_bounds_check(PipelineBuilder& pipeline, Nanos before, Nanos after) {
  lower::Emitter& code = pipeline.code();
  pipeline.require_time();
  const ir::Label out_of_range = code.failure(std::string(kWindowOutOfRange));
  code.branch_if(code.now(), ir::Condition::LessEqual, code.constant(kNoTime + before), out_of_range);
  code.branch_if(code.now(), ir::Condition::GreaterEqual, code.constant(kEndOfTime - after), out_of_range);
}

lower::OwnTime Grouping::emit_placement(PipelineBuilder& pipeline, std::optional<ir::Address> state) {
  lower::Emitter& code = pipeline.code();
  if (!pipeline.may_be_late() || !gets_late_rows()) return {code.now()};
  const auto time = code.copy<ir::Int>(code.now());
  const ir::Label is_late = code.label();
  code.branch_if(code.load(lower::Emitter::in_context(offsetof(KernelContext, claimed_time))),
                 ir::Condition::Less, code.now(), is_late);
  code.cold_block(is_late, [&] {
    code.call_out<judge_late_row>(code.pointer(this), state ? code.pointer_to(*state) : code.constant(0),
                                  pipeline.flat_input());
    const ir::Int placed_at = code.load(code.fixed(&placed_at_));
    code.branch_if(placed_at, ir::Condition::Equal, code.constant(kNoTime), pipeline.skip());
    code.assign(time, placed_at);
  });
  return {code.copy<ir::Int>(time), true};
}

void Grouping::judge_late_row(Grouping* self, std::byte* state, const std::byte* row) {
  const KernelContext& context = self->context();
  self->placed_at_ = context.uses_own_times ? context.claimed_time : context.now;
  if (!context.uses_own_times) return;
  const OpenWindows open = self->place_late_row(context.claimed_time, state);
  if (open == OpenWindows::None || open == OpenWindows::InGap) self->placed_at_ = kNoTime;
  if (open == OpenWindows::All || open == OpenWindows::InGap) return;
  self->leave_out(
      fmt::format("its time is {}, and {}", timestamp_text(context.claimed_time),
                  open == OpenWindows::None ? "its window has closed"
                                            : "it counts only in those of its windows that are still open"),
      row, open == OpenWindows::None ? Dropped::Row : Dropped::Nothing);
}

void Grouping::compile_closing(const KeyedAggregates& groups) {
  lower::Emitter code;
  const lower::AccumulatorTarget site{code, {ir::Program::kFirst}, {ir::Program::kSecond}};
  lower::Expressions values(code, [&](const plan::Expression& part) {
    if (part.kind == Kind::Result && part.may_be_null && group_.keys.empty() &&
        group_.window->is_by_completion())
      return emit_unless_empty(groups, site, part);
    if (part.kind != Kind::WindowStart && part.kind != Kind::WindowEnd) return groups.emit_part(site, part);
    lower::Scalar bound =
        code.load_value(Type::Timestamp, code.fixed(part.kind == Kind::WindowStart ? &start_ : &end_));
    if (part.may_be_null)
      bound.null = lower::NullFlag{code.compare(bound.word, ir::Condition::Equal, code.constant(kNoTime))};
    return bound;
  });
  emit_output(values);
  close_ = compile(code);
}

void Grouping::close(const KeyedAggregates& groups, const std::byte* state, Nanos start,
                     const std::byte* entry) {
  const Arena::Scope scratch = scratch_of_row();
  start_ = start;
  end_ = context().now == kNoTime ? kNoTime : shifted(context().now, 1);
  const lower::Status status = close_.run_on(context(), state, entry);
  if (status == lower::Status::Done) return publish_output();
  if (status == lower::Status::Skipped) return;
  // The group's rows are gone, so the error shows its key instead.
  if (!codec_) codec_.emplace(groups.key_layout(), context());
  fail(close_.message_of(status), codec_->row_layout(), codec_->decode(groups.states().key_of(state)),
       Dropped::Result);
}

}  // namespace weir
