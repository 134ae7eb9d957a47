#pragma once

#include "operators/core/operator.hpp"

namespace weir {

/// An operator that looks up a table's rows for each of its own. Its other kernels take its row and then the
/// table's.
class TableLookupOperator : public Operator {
 protected:
  TableLookupOperator(const OperatorSetup& setup, const plan::TableLookup& lookup);

  StoredTable& table() const { return table_; }

  /// The rows that the index gives, in the order of their keys and valid until the next call. Nothing if the
  /// row has failed, which is reported.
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
