// A project's tables. All here belongs to the project's thread, and keeps the project's state alive.
//
// A write is an input of its own: CHANGES, queries over the table and callbacks all run before it returns. So
// it cannot run inside a stream's callback, where another input is half done. There `force_commit`, `remove`
// and `clear` wait, as a push does, and the commits that must give their outcome throw: call those through
// Project::post. A RowChanged callback runs between inputs, and may do anything.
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
  /// Several key columns are one record of CSV.
  std::string key;
  /// As Row::texts gives them. Empty where there is no such row.
  std::vector<std::string> old_field_values;
  std::vector<std::string> new_field_values;
  std::optional<Row> old_row;
  std::optional<Row> new_row;
  /// Set on the first change after a shared table has missed some. What follows are then the differences
  /// between the rows that it had and those that its store has now.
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

/// A handle, which is cheap to copy.
class Table {
 public:
  class Iterator;

  const std::string& name() const;
  std::size_t size() const;
  /// How often a shared table has missed changes, even if that made no difference.
  std::uint64_t gaps() const;
  std::size_t field_index(std::string_view name) const;

  /// Takes a value for each key column, as Row::set does. If there is no such row, the snapshot has the key
  /// and the other columns' defaults, and committing it inserts it.
  template <class... Key>
  TableRow get(const Key&... key) const;

  /// Does nothing if there is no such row.
  template <class... Key>
  void remove(const Key&... key) const {
    remove_row(row_with(key...));
  }
  /// Removes each row, in the order of their keys.
  void clear() const;

  /// Snapshots in the order of their keys. The table may change meanwhile: a row that is removed before its
  /// turn is left out, and a new one may or may not come.
  Iterator begin() const;
  static std::default_sentinel_t end() { return {}; }

  /// For every commit from now on, in their order, once the input that made it is done.
  Subscription subscribe_row_changed(std::function<void(const RowChanged&)> callback) const;

 private:
  friend class Project;
  friend class TableRow;

  Table(std::shared_ptr<detail::ExecutorSession> host, std::size_t id) : host_(std::move(host)), id_(id) {}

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

  std::shared_ptr<detail::ExecutorSession> host_;
  std::size_t id_;
};

/// A private snapshot of the row with one key, which cannot be changed. Nothing that is set is seen until it
/// is committed. A commit that breaks a constraint throws weir::Error, and changes nothing.
class TableRow : public Row {
 public:
  /// Whether the table had the row when the snapshot was taken, or last committed or updated.
  bool exists() const { return version_ != 0; }

  /// Throws weir::Conflict if the table's row is no longer the one that the snapshot was taken of.
  void commit();
  /// Gives false for that.
  [[nodiscard]] bool try_commit();
  /// The same, and then also updates the snapshot, ready for another try.
  [[nodiscard]] bool try_commit_or_update();
  /// Writes over whatever is there.
  void force_commit();

  /// Takes the snapshot afresh, which drops what was set.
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
  /// The last goes next.
  std::vector<std::uint32_t> slots_;
  std::optional<TableRow> current_;
};

template <class... Key>
TableRow Table::get(const Key&... key) const {
  return snapshot(row_with(key...));
}

}  // namespace weir
