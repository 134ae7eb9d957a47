#include "operators/over/sliding_frame.hpp"

#include "functions/aggregate/sliding_sum.hpp"
#include "jit/interpreter.hpp"

namespace weir {

using ir::Address;
using ir::Condition;
using lower::FrameChain;
using lower::FrameEntry;

SlidingFrame::SlidingFrame(const std::vector<plan::Expr>& keys,
                           const std::vector<plan::Aggregate>& aggregates, KernelContext& context,
                           const KernelCompiler& compile)
    : FrameState(keys, aggregates, lower::Lifetime::Sliding, context) {
  lower::Emitter code;
  aggregation().emit_remove({code, {code.row(0)}, {code.row(1)}});
  remove_ = compile(code);
}

void SlidingFrame::save(const StateWriter& state, const std::string& role) const {
  FrameState::save(state, role);
  const RowLayout& arguments = aggregation().arguments();
  lower::KeyCodec keys(partitions().key_layout(), context());
  Schema schema = concatenated(partitions().key_layout().schema(), arguments.schema());
  schema.push_back({"time", Type::Timestamp});
  StateRows rows = state.add(role + ":rows", schema);
  for_each_entry([&](FrameEntry* entry) {
    const KeyWord* key = partitions().table().key(entry->slot);
    rows.add(RowPart(keys, key), RowPart(arguments, bytes_of(entry)), entry->time);
  });
}

// Adding the rows again rebuilds the lists. The sums are then overwritten with their saved totals, whose last
// bits depend on rows that have left.
void SlidingFrame::restore(const StateReader& state, const std::string& role) {
  lower::Emitter code;
  aggregation().emit_add(emit_site(code));
  const auto interpreter = ir::make_interpreter();
  const lower::Kernel add = code.finish(*interpreter);
  lower::KeyCodec keys(partitions().key_layout(), context());
  for (const StateRow& row : state.rows(role + ":rows")) {
    aggregation().arguments().write(spare(), std::span(row).subspan(keys.row_layout().columns().size()));
    link(keyed().slot_of(keys.encode(row)), integer_at(row, row.size() - 1));
    renew_spare();
    add.run(context());
  }
  FrameState::restore(state, role);
}

void SlidingFrame::emit_remove_oldest(lower::Emitter& code, Address state, Address entry) const {
  const ir::Label stale = code.label();
  code.store(state + offsetof(FrameChain, oldest), code.load(entry + offsetof(FrameEntry, next)));
  aggregation().emit_remove({code, state, entry}, stale);
  if (aggregation().sums_to_rebuild().empty()) return;
  code.cold_block(stale, [&] {
    code.call<rebuild_stale_sums>(code.constant(ir::to_word(&aggregation())), code.pointer_to(state));
  });
}

void rebuild_stale_sums(const lower::Aggregation* aggregation, std::byte* state) noexcept {
  for (const auto& [offset, argument] : aggregation->sums_to_rebuild()) {
    auto* sum = reinterpret_cast<SlidingSum*>(state + offset);
    if (!sum->is_stale()) continue;
    *sum = {};
    for (FrameEntry* entry = chain_in(state).oldest; entry != nullptr; entry = entry->next) {
      if (!argument.is_null(bytes_of(entry)))
        SlidingSum::change(sum, argument.load<double>(bytes_of(entry)), 1);
    }
  }
}

void QueuedFrame::emit_drop_before(lower::Emitter& code, ir::Int oldest_kept, ir::Label slow_path) const {
  const ir::Label next = code.label();
  const ir::Label done = code.label();
  code.bind(next);
  const Address cursor = code.fixed(&entries_.front_cursor());
  const Address entry{code.load(cursor + offsetof(EntryQueue::Cursor, entry))};
  code.branch_if(entry.base, Condition::Equal, code.dereference(spare()).base, done);
  code.branch_unless(code.load(entry + offsetof(FrameEntry, time)), Condition::Less, oldest_kept, done);
  const ir::Int after = code.pointer_to(entry + entries_.entry_size());
  code.branch_if(after, Condition::Equal, code.load(cursor + offsetof(EntryQueue::Cursor, page_end)),
                 slow_path);
  code.branch_unless(code.load(entry + offsetof(FrameEntry, next)), slow_path);
  code.store(cursor + offsetof(EntryQueue::Cursor, entry), after);
  const KeyTable& table = partitions().table();
  const ir::Int record =
      table.emit_record(code, code.load(entry + offsetof(FrameEntry, slot), ir::Width::U32));
  emit_remove_oldest(code, Address{record} + table.payload_offset(), entry);
  code.jump(next);
  code.bind(done);
}

void QueuedFrame::emit_page_end_check(lower::Emitter& code, ir::Label slow_path) const {
  code.branch_if(code.pointer_to(code.dereference(spare()) + entries_.entry_size()), Condition::Equal,
                 code.dereference(entries_.spare_cursor().page_end).base, slow_path);
}

Address QueuedFrame::emit_enqueue(lower::Emitter& code, Address state) const {
  const Address entry = code.dereference(spare());
  const Address newest{code.load(state + offsetof(FrameChain, newest))};
  code.store(entry + offsetof(FrameEntry, next), code.constant(0));
  code.store(entry + offsetof(FrameEntry, time),
             code.load(lower::Emitter::in_context(offsetof(KernelContext, now))));
  code.store(entry + offsetof(FrameEntry, slot),
             code.load(newest + offsetof(FrameEntry, slot), ir::Width::U32), ir::Width::U32);
  code.store(newest + offsetof(FrameEntry, next), entry.base);
  code.store(state + offsetof(FrameChain, newest), entry.base);
  const ir::Int after = code.pointer_to(entry + entries_.entry_size());
  code.store(code.fixed(&entries_.spare_cursor()) + offsetof(EntryQueue::Cursor, entry), after);
  code.store(code.fixed(static_cast<const void*>(&spare())), after);
  return entry;
}

}  // namespace weir
