// INSERT, UPDATE and DELETE. Each row is computed whole before the table is touched.
#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "operators/table/table_changes.hpp"
#include "operators/table/table_lookup.hpp"

namespace weir {
namespace {

using lower::Status;

std::string duplicate_key(const StoredTable& table, const std::byte* row) {
  std::string key;
  table.append_key_text(key, row);
  return fmt::format("duplicate key '{}' in {}", excerpt(key), table.declaration().name);
}

bool is_indexed(const plan::Table& table, std::size_t column) {
  bool is_read = false;
  const auto find = [&](const plan::Expr& part) -> plan::Expr {
    is_read |= part->kind == plan::Expression::Kind::RightInput && part->index == column;
    return nullptr;
  };
  for (const std::vector<plan::Expr>& index : table.indexes) {
    for (const plan::Expr& value : index) plan::rewritten(value, find);
  }
  return is_read;
}

/// Applies a SET to stored rows.
class RowChanger {
 public:
  enum class Outcome { Done, Retry, Duplicate };

  RowChanger(StoredTable& table, const std::vector<plan::Expr>& values, Arena& arena)
      : table_(table), values_(values), arena_(arena), changed_(table.layout().size()) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (is_unchanged(i)) continue;
      const Type& type = values[i]->type;
      keeps_bytes_ &= !type.is_bytes() && !type.is_nested();
      keeps_key_ &= !table.layout()[i].is_key;
      keeps_indexes_ &= !is_indexed(table.declaration(), i);
    }
  }

  void emit(lower::Expressions& values) {
    values.write_row(values_, table_.layout(), values.code().fixed(changed_.data()));
  }
  /// Whether a kernel can change the row where it lies: nothing else has to be updated, and only CHANGES
  /// watches.
  bool can_change_in_place() const {
    const std::span watchers = table_.outside_watchers();
    return table_.link() == nullptr && keeps_bytes_ && keeps_key_ && keeps_indexes_ && watchers.size() == 1 &&
           changes() != nullptr;
  }
  TableChanges* changes() const { return dynamic_cast<TableChanges*>(table_.outside_watchers().front()); }

  /// Emits the change of a record, and publishes it. `key` has the cells of the key's columns, if they are
  /// known.
  void emit_in_place(PipelineBuilder& pipeline, lower::Expressions& values, ir::Int record,
                     const std::vector<Cell>& key = {}) {
    using Strings = PipelineBuilder::Strings;
    lower::Emitter& code = pipeline.code();
    const ir::Address stored = table_.row_in(record);
    std::vector<lower::Scalar> changed;
    std::vector<lower::Scalar> old_row;
    PipelineRow new_row;
    for (const plan::Expr& value : values_) changed.push_back(code.settled(values.value_of(value)));
    for (std::size_t i = 0; i < changed.size(); ++i) {
      old_row.push_back(pipeline.lasting(code.load_column(stored, table_.layout()[i], Nullability::MaybeNull),
                                         Strings::InTable));
      const std::vector<std::size_t>& columns = table_.declaration().key;
      const auto part = static_cast<std::size_t>(std::ranges::find(columns, i) - columns.begin());
      if (part < key.size() && !changed[i].type.is_nested() && changed[i].type != Type::Double) {
        new_row.cells.push_back(key[part]);
      } else {
        new_row.add(pipeline.lasting(changed[i], Strings::InTable));
      }
    }
    lower::RowWriter writer(code, table_.layout(), stored);
    for (std::size_t i = 0; i < changed.size(); ++i)
      is_unchanged(i) ? writer.keep(changed[i]) : writer.write(changed[i]);
    table_.emit_commit(code, record);
    pipeline.publish(changes()->emit_update(pipeline, old_row, new_row, stored));
  }

  std::string duplicate_message() const { return duplicate_key(table_, changed_.data()); }

