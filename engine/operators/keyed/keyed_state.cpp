#include "operators/keyed/keyed_state.hpp"

#include <algorithm>

#include "base/memory/give_back.hpp"

namespace weir {

namespace {

std::vector<std::byte> with_stamp(Nanos stamp, const std::vector<std::byte>& state) {
  std::vector<std::byte> part(sizeof stamp);
  Place{}.store(part.data(), stamp);
  return concatenated(part, state);
}

ir::Address stamp_in(ir::Address state) { return {state.base, state.offset - std::int64_t{sizeof(Nanos)}}; }

void keep_row_strings(KernelContext* context, const RowLayout* layout, std::byte* row) {
  keep_strings(*layout, row, context->pool);
}
void release_row_strings(KernelContext* context, const RowLayout* layout, std::byte* row) noexcept {
  release_strings(*layout, row, context->pool);
}

}  // namespace

KeyedState::KeyedState(SharedKeys& keys, const std::vector<plan::Expr>& columns, std::vector<std::byte> blank,
                       KernelContext& context, Options options)
    : keys_(keys),
      key_layout_(columns),
      blank_(std::move(blank)),
      context_(context),
      options_(std::move(options)),
      offset_(keys.add_part(with_stamp(kAbsent, blank_)) + sizeof(Nanos)) {}

Nanos KeyedState::oldest_alive() const {
  return options_.lifetime ? std::max(context_.now, kBeforeClock + *options_.lifetime) - *options_.lifetime
                           : kBeforeClock;
}

void KeyedState::make_blank(std::byte* state) {
  if (options_.release) options_.release(state);
  std::ranges::copy(blank_, state);
}

// The key is absent, or has expired.
void KeyedState::make_present(std::byte* state) {
  if (is_present(state)) {
    make_blank(state);
  } else {
    if (has_members()) members_.push_back(state);
    keys_.use(state - offset_);
    ++size_;
  }
  set_stamp(state, std::max(context_.now, kBeforeClock));
  if (options_.on_start) options_.on_start(state);
}

std::byte* KeyedState::start(const KeyWord* key) {
  std::byte* const state = keys_.find_or_insert(key) + offset_;
  if (!is_present(state)) make_present(state);
  return state;
}

void KeyedState::start_in_kernel(KeyedState* self, std::byte* state) {
  self->make_present(state);
  if (self->options_.lifetime) self->set_timer(self->context_.now);
}

void KeyedState::renew(Slot slot) { start_in_kernel(this, at(slot)); }

void KeyedState::erase(std::byte* state) {
  make_blank(state);
  set_stamp(state, kAbsent);
  keys_.stop_using(state - offset_);
  --size_;
}

void KeyedState::clear() {
  for (std::byte* state : members_) erase(state);
  members_.clear();
  keys_.collect();
}

void KeyedState::forget_all() {
  give_back(members_);
  size_ = 0;
}

// The next sweep comes when the newest key would expire, so each key that survives it has had a row since
// this one.
void KeyedState::sweep_if_due() {
  if (!options_.lifetime || !options_.timer->fire_if_due(context_.now)) return;
  Nanos newest = kAbsent;
  std::erase_if(members_, [&](std::byte* state) {
    const bool is_before_clock = stamp_of(state) == kBeforeClock;
    if (is_before_clock) set_stamp(state, context_.now);
    const bool has_expired = !is_before_clock && shifted(stamp_of(state), *options_.lifetime) <= context_.now;
    if (has_expired) erase(state);
    newest = std::max(newest, stamp_of(state));
    return has_expired;
  });
  if (!members_.empty()) set_timer(newest);
  keys_.collect();
}

void KeyedState::emit_presence_test(PipelineBuilder& pipeline, ir::Address state, ir::Label absent) const {
  lower::Emitter& code = pipeline.code();
  const ir::Int oldest = options_.lifetime ? pipeline.time_before(*options_.lifetime, kBeforeClock)
                                           : code.constant(kBeforeClock);
  code.branch_if(code.load(stamp_in(state)), ir::Condition::Less, oldest, absent);
}

void KeyedState::emit_renewal(PipelineBuilder& pipeline, ir::Address state) const {
  if (options_.lifetime) pipeline.code().store(stamp_in(state), pipeline.time_before(0, kBeforeClock));
}

ir::Address KeyedState::emit_place(PipelineBuilder& pipeline, const RowKeyValues& key) const {
  return ir::Address{pipeline.record(keys_, key, SharedKeys::Missing::Insert)} + offset_;
}

void KeyedState::emit_start_if_absent(PipelineBuilder& pipeline, ir::Address state,
                                      const std::function<void()>& before_start,
                                      const std::function<void(ir::Address)>& after_start) {
  lower::Emitter& code = pipeline.code();
  const ir::Label absent = code.label();
  emit_presence_test(pipeline, state, absent);
  code.cold_block(absent, [&] {
    if (before_start) before_start();
    code.call_out<start_in_kernel>(code.pointer(this), code.pointer_to(state));
    if (after_start) after_start(state);
  });
}

void KeyedState::emit_erase_if_present(PipelineBuilder& pipeline, ir::Address state) {
  lower::Emitter& code = pipeline.code();
  const ir::Label absent = code.label();
  emit_presence_test(pipeline, state, absent);
  code.call_out<erase_in_kernel>(code.pointer(this), code.pointer_to(state));
  code.bind(absent);
}

ir::Address KeyedState::emit_state(PipelineBuilder& pipeline, const RowKeyValues& key,
                                   const std::function<void()>& before_start,
                                   const std::function<void(ir::Address)>& after_start) {
  const ir::Address state = emit_place(pipeline, key);
  emit_start_if_absent(pipeline, state, before_start, after_start);
  emit_renewal(pipeline, state);
  return state;
}

ir::Address KeyedState::emit_find(PipelineBuilder& pipeline, const RowKeyValues& key,
                                  ir::Label absent) const {
  const ir::Int record = pipeline.record(keys_, key, SharedKeys::Missing::Null);
  pipeline.code().branch_unless(record, absent);
  emit_presence_test(pipeline, ir::Address{record} + offset_, absent);
  return ir::Address{record} + offset_;
}

lower::Scalar KeyedState::emit_key_column(lower::Emitter& code, const RowKeyValues& key, std::size_t index,
                                          ir::Address state) const {
  const lower::Scalar& given = key.values[index];
  return given.type.contains(Type::Double) ? key_layout_.emit_column(code, index, key_of(state)) : given;
}

void KeyedState::save_stamps(const StateWriter& state, const std::string& role) const {
  if (!options_.lifetime) return;
  lower::KeyCodec keys(key_layout_, context_);
  StateRows rows = state.add(role, concatenated(key_layout_.schema(), {{"time", Type::Timestamp}}));
  for_each([&](const std::byte* each) {
    rows.add(RowPart(keys, key_of(each)), stamp_of(each) == kBeforeClock ? kNoTime : stamp_of(each));
  });
}

void KeyedState::restore_stamps(const StateReader& state, const std::string& role) {
  if (!options_.lifetime) return;
  lower::KeyCodec keys(key_layout_, context_);
  Nanos newest = kNoTime;
  for (const StateRow& row : state.rows(role)) {
    const Nanos time = integer_at(row, row.size() - 1);
    set_stamp(start(keys.encode(row)), std::max(time, kBeforeClock));
    newest = std::max(newest, time);
  }
  if (!members_.empty()) set_timer(newest);
}

void emit_keep_strings(lower::Emitter& code, const RowLayout& layout, ir::Address row) {
  if (!layout.strings().empty())
    code.call_out<keep_row_strings>(lower::kContext, code.pointer(&layout), code.pointer_to(row));
}

void emit_release_strings(lower::Emitter& code, const RowLayout& layout, ir::Address row) {
  if (!layout.strings().empty())
    code.call<release_row_strings>(lower::kContext, code.pointer(&layout), code.pointer_to(row));
}

}  // namespace weir
