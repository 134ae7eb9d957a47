// The join of a stream with a table.
#include "operators/table/table_lookup.hpp"

namespace weir {
namespace {

using lower::Status;

class TableJoin final : public TableLookupOperator {
 public:
  explicit TableJoin(const OperatorSetup& setup)
      : TableLookupOperator(setup, setup.node.as<plan::TableJoin>()->lookup,
                            setup.node.as<plan::TableJoin>()->takes_one_match),
        join_(*node().as<plan::TableJoin>()),
        scheduler_(setup.execution_context.scheduler),
        all_null_(table().layout().size()) {
    for (const Column& column : table().layout().columns()) column.write(all_null_.data(), {});
    matched_ = compile_output(join_.lookup.rest);
    if (join_.keeps_unmatched) unmatched_ = compile_output(nullptr);
  }

  void receive(const std::byte* row) override {
    if (join_.path_to_writes.empty()) [[likely]]
      return join(row);
    // The operators between this join and its writes to the table run after each row, so that the next row
    // sees the writes. Suspending direct calls also keeps a write from running while the matches are being
    // read.
    scheduler_.suspend_direct_calls();
    join(row);
    scheduler_.run_early(join_.path_to_writes);
    scheduler_.resume_direct_calls();
  }

  bool can_inline(std::size_t /*port*/) const override {
    return can_inline_lookup() && (join_.path_to_writes.empty() || !join_.lookup.index);
  }

  void emit_row(PipelineBuilder& pipeline, std::size_t /*port*/) override {
    lower::Emitter& code = pipeline.code();
    ir::Address stored;
    const lower::Supplier supplier = with_stored_row(code, pipeline.columns(), table().layout(), stored);
    lower::Expressions matching(code, supplier);
    const ir::Label no_match = join_.keeps_unmatched ? code.label() : pipeline.skip();
    stored = table().row_in(emit_lookup(pipeline, matching, no_match));
    if (join_.lookup.rest) matching.branch_unless_true(join_.lookup.rest, no_match);
    if (join_.keeps_unmatched) {
      const auto row = code.copy<ir::Int>(code.pointer_to(stored));
      code.cold_block(no_match, [&] { code.assign(row, code.pointer(all_null_.data())); });
      stored = {code.copy<ir::Int>(row)};
    }
    lower::Expressions values(code, supplier);
    pipeline.publish(pipeline.outputs(values, PipelineBuilder::Strings::InTable));
  }

  // Joins that read one stream have the same newest rows queued, so they keep in step by counting from the
  // end of their queues.
  void take_waiting_rows() override {
    std::vector<const std::byte*>& waiting = inlet(0).waiting;
    while (taken_ + held_back_ < waiting.size()) {
      const std::byte* row = waiting[taken_++];
      for (const Rank other : join_.lockstep_joins) scheduler_.hold_back(other, waiting.size() - taken_);
      const Arena::Scope scratch = scratch_of_row();
      receive(row);
    }
    if (taken_ < waiting.size()) return;
    waiting.clear();
    taken_ = 0;
  }

  void hold_back(std::size_t rows) override { held_back_ = rows; }

 private:
  static constexpr Status kNoMatch{-1};

  lower::Kernel compile_output(const plan::Expr& match) {
    lower::Emitter code;
    lower::Expressions values(code, both_rows(code));
    values.filter(match, kNoMatch);
    emit_output(values);
    return compile(code);
  }

  [[gnu::always_inline]] void join(const std::byte* row) {
    const auto slots = find(row);
    if (!slots) return;
    bool needs_row_of_nulls = join_.keeps_unmatched;
    for (const Slot slot : *slots) {
      const Arena::Scope scratch = scratch_of_row();
      const std::array rows{row, table().row(slot)};
      const Status status = matched_.run(context(), rows.data());
      if (status == kNoMatch) continue;
      needs_row_of_nulls = false;
      publish_or_drop(status, matched_, row);
      if (join_.takes_one_match) return;
    }
    if (!needs_row_of_nulls) return;
    const std::array<const std::byte*, 2> rows{row, all_null_.data()};
    publish_or_drop(unmatched_.run(context(), rows.data()), unmatched_, row);
  }

  const plan::TableJoin& join_;
  Scheduler& scheduler_;
  std::vector<std::byte> all_null_;
  std::size_t taken_ = 0;
  std::size_t held_back_ = 0;
  lower::Kernel matched_;
  lower::Kernel unmatched_;
};

}  // namespace

std::unique_ptr<Operator> make_table_join(const OperatorSetup& setup) {
  return std::make_unique<TableJoin>(setup);
}

}  // namespace weir
