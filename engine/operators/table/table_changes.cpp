// CHANGES: publishes a row for each insert, update and removal in a table.
#include "operators/core/operator.hpp"
#include "schema/changes.hpp"

namespace weir {
namespace {

// The rows are always queued, as their readers run after all the table's writers.
class TableChanges final : public Operator, TableWatcher {
 public:
  explicit TableChanges(const OperatorSetup& setup)
      : Operator(setup),
        table_(setup.execution_context.tables[setup.node.as<plan::TableChanges>()->table]),
        change_(outlet().layout().size()) {
    const RowLayout& layout = outlet().layout();
    layout[kStoreName].place.store(change_.data(), Text::of(table_.declaration().store.text));
    layout[kTableName].place.store(change_.data(), Text::of(table_.declaration().name));
    table_.watch(*this);
  }

  void receive(const std::byte* row) override { outlet().publish_later(row); }

  void on_change(Slot /*slot*/, const std::byte* old_row, const std::byte* new_row) override {
    if (!outlet().has_readers()) return outlet().count_unread_row();
    const RowLayout& layout = outlet().layout();
    const ChangeType type = old_row == nullptr   ? ChangeType::Insert
                            : new_row == nullptr ? ChangeType::Remove
                                                 : ChangeType::Update;
    layout[kChangeType].place.store(change_.data(), type);
    key_.clear();
    table_.append_key_text(key_, new_row != nullptr ? new_row : old_row);
    layout[kChangedKey].place.store(change_.data(), Text::of(key_));
    write_tuple(layout[kOldRow], old_row);
    write_tuple(layout[kNewRow], new_row);
    receive(change_.data());
  }

 private:
  void write_tuple(const Column& tuple, const std::byte* row) {
    if (row == nullptr) return tuple.write(change_.data(), {});
    tuple.place.set_null(change_.data(), false);
    copy_columns(table_.layout().columns(), row, tuple.members, change_.data());
  }

  StoredTable& table_;
  std::vector<std::byte> change_;
  std::string key_;
};

}  // namespace

std::unique_ptr<Operator> make_table_changes(const OperatorSetup& setup) {
  return std::make_unique<TableChanges>(setup);
}

}  // namespace weir