  /// Replaces the row in `slot` with the one that the kernel has written. Retry means that a shared store
  /// refused the write, which must be computed again from the newer row.
  Outcome commit(Slot slot) {
    const Slot other = keeps_key_ ? slot : table_.find_by_key_of(changed_.data());
    if (other != slot) [[unlikely]]
      return other == StoredTable::kAbsent ? move(slot) : Outcome::Duplicate;
    return table_.update(slot, changed_.data(), keeps_bytes_) ? Outcome::Done : Outcome::Retry;
  }

 private:
  bool is_unchanged(std::size_t column) const {
    return values_[column]->kind == plan::Expression::Kind::RightInput && values_[column]->index == column;
  }

  // A change of key removes the old row and inserts a new one.
  Outcome move(Slot slot) {
    const std::byte* moved = kept_row(table_.layout(), changed_.data(), arena_);
    if (!table_.remove(slot)) return Outcome::Retry;
    table_.put(moved);
    return Outcome::Done;
  }

  StoredTable& table_;
  const std::vector<plan::Expr>& values_;
  Arena& arena_;
  std::vector<std::byte> changed_;
  bool keeps_bytes_ = true;
  bool keeps_key_ = true;
  bool keeps_indexes_ = true;
};

class TableInsert final : public Operator {
 public:
  explicit TableInsert(const OperatorSetup& setup)
      : Operator(setup),
        insert_(*node().as<plan::TableInsert>()),
        table_(setup.execution_context.tables[insert_.table]),
        changer_(table_, insert_.changed_row, context().arena),
        proposed_(table_.layout().size()),
        key_(table_.key_layout().words()) {
    compile_proposal();
    if (insert_.on_conflict != ast::OnConflict::Action::Update) return;
    lower::Emitter code;
    lower::Expressions values(
        code, TableLookupOperator::row_and_stored_row(code, table_.layout(), table_.layout()));
    values.filter(insert_.change_condition);
    changer_.emit(values);
    change_ = compile(code);
  }

  void receive(const std::byte* row) override {
    const Status status = propose_.run(context(), &row);
    if (status != Status::Done) return drop(status, propose_, input(), row);
    for (bool is_done = false; !is_done;) is_done = try_to_write(row);
  }

  bool can_inline(std::size_t /*port*/) const override {
    return insert_.on_conflict == ast::OnConflict::Action::Update && changer_.can_change_in_place();
  }
  Outlet* inline_outlet(std::size_t /*port*/) override { return &changer_.changes()->outlet(); }

  void emit_row(PipelineBuilder& pipeline, std::size_t /*port*/) override {
    lower::Emitter& code = pipeline.code();
    lower::Expressions proposing(code, pipeline.columns());
    pipeline.filter(proposing, node().condition);
    std::vector<lower::Scalar> proposed;
    for (const plan::Expr& value : node().outputs)
      proposed.push_back(code.settled(proposing.value_of(value)));
    const RowKeyValues key = pipeline.key(proposing, key_columns());
    pipeline.note_lookup(table_.records(), key);
    const ir::Int record = table_.records().emit_find(code, key.values);
    const ir::Label is_new = code.label();
    code.branch_unless(record, is_new);
    code.cold_block(is_new, [&] {
      lower::RowWriter writer(code, table_.layout(), code.fixed(proposed_.data()));
      for (const lower::Scalar& value : proposed) writer.write(value);
      code.call_out<insert_proposed>(code.pointer(this));
      pipeline.exit_if_woken();
      code.jump(pipeline.skip());
    });
    const ir::Address stored = table_.row_in(record);
    const auto excluded = [&](const plan::Expression& column) { return proposed[column.index]; };
    lower::Expressions values(code,
                              TableLookupOperator::with_stored_row(code, excluded, table_.layout(), stored));
    if (insert_.change_condition) values.branch_unless_true(insert_.change_condition, pipeline.skip());
    changer_.emit_in_place(pipeline, values, record, key.cells);
  }

 private:
  static void insert_proposed(TableInsert* insert) { insert->table_.insert(insert->proposed_.data()); }

  std::vector<plan::Expr> key_columns() const {
    std::vector<plan::Expr> key;
    for (const std::size_t column : table_.declaration().key) key.push_back(node().outputs[column]);
    return key;
  }

