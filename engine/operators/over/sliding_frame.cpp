#include "operators/over/sliding_frame.hpp"

#include "functions/aggregate/sliding_sum.hpp"
#include "jit/interpreter.hpp"

namespace weir {

namespace {

// Adds up a key's stale sums again from its entries. A sum is stale when the rounding error that departed
// rows may have left is large beside its value.
void rebuild_stale_sums(const lower::Aggregation* aggregation, std::byte* state) noexcept {
  for (const lower::SumToRebuild& stale : aggregation->sums_to_rebuild()) {
    auto* sum = reinterpret_cast<SlidingSum*>(state + stale.offset);
    if (!sum->is_stale()) continue;
    *sum = {};
    for_each_entry_of(*aggregation, state, [&](const std::byte* entry) {
      if (!stale.argument.is_null(entry)) SlidingSum::change(sum, stale.argument.load<double>(entry), 1);
    });
  }
}

}  // namespace

Schema SlidingFrame::row_schema() const {
  return concatenated(concatenated(partitions().key_layout().schema(), aggregation().arguments().schema()),
                      {{"time", Type::Timestamp}});
}

void SlidingFrame::save(const StateWriter& state, const std::string& role) const {
  FrameState::save(state, role);
  lower::KeyCodec keys(partitions().key_layout(), context());
  StateRows rows = state.add(role + ":rows", row_schema());
  for_each_entry([&](const std::byte* key_state, const std::byte* entry, Nanos time) {
    rows.add(RowPart(keys, states().key_of(key_state)), RowPart(aggregation().arguments(), entry), time);
  });
}

// Adding the rows again rebuilds the lists. The sums are then overwritten with their saved totals, whose last
// bits depend on rows that have left.
void SlidingFrame::restore(const StateReader& state, const std::string& role) {
  lower::Emitter code;
  aggregation().emit_add({code, {ir::Program::kFirst}, {ir::Program::kSecond}});
  const lower::Kernel add = code.finish(*ir::make_interpreter());
  lower::KeyCodec keys(partitions().key_layout(), context());
  for (const StateRow& row : state.rows(role + ":rows")) {
    std::byte* const key_state = states().start(keys.encode(row));
    std::byte* const entry = append(key_state, integer_at(row, row.size() - 1));
    keep_values(aggregation().arguments(), std::span(row).subspan(keys.row_layout().columns().size()), entry,
                context().pool);
    add.run_on(context(), key_state, entry);
  }
  FrameState::restore(state, role);
}

void SlidingFrame::emit_remove_oldest(lower::Emitter& code, ir::Address state, ir::Address entry) const {
  const ir::Label stale = code.label();
  code.store(state + offsetof(lower::FrameChain, oldest),
             code.load(entry + offsetof(lower::FrameEntry, next)));
  aggregation().emit_remove({code, state, entry}, stale);
  if (!aggregation().sums_to_rebuild().empty())
    code.cold_block(
        stale, [&] { code.call<rebuild_stale_sums>(code.pointer(&aggregation()), code.pointer_to(state)); });
  emit_release_strings(code, aggregation().arguments(), entry);
}

FrameState::Results SlidingFrame::emit_fill(const lower::AccumulatorTarget& site,
                                            const lower::Aggregation::Arguments& arguments) const {
  const RowLayout& layout = aggregation().arguments();
  aggregation().emit_entry(site.code, arguments, site.entry);
  emit_keep_strings(site.code, layout, site.entry);
  // An accumulator may point to a value's bytes, so it must be given the entry's copy.
  return emit_add(site, layout.strings().empty() ? arguments : aggregation().loaded_arguments(site));
}

}  // namespace weir
