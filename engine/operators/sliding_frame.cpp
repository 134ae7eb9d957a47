#include "operators/sliding_frame.hpp"

#include "functions/sliding_sum.hpp"
#include "kernel/interpreter.hpp"

namespace weir {

using lower::FrameEntry;

SlidingFrame::SlidingFrame(const std::vector<plan::Expr>& keys,
                           const std::vector<plan::Aggregate>& aggregates, KernelContext& context,
                           const KernelCompiler& compile)
    : Frame(keys, aggregates, lower::Lifetime::Sliding, context) {
  lower::Emitter code;
  aggregation().emit_remove({code, {code.row(0)}, {code.row(1)}});
  remove_ = compile(code);
}

void SlidingFrame::save(const StateWriter& state, const std::string& role) const {
  Frame::save(state, role);
  const RowLayout& arguments = aggregation().arguments();
  lower::KeyCodec keys(partitions().key_layout(), context());
  Schema schema = concatenated(partitions().key_layout().schema(), arguments.schema());
  schema.push_back({"time", Type::Timestamp});
  const StateRows rows = state.add(role + ":rows", std::move(schema));
  for_each_entry([&](FrameEntry* entry) {
    const KeyWord* key = partitions().table().key(entry->slot);
    StateRow row = concatenated(keys.values_of(key), arguments.read(bytes_of(entry)));
    row.emplace_back(entry->time);
    rows.add(std::move(row));
  });
}

// Adding the rows again rebuilds the lists. Sums then get their saved totals, which depend in their last
// bits on rows that have left.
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
  Frame::restore(state, role);
}

void SlidingFrame::rebuild_stale_sums(std::byte* state) {
  for (const auto& [offset, argument] : aggregation().sums_to_rebuild()) {
    auto* sum = reinterpret_cast<SlidingSum*>(state + offset);
    if (!sum->is_stale()) continue;
    *sum = {};
    for (FrameEntry* entry = chain_in(state).oldest; entry != nullptr; entry = entry->next) {
      if (!argument.is_null(bytes_of(entry)))
        SlidingSum::change(sum, argument.load<double>(bytes_of(entry)), 1);
    }
  }
}

}  // namespace weir
