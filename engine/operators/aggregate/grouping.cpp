#include "operators/aggregate/grouping.hpp"

namespace weir {

namespace {

using Kind = plan::Expression::Kind;

// The result is meaningless for a row that has no valid window, but such a row is refused afterwards.
Nanos bound_of_window(const KernelContext* context, const Cadence* cadence, bool is_start) noexcept {
  const auto [start, end] = cadence->around(context->now);
  return low_half(is_start ? start : end);
}

}  // namespace

void Grouping::emit_preparation(lower::Emitter& code,
                                const std::function<void(lower::Expressions&)>& emit) const {
  const lower::Supplier columns = lower::input_columns(code, input());
  lower::Expressions values(code, [&](const plan::Expression& part) {
    if (part.kind == Kind::Input) return columns(part);
    const ir::Int cadence = code.constant(ir::to_word(&code.keep(group_.window->cadence)));
    return lower::Scalar{Type::Timestamp,
                         code.call<bound_of_window>(ir::Program::kContext, cadence,
                                                    code.constant(part.kind == Kind::WindowStart ? 1 : 0))};
  });
  values.filter(group_.filter);
  emit(values);
}

void Grouping::compile_preparation(const std::function<void(lower::Expressions&)>& emit) {
  lower::Emitter code;
  emit_preparation(code, emit);
  prepare_ = compile(code);
}

void Grouping::compile_closing(const KeyedAggregates& groups,
                               const std::function<ir::Address(lower::Emitter&)>& entry) {
  lower::Emitter code;
  const lower::AccumulatorTarget site{code, ir::Address{code.row(0)} + groups.table().payload_offset(),
                                      entry(code)};
  lower::Expressions values(code, [&](const plan::Expression& part) {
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

void Grouping::close(const KeyedAggregates& groups, Slot slot, Nanos start, const std::byte* entry) {
  const Arena::Scope scratch = scratch_of_row();
  start_ = start;
  end_ = context().now == kNoTime ? kNoTime : shifted(context().now, 1);
  const std::array rows{groups.table().record(slot), entry};
  const lower::Status status = close_.run(context(), rows.data());
  if (status == lower::Status::Done) return publish_output();
  if (status == lower::Status::Skipped) return;
  // The group's rows are gone, so the error shows its key instead.
  if (!codec_) codec_.emplace(groups.key_layout(), context());
  fail(close_.message_of(status), codec_->row_layout(), codec_->decode(groups.table().key(slot)));
}

bool Grouping::check_window_bounds(const Periods::Span& window, const std::byte* row) {
  if (window.start > kNoTime && window.end < kEndOfTime) return true;
  fail("the row's window reaches past the years 1677 to 2262, which a timestamp holds", input(), row);
  return false;
}

GrowingGroups::GrowingGroups(const OperatorSetup& setup, std::optional<Nanos> lifetime)
    : Grouping(setup),
      groups_(group().keys, group().aggregates, lower::Lifetime::Growing, context()),
      entry_(groups_.aggregation().entry_size()) {
  if (lifetime) idle_.emplace(*lifetime, groups_.table(), groups_.key_layout(), context(), new_timer());
}

lower::KeyLayout::Words GrowingGroups::emit_key_and_entry(lower::Expressions& values) const {
  return groups_.emit_preparation(values, values.code().fixed(entry_.data()));
}

void GrowingGroups::save(const StateWriter& state) const {
  groups_.save(state, "groups");
  if (idle_) idle_->save(state, "idle");
}

void GrowingGroups::restore(const StateReader& state) {
  groups_.restore(state, "groups");
  if (idle_) idle_->restore(state, "idle");
}

}  // namespace weir
