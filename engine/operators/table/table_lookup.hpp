// The base of the operators that look up a table's rows for each input row: joins, UPDATE and DELETE.
#pragma once

#include "operators/pipeline/pipeline_builder.hpp"

namespace weir {

/// The kernels of a derived class take the input row first, and the table's row second.
class TableLookupOperator : public Operator {
 public:
  void release_buffers() override;

 protected:
  TableLookupOperator(const OperatorSetup& setup, const plan::TableLookup& lookup,
                      bool takes_one_match = false);

  StoredTable& table() const { return table_; }

  /// Returns the slots of the candidate rows, in key order and valid until the next call. If the lookup
  /// fails, it reports a row error and returns nothing.
  std::optional<std::span<const Slot>> find(const std::byte* row) {
    const lower::Status status = probe_.run(context(), &row);
    if (status != lower::Status::Done || !is_by_key_) [[unlikely]]
      return find_others(status, row);
    return one_or_none(table_.find(key_.data()));
  }

  /// Whether `emit_lookup` can be used.
  bool can_inline_lookup() const;
  /// Emits the lookup, and returns the address of the only candidate's record. If there is none, the code
  /// jumps to `none`. If there are several, it passes the row to `receive` and ends the step.
  ir::Int emit_lookup(PipelineBuilder& pipeline, lower::Expressions& values, ir::Label none) const;

  lower::Supplier both_rows(lower::Emitter& code) const {
    return row_and_stored_row(code, input(), table_.layout());
  }

 public:
  /// Supplies Input through `columns`, and RightInput from the stored row at the address that `stored` has by
  /// then.
  static lower::Supplier with_stored_row(lower::Emitter& code, lower::Supplier columns,
                                         const RowLayout& layout, const ir::Address& stored);
  /// Supplies Input from a kernel's first row, and RightInput from its second.
  static lower::Supplier row_and_stored_row(lower::Emitter& code, const RowLayout& first,
                                            const RowLayout& second);

 private:
  std::span<const Slot> one_or_none(Slot slot) {
    only_ = slot;
    return {&only_, slot == StoredTable::kAbsent ? 0U : 1U};
  }
  std::optional<std::span<const Slot>> find_others(lower::Status status, const std::byte* row);

  const plan::TableLookup& lookup_;
  StoredTable& table_;
  bool is_by_key_;
  /// Whether one candidate is enough, so that the others need not be listed.
  bool takes_any_candidate_;
  std::vector<KeyWord> key_;
  lower::Kernel probe_;
  Slot only_ = 0;
  std::vector<Slot> slots_;
};

}  // namespace weir
