#include "operators/over/queued_frame.hpp"

namespace weir {

using ir::Address;
using ir::Condition;
using lower::FrameChain;
using lower::FrameEntry;

QueuedFrame::QueuedFrame(SharedKeys& table, const std::vector<plan::Expr>& keys,
                         const std::vector<plan::Aggregate>& aggregates, KernelContext& context,
                         ir::Backend& backend, std::function<void(std::byte*)> on_start, std::size_t extra)
    : SlidingFrame(table, keys, keyed_aggregation(aggregates, lower::Lifetime::Sliding), context,
                   {.on_start =
                        [on_start = std::move(on_start)](std::byte* state) {
                          // The first entry is linked like any other, as `oldest` lies where an entry's
                          // `next` would.
                          chain_in(state).newest = entry_at(state);
                          on_start(state);
                        }}),
      entries_(extra_offset() + extra, context.pool) {
  static_assert(offsetof(FrameChain, oldest) == offsetof(FrameEntry, next));
  lower::Emitter code;
  emit_remove_oldest(code, {ir::Program::kFirst}, {ir::Program::kSecond});
  remove_ = code.finish(backend);
}

void QueuedFrame::for_each_entry(const VisitEntry& visit) const {
  entries_.for_each([&](std::byte* entry) { visit(trailer_of(entry).state, entry, trailer_of(entry).time); });
}

std::byte* QueuedFrame::append(std::byte* state, Nanos time) {
  std::byte* const entry = entries_.spare();
  entries_.push();
  entry_at(entry)->next = nullptr;
  trailer_of(entry) = {time, state};
  std::exchange(chain_in(state).newest, entry_at(entry))->next = entry_at(entry);
  return entry;
}

Address QueuedFrame::emit_enqueue(lower::Emitter& code, Address state, ir::Int time) {
  const Address cursor = code.fixed(&entries_.spare_cursor());
  const Address entry{code.load(cursor + offsetof(EntryQueue::Cursor, entry))};
  const ir::Int after = code.pointer_to(entry + entries_.entry_size());
  const ir::Label ends_page = code.label();
  code.branch_if(after, Condition::Equal, code.load(cursor + offsetof(EntryQueue::Cursor, page_end)),
                 ends_page);
  code.store(cursor + offsetof(EntryQueue::Cursor, entry), after);
  code.cold_block(ends_page, [&] { code.call_out<push_entry>(code.pointer(&entries_)); });
  const Address trailer = entry + aggregation().entry_size();
  code.store(entry + offsetof(FrameEntry, next), code.constant(0));
  code.store(trailer + offsetof(Trailer, time), time);
  code.store(trailer + offsetof(Trailer, state), code.pointer_to(state));
  code.store(Address{code.load(state + offsetof(FrameChain, newest))} + offsetof(FrameEntry, next),
             entry.base);
  code.store(state + offsetof(FrameChain, newest), entry.base);
  return entry;
}

void QueuedFrame::drop_front(QueuedFrame* frame) {
  std::byte* const entry = frame->entries_.front();
  std::byte* const state = frame->trailer_of(entry).state;
  if (entry_at(entry)->next == nullptr) {
    frame->states().erase(state);
    release_strings(frame->aggregation().arguments(), entry, frame->context().pool);
  } else {
    frame->remove_.run_on(frame->context(), state, entry);
  }
  frame->entries_.pop();
}

bool QueuedFrame::drop_before(Nanos oldest_kept) {
  while (!entries_.empty() && trailer_of(entries_.front()).time < oldest_kept) drop_front(this);
  return !entries_.empty();
}

// A key's last row, and the last row of a page, are left to `drop_front`.
void QueuedFrame::emit_drop_before(lower::Emitter& code, ir::Int oldest_kept) {
  const ir::Label next = code.label();
  const ir::Label is_last = code.label();
  const ir::Label done = code.label();
  code.bind(next);
  const Address cursor = code.fixed(&entries_.front_cursor());
  const Address entry{code.load(cursor + offsetof(EntryQueue::Cursor, entry))};
  const Address trailer = entry + aggregation().entry_size();
  code.branch_if(entry.base, Condition::Equal, code.dereference(entries_.spare_cursor().entry).base, done);
  code.branch_unless(code.load(trailer + offsetof(Trailer, time)), Condition::Less, oldest_kept, done);
  const ir::Int after = code.pointer_to(entry + entries_.entry_size());
  code.branch_if(after, Condition::Equal, code.load(cursor + offsetof(EntryQueue::Cursor, page_end)),
                 is_last);
  code.branch_unless(code.load(entry + offsetof(FrameEntry, next)), is_last);
  code.store(cursor + offsetof(EntryQueue::Cursor, entry), after);
  emit_remove_oldest(code, {code.load(trailer + offsetof(Trailer, state))}, entry);
  code.cold_block(is_last, [&] { code.call_out<drop_front>(code.pointer(this)); });
  code.jump(next);
  code.bind(done);
}

}  // namespace weir
