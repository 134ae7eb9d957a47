#include "operators/table/table_lookup.hpp"

#include "base/memory/give_back.hpp"

namespace weir {

using lower::Status;

TableLookupOperator::TableLookupOperator(const OperatorSetup& setup, const plan::TableLookup& lookup,
                                         bool takes_one_match)
    : Operator(setup),
      lookup_(lookup),
      table_(setup.execution_context.tables[lookup.table]),
      is_by_key_(!lookup.index && !lookup.values.empty()),
      takes_any_candidate_(takes_one_match && !lookup.rest),
      key_(table_.key_layout(lookup.index).words()) {
  lower::Emitter code;
  lower::Expressions values(code, lower::input_columns(code, input()));
  values.filter(lookup.precondition);
  if (!lookup.values.empty())
    table_.key_layout(lookup.index)
        .emit_encoding(values, lookup.values, lower::KeyLayout::Use::Join, code.fixed(key_.data()));
  probe_ = compile(code);
}

void TableLookupOperator::release_buffers() {
  Operator::release_buffers();
  give_back(slots_);
}

std::optional<std::span<const Slot>> TableLookupOperator::find_others(Status status, const std::byte* row) {
  if (status == Status::Skipped) return std::span<const Slot>();
  if (status != Status::Done) {
    drop(status, probe_, input(), row);
    return std::nullopt;
  }
  if (takes_any_candidate_ && lookup_.index)
    return one_or_none(table_.find_any_by_index(*lookup_.index, key_.data()));
  if (takes_any_candidate_) {
    slots_ = table_.lowest_slots(1);
  } else if (lookup_.index) {
    table_.find_by_index(*lookup_.index, key_.data(), slots_);
  } else {
    table_.find_all(slots_);
  }
  return slots_;
}

// A row with several candidates has its key computed again, which a host's function would notice.
bool TableLookupOperator::can_inline_lookup() const {
  const auto calls_host = [](const plan::Expr& value) {
    return value && plan::calls(value, Function::Native);
  };
  return is_by_key_ ||
         (!lookup_.values.empty() &&
          std::ranges::none_of(concatenated(lookup_.values, {lookup_.precondition}), calls_host));
}

ir::Int TableLookupOperator::emit_lookup(PipelineBuilder& pipeline, lower::Expressions& values,
                                         ir::Label none) const {
  lower::Emitter& code = pipeline.code();
  if (lookup_.precondition) values.branch_unless_true(lookup_.precondition, none);
  const RowKeyValues key = pipeline.key(values, lookup_.values);
  lower::KeyLayout::emit_match_test(code, key.values, none);
  pipeline.note_lookup(is_by_key_ ? table_.records() : table_.index_values(*lookup_.index), key);
  if (is_by_key_) {
    const ir::Int record = table_.records().emit_find(code, key.values);
    code.branch_unless(record, none);
    return record;
  }
  const ir::Label several = code.label();
  const ir::Int record = table_.emit_find_by_index(code, *lookup_.index, key.values, none, several);
  code.cold_block(several, [&] {
    pipeline.call_operator();
    code.jump(pipeline.skip());
  });
  return record;
}

lower::Supplier TableLookupOperator::with_stored_row(lower::Emitter& code, lower::Supplier columns,
                                                     const RowLayout& layout, const ir::Address& stored) {
  return [&, columns = std::move(columns)](const plan::Expression& column) {
    if (column.kind != plan::Expression::Kind::RightInput) return columns(column);
    return code.settled(code.load_column(stored, layout[column.index], nullable_if(column.may_be_null)));
  };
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
