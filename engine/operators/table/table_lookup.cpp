#include "operators/table/table_lookup.hpp"

namespace weir {

using lower::Status;

TableLookupOperator::TableLookupOperator(const OperatorSetup& setup, const plan::TableLookup& lookup)
    : Operator(setup),
      lookup_(lookup),
      table_(setup.execution_context.tables[lookup.table]),
      is_by_key_(!lookup.index && !lookup.values.empty()),
      key_(table_.key_layout(lookup.index).words()) {
  lower::Emitter code;
  lower::Expressions values(code, lower::input_columns(code, input()));
  values.filter(lookup.precondition);
  if (!lookup.values.empty())
    table_.key_layout(lookup.index)
        .emit_encoding(values, lookup.values, lower::KeyLayout::Use::Join, code.fixed(key_.data()));
  probe_ = compile(code);
}

std::optional<std::span<const Slot>> TableLookupOperator::find_others(Status status, const std::byte* row) {
  if (status == Status::Skipped) return std::span<const Slot>();
  if (status != Status::Done) {
    drop(status, probe_, input(), row);
    return std::nullopt;
  }
  if (lookup_.index) {
    table_.find_by_index(*lookup_.index, key_.data(), slots_);
  } else {
    table_.find_all(slots_);
  }
  return slots_;
}

lower::Supplier TableLookupOperator::row_and_stored_row(lower::Emitter& code, const RowLayout& first,
                                                        const RowLayout& second) {
  return [&](const plan::Expression& column) {
    const bool is_second = column.kind == plan::Expression::Kind::RightInput;
    return code.load_column({code.row(is_second ? 1 : 0)}, (is_second ? second : first)[column.index],
                            nullable_if(column.may_be_null));
  };
}

}  // namespace weir
