// Reads and writes a project's tables from C++.
//
// All the objects here belong to the project's thread, and keep the project's state alive.
//
// A write is an input step of its own: CHANGES, queries over the table and callbacks all run before it
// returns. So it cannot run inside a stream's callback, where another input step is half done. There
// `force_commit`, `remove` and `clear` are deferred, as a push is, and the commits that must report their
// outcome throw: call those through Project::post. A RowChanged callback runs between input steps, and may do
// anything.
#pragma once

#include <functional>
#include <iterator>
#include <optional>

#include "weir/error.hpp"
#include "weir/row.hpp"
#include "weir/subscription.hpp"

namespace weir {
namespace detail {
class ExecutorSession;
}

class TableRow;

/// One commit to a table.
struct RowChanged {
  enum ChangeType : int { Insert = 1, Remove = 2, Update = 3 };

  ChangeType change_type;
  std::string store_name;
  std::string table_name;
  /// The row's key as text. Several key columns form one CSV record.
  std::string key;
  /// The fields of the old and the new row, as Row::texts returns them. Empty where there is no such row.
  std::vector<std::string> old_field_values;
  std::vector<std::string> new_field_values;
  std::optional<Row> old_row;
  std::optional<Row> new_row;
  /// Set on the first change after a shared table has missed some. The changes from there on are the
  /// differences between the rows that the table had and those that its store has now.
  bool follows_gap = false;

  /// "INSERT", "REMOVE" or "UPDATE".
  std::string_view change_type_string() const {
    return change_type == Insert ? "INSERT" : change_type == Remove ? "REMOVE" : "UPDATE";
  }
};

/// What TableRow::commit throws when another commit came first.
class Conflict : public Error {
 public:
  using Error::Error;
};

/// A handle to a table, which is cheap to copy.
class Table {
 public:
  class Iterator;

  const std::string& name() const;
  std::size_t size() const;
  /// How often a shared table has missed changes, even if that made no difference.
  std::uint64_t gaps() const;
  std::size_t field_index(std::string_view name) const;

  /// Returns a snapshot of a row. Takes a value for each key column, as Row::set does. If there is no such
  /// row, the snapshot has the key and the other columns' defaults, and committing it inserts it.
  template <class... Key>
  TableRow get(const Key&... key) const;

  /// Does nothing if there is no such row.
  template <class... Key>
  void remove(const Key&... key) const {
    remove_row(row_with(key...));
  }
  /// Removes each row, in the order of their keys.
  void clear() const;

  /// Iterates over snapshots of the rows, in key order. The table may change meanwhile: a row that is removed
  /// before it is reached is left out, and a new one may or may not be visited.
  Iterator begin() const;
  static std::default_sentinel_t end() { return {}; }

  /// Calls `callback` for every commit from now on, in order, once the input step that made the commit is
  /// done.
  Subscription subscribe_row_changed(std::function<void(const RowChanged&)> callback) const;

 private:
  friend class Project;
  friend class TableRow;

  Table(std::shared_ptr<detail::ExecutorSession> session, std::size_t id)
      : session_(std::move(session)), id_(id) {}

  template <class... Key>
  Row row_with(const Key&... key) const {
    Row row = default_row();
    const std::size_t* column = key_columns(sizeof...(key));
    (row.set(*column++, key), ...);
    return row;
  }
  Row default_row() const;
  const std::size_t* key_columns(std::size_t given) const;
  TableRow snapshot(Row key) const;
  void remove_row(const Row& key) const;

  std::shared_ptr<detail::ExecutorSession> session_;
  std::size_t id_;
};

/// A private snapshot of the row with one key. The key cannot be changed. Values that are set are not visible
/// to others until they are committed. A commit that breaks a constraint throws weir::Error, and changes
/// nothing.
class TableRow : public Row {
 public:
  /// Whether the table had the row when the snapshot was taken, or last committed or updated.
  bool exists() const { return version_ != 0; }

  /// Writes the row to the table. Throws weir::Conflict if the table's row has changed since the snapshot.
  void commit();
  /// Like `commit`, but returns false on a conflict.
  [[nodiscard]] bool try_commit();
  /// Like `try_commit`, but after a conflict it also calls `update`, ready for another try.
  [[nodiscard]] bool try_commit_or_update();
  /// Writes the row to the table, even if the table's row has changed since the snapshot.
  void force_commit();

  /// Takes the snapshot again, which discards the values that were set.
  void update();

 private:
  friend class Table;

  TableRow(Table table, Row row, std::uint64_t version);

  Table table_;
  std::uint64_t version_;
};

class Table::Iterator {
 public:
  using value_type = TableRow;
  using difference_type = std::ptrdiff_t;

  const TableRow& operator*() const { return *current_; }
  const TableRow* operator->() const { return &*current_; }
  Iterator& operator++();
  void operator++(int) { ++*this; }
  bool operator==(std::default_sentinel_t /*end*/) const { return !current_; }

 private:
  friend class Table;

  explicit Iterator(Table table);

  Table table_;
  /// The slots that are still to be visited, in reverse order.
  std::vector<std::uint32_t> slots_;
  /// Keeps the project from moving its rows to other slots.
  std::shared_ptr<const void> pin_;
  std::optional<TableRow> current_;
};

template <class... Key>
TableRow Table::get(const Key&... key) const {
  return snapshot(row_with(key...));
}

}  // namespace weir
