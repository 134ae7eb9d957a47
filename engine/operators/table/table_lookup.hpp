// The base of the operators that look up a table's rows for each input row: joins, UPDATE and DELETE.
#pragma once

#include "operators/core/operator.hpp"

namespace weir {

/// The kernels of a derived class take the input row first, and the table's row second.
class TableLookupOperator : public Operator {
 protected:
  TableLookupOperator(const OperatorSetup& setup, const plan::TableLookup& lookup);

  StoredTable& table() const { return table_; }

  /// Returns the slots of the candidate rows, in key order and valid until the next call. If the lookup
  /// fails, it reports a row error and returns nothing.
  std::optional<std::span<const Slot>> find(const std::byte* row) {
    const lower::Status status = probe_.run(context(), &row);
    if (status != lower::Status::Done || !is_by_key_) [[unlikely]]
      return find_others(status, row);
    only_ = table_.find(key_.data());
    return std::span(&only_, only_ == StoredTable::kAbsent ? 0 : 1);
  }

  lower::Supplier both_rows(lower::Emitter& code) const {
    return row_and_stored_row(code, input(), table_.layout());
  }

 public:
  /// Supplies Input from a kernel's first row, and RightInput from its second.
  static lower::Supplier row_and_stored_row(lower::Emitter& code, const RowLayout& first,
                                            const RowLayout& second);

 private:
  std::optional<std::span<const Slot>> find_others(lower::Status status, const std::byte* row);

  const plan::TableLookup& lookup_;
  StoredTable& table_;
  bool is_by_key_;
  std::vector<KeyWord> key_;
  lower::Kernel probe_;
  Slot only_ = 0;
  std::vector<Slot> slots_;
};

}  // namespace weir
