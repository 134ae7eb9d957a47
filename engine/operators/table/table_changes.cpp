#include "operators/table/table_changes.hpp"

#include "schema/changes.hpp"

namespace weir {

namespace {

const Text* changed_key(TableChanges* changes, const std::byte* row) noexcept {
  return changes->key_in_arena(row);
}

}  // namespace

TableChanges::TableChanges(const OperatorSetup& setup)
    : Operator(setup),
      table_(setup.execution_context.tables[setup.node.as<plan::TableChanges>()->table]),
      change_(outlet().layout().size()) {
  const RowLayout& layout = outlet().layout();
  layout[kStoreName].place.store(change_.data(), Text::of(table_.declaration().store.text));
  layout[kTableName].place.store(change_.data(), Text::of(table_.declaration().name));
  table_.watch(*this);
}

Text TableChanges::key_of(const std::byte* row) {
  key_.clear();
  table_.append_key_text(key_, row);
  return Text::of(key_);
}

void TableChanges::on_change(Slot /*slot*/, const std::byte* old_row, const std::byte* new_row) {
  if (!outlet().has_readers()) return outlet().count_unread_row();
  const RowLayout& layout = outlet().layout();
  const ChangeType type = old_row == nullptr   ? ChangeType::Insert
                          : new_row == nullptr ? ChangeType::Remove
                                               : ChangeType::Update;
  layout[kChangeType].place.store(change_.data(), type);
  layout[kChangedKey].place.store(change_.data(), key_of(new_row != nullptr ? new_row : old_row));
  write_tuple(layout[kOldRow], old_row);
  write_tuple(layout[kNewRow], new_row);
  receive(change_.data());
}

void TableChanges::write_tuple(const Column& tuple, const std::byte* row) {
  if (row == nullptr) return tuple.write(change_.data(), {});
  tuple.place.set_null(change_.data(), false);
  copy_columns(table_.layout().columns(), row, tuple.members, change_.data());
}

const Text* TableChanges::key_in_arena(const std::byte* row) {
  Arena& arena = context().arena;
  return new (arena.allocate(sizeof(Text))) Text(kept_text(key_of(row), arena));
}

PipelineRow TableChanges::emit_update(PipelineBuilder& pipeline, const std::vector<lower::Scalar>& old_row,
                                      const PipelineRow& new_row, ir::Address stored) {
  lower::Emitter& code = pipeline.code();
  const RowLayout& layout = outlet().layout();
  PipelineRow row;
  row.add({Type::Int, code.constant(ir::to_word(ChangeType::Update))});
  for (const std::string* name : {&table_.declaration().store.text, &table_.declaration().name})
    row.add(
        {.type = Type::String, .word = code.pointer(name->data()), .size = code.constant(std::ssize(*name))});
  row.add(code.load_value(Type::String,
                          {code.call_pure<changed_key>(code.pointer(this), code.pointer_to(stored))}));
  row.add({.type = layout[kOldRow].type, .members = old_row});
  row.add({layout[kNewRow].type});
  row.cells.insert(row.cells.end(), new_row.cells.begin(), new_row.cells.end());
  return row;
}

}  // namespace weir