  void compile_proposal() {
    lower::Emitter code;
    lower::Expressions values(code, lower::input_columns(code, input()));
    values.filter(node().condition);
    values.write_row(node().outputs, table_.layout(), code.fixed(proposed_.data()));
    table_.key_layout().emit_encoding(values, key_columns(), lower::KeyLayout::Use::Group,
                                      code.fixed(key_.data()));
    propose_ = compile(code);
  }

  bool try_to_write(const std::byte* row) {
    const Slot slot = table_.find(key_.data());
    if (slot == StoredTable::kAbsent) return table_.insert(key_.data(), proposed_.data());
    if (insert_.on_conflict != ast::OnConflict::Action::Update) {
      if (insert_.on_conflict == ast::OnConflict::Action::Fail)
        fail(duplicate_key(table_, proposed_.data()), input(), row);
      return true;
    }
    const std::array<const std::byte*, 2> rows{proposed_.data(), table_.row(slot)};
    if (const Status status = change_.run(context(), rows.data()); status != Status::Done) {
      drop(status, change_, input(), row);
      return true;
    }
    const RowChanger::Outcome outcome = changer_.commit(slot);
    if (outcome == RowChanger::Outcome::Duplicate) fail(changer_.duplicate_message(), input(), row);
    return outcome != RowChanger::Outcome::Retry;
  }

  const plan::TableInsert& insert_;
  StoredTable& table_;
  RowChanger changer_;
  std::vector<std::byte> proposed_;
  std::vector<KeyWord> key_;
  lower::Kernel propose_;
  lower::Kernel change_;
};

class TableUpdate final : public TableLookupOperator {
 public:
  explicit TableUpdate(const OperatorSetup& setup)
      : TableLookupOperator(setup, setup.node.as<plan::TableUpdate>()->lookup),
        update_(*node().as<plan::TableUpdate>()),
        changer_(table(), update_.changed_row, context().arena) {
    lower::Emitter code;
    lower::Expressions values(code, both_rows(code));
    // The whole condition is tested again, as after a conflict in a shared store the slot may have another
    // row.
    values.filter(node().condition);
    changer_.emit(values);
    change_ = compile(code);
  }

  void receive(const std::byte* row) override {
    for (const Slot slot : find(row).value_or(std::span<const Slot>())) {
      for (bool is_done = false; !is_done && table().has(slot);) is_done = try_to_write(row, slot);
    }
  }

  bool can_inline(std::size_t /*port*/) const override {
    return can_inline_lookup() && !update_.changed_row.empty() && changer_.can_change_in_place();
  }
  Outlet* inline_outlet(std::size_t /*port*/) override { return &changer_.changes()->outlet(); }

  void emit_row(PipelineBuilder& pipeline, std::size_t /*port*/) override {
    ir::Address stored;
    lower::Expressions values(pipeline.code(),
                              with_stored_row(pipeline.code(), pipeline.columns(), table().layout(), stored));
    const ir::Int record = emit_lookup(pipeline, values, pipeline.skip());
    stored = table().row_in(record);
    pipeline.filter(values, node().condition);
    changer_.emit_in_place(pipeline, values, record);
  }

 private:
  bool try_to_write(const std::byte* row, Slot slot) {
    const std::array rows{row, table().row(slot)};
    if (const Status status = change_.run(context(), rows.data()); status != Status::Done) {
      drop(status, change_, input(), row);
      return true;
    }
    if (update_.changed_row.empty()) return table().remove(slot);
    const RowChanger::Outcome outcome = changer_.commit(slot);
    if (outcome == RowChanger::Outcome::Duplicate) fail(changer_.duplicate_message(), input(), row);
    return outcome != RowChanger::Outcome::Retry;
  }

  const plan::TableUpdate& update_;
  RowChanger changer_;
  lower::Kernel change_;
};

}  // namespace

std::unique_ptr<Operator> make_table_insert(const OperatorSetup& setup) {
  return std::make_unique<TableInsert>(setup);
}
std::unique_ptr<Operator> make_table_update(const OperatorSetup& setup) {
  return std::make_unique<TableUpdate>(setup);
}

}  // namespace weir
