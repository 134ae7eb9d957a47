// INSERT, UPDATE and DELETE. Each row is computed whole before the table is touched.
#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "operators/table/table_lookup.hpp"

namespace weir {
namespace {

using lower::Status;

std::string duplicate_key(const StoredTable& table, const std::byte* row) {
  std::string key;
  table.append_key_text(key, row);
  return fmt::format("duplicate key '{}' in {}", excerpt(key), table.declaration().name);
}

/// Applies a SET to stored rows.
class RowChanger {
 public:
  enum class Outcome { Done, Retry, Duplicate };

  RowChanger(StoredTable& table, const std::vector<plan::Expr>& values, Arena& arena)
      : table_(table), values_(values), arena_(arena), changed_(table.layout().size()) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (values[i]->kind == plan::Expression::Kind::RightInput && values[i]->index == i) continue;
      const Type& type = values[i]->type;
      keeps_bytes_ &= !type.is_bytes() && !type.is_nested();
      keeps_key_ &= !table.layout()[i].is_key;
    }
  }

  void emit(lower::Expressions& values) {
    values.write_row(values_, table_.layout(), values.code().fixed(changed_.data()));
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

 private:
  void compile_proposal() {
    lower::Emitter code;
    lower::Expressions values(code, lower::input_columns(code, input()));
    values.filter(node().condition);
    values.write_row(node().outputs, table_.layout(), code.fixed(proposed_.data()));
    std::vector<plan::Expr> key;
    for (const std::size_t column : table_.declaration().key) key.push_back(node().outputs[column]);
    table_.key_layout().emit_encoding(values, key, lower::KeyLayout::Use::Group, code.fixed(key_.data()));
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
