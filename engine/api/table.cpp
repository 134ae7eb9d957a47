// Implements weir::Table and weir::TableRow.
#include "weir/table.hpp"

#include <fmt/core.h>

#include "api/row_data.hpp"
#include "base/text.hpp"
#include "project/executor_session.hpp"
#include "schema/changes.hpp"
#include "schema/constraints.hpp"

namespace weir {
namespace {

using detail::ExecutorSession;
using detail::RowData;

std::shared_ptr<const RowLayout> layout_of(const ExecutorSession& session, plan::TableId table) {
  return session.layout_of(session.executor().plan().tables[table].stream);
}

/// Turns the rows of a table's CHANGES stream into RowChanged callbacks, which run between input steps.
class ChangeSubscriber final : public detail::Subscriber {
 public:
  ChangeSubscriber(ExecutorSession& session, plan::TableId table,
                   std::function<void(const RowChanged&)> callback)
      : session_(session),
        table_(session.executor().table(table)),
        changes_(session.executor().graph().stream(session.executor().plan().tables[table].changes).layout()),
        rows_(layout_of(session, table)),
        callback_(std::move(callback)) {}

  detail::MatchTarget target() override { return {}; }

  void receive(const std::byte* row) override {
    if (has_ended()) return;
    const auto text = [&](ChangeColumn column) { return std::get<std::string>(changes_[column].read(row)); };
    const auto snapshot = [&](ChangeColumn column) -> std::optional<Row> {
      Value tuple = changes_[column].read(row);
      if (is_null(tuple)) return std::nullopt;
      return RowData::row(rows_, std::move(std::get<TupleValue>(tuple).members));
    };
    RowChanged change{changes_[kChangeType].place.load<RowChanged::ChangeType>(row),
                      text(kStoreName),
                      text(kTableName),
                      text(kChangedKey),
                      {},
                      {},
                      snapshot(kOldRow),
                      snapshot(kNewRow)};
    change.follows_gap = std::exchange(gaps_, table_.gaps()) != table_.gaps();
    if (change.old_row) change.old_field_values = change.old_row->texts();
    if (change.new_row) change.new_field_values = change.new_row->texts();
    // Unsubscribing is deferred through the same queue, so this subscriber is still alive when the posted
    // work runs.
    session_.post([this, change = std::move(change)] {
      if (!has_ended()) callback_(change);
    });
  }

 private:
  ExecutorSession& session_;
  const StoredTable& table_;
  std::uint64_t gaps_ = table_.gaps();
  const RowLayout& changes_;
  std::shared_ptr<const RowLayout> rows_;
  std::function<void(const RowChanged&)> callback_;
};

void check_constraints(const Row& row, const std::string& table) {
  ColumnFaults faults;
  for (const Column& column : RowData::of(row).layout().columns())
    meets_constraints(column, RowData::of(row).bytes(), &faults);
  if (!faults.empty())
    throw Error(fmt::format("the row does not fit {}: {}", table, faults.rejection().message));
}

const std::byte* bytes_of(const Row& row) { return RowData::of(row).bytes(); }

Row copy_of_stored(ExecutorSession& session, plan::TableId id, Slot slot) {
  const StoredTable& table = session.executor().table(id);
  return RowData::row(layout_of(session, id), table.layout().read(table.row(slot)));
}

}  // namespace

const std::string& Table::name() const { return session_->executor().plan().tables[id_].name; }
std::size_t Table::size() const { return session_->executor().table(id_).size(); }
std::uint64_t Table::gaps() const { return session_->executor().table(id_).gaps(); }
std::size_t Table::field_index(std::string_view name) const { return default_row().field_index(name); }

Row Table::default_row() const { return RowData::row(layout_of(*session_, id_)); }

const std::size_t* Table::key_columns(std::size_t given) const {
  const plan::Table& table = session_->executor().plan().tables[id_];
  if (given == table.key.size()) return table.key.data();
  throw Error(fmt::format("the key of {} is ({}), but {} given", table.name, joined(table.key_names()),
                          counted(given, "value") + (given == 1 ? " is" : " are")));
}

TableRow Table::snapshot(Row key) const {
  const StoredTable& table = session_->executor().table(id_);
  for (const std::size_t column : table.declaration().key) {
    if (key.is_null(column))
      throw Error(fmt::format("'{}' is a key, and cannot be NULL", key.field_name(column)));
  }
  const Slot slot = session_->find_in_table(id_, bytes_of(key));
  if (slot == StoredTable::kAbsent) return {*this, std::move(key), kNoVersion};
  return {*this, copy_of_stored(*session_, id_, slot), table.version(slot)};
}

void Table::remove_row(const Row& key) const {
  std::shared_ptr(session_)->change_table_or_wait(
      id_, [key = snapshot(key)](StoredTable& table) { table.remove_by_key_of(bytes_of(key)); });
}

void Table::clear() const {
  std::shared_ptr(session_)->change_table_or_wait(id_, [](StoredTable& table) { table.clear(); });
}

Table::Iterator Table::begin() const { return Iterator(*this); }

Subscription Table::subscribe_row_changed(std::function<void(const RowChanged&)> callback) const {
  session_->refuse_if_journalled("subscribe_row_changed",
                                 "make a stream from CHANGES of the table, and use Runtime::subscribe");
  return session_->subscribe(session_->executor().plan().tables[id_].changes,
                             std::make_unique<ChangeSubscriber>(*session_, id_, std::move(callback)));
}

Table::Iterator::Iterator(Table table)
    : table_(std::move(table)), pin_(table_.session_->executor().pin_slots()) {
  table_.session_->executor().table(table_.id_).find_all(slots_);
  std::ranges::reverse(slots_);
  ++*this;
}

Table::Iterator& Table::Iterator::operator++() {
  const StoredTable& table = table_.session_->executor().table(table_.id_);
  for (current_.reset(); !current_ && !slots_.empty(); slots_.pop_back()) {
    const Slot slot = slots_.back();
    if (table.has(slot))
      current_ = TableRow(table_, copy_of_stored(*table_.session_, table_.id_, slot), table.version(slot));
  }
  if (slots_.empty()) pin_.reset();
  return *this;
}

TableRow::TableRow(Table table, Row row, std::uint64_t version)
    : Row(std::move(row)), table_(std::move(table)), version_(version) {
  RowData::of(*this).fix_key();
}

void TableRow::commit() {
  if (try_commit()) return;
  std::string key;
  table_.session_->executor().table(table_.id_).append_key_text(key, bytes_of(*this));
  throw Conflict(fmt::format("the row '{}' of {} has changed since this snapshot was taken", excerpt(key),
                             table_.name()));
}

bool TableRow::try_commit() {
  check_constraints(*this, table_.name());
  bool is_committed = false;
  std::shared_ptr(table_.session_)->change_table(table_.id_, [&](StoredTable& table) {
    const std::byte* row = bytes_of(*this);
    const Slot slot = table.find_by_key_of(row);
    is_committed = table.version(slot) == version_ &&
                   (slot == StoredTable::kAbsent ? table.insert(row) : table.update(slot, row));
    if (is_committed) version_ = table.version(table.find_by_key_of(row));
  });
  return is_committed;
}

bool TableRow::try_commit_or_update() {
  if (try_commit()) return true;
  update();
  return false;
}

void TableRow::force_commit() {
  check_constraints(*this, table_.name());
  const std::shared_ptr session = table_.session_;
  if (session->is_inside_input())
    return session->change_table_or_wait(
        table_.id_, [row = Row(*this)](StoredTable& table) { table.put(bytes_of(row)); });
  session->change_table(table_.id_, [&](StoredTable& table) {
    table.put(bytes_of(*this));
    version_ = table.version(table.find_by_key_of(bytes_of(*this)));
  });
}

void TableRow::update() {
  Row key = table_.default_row();
  const RowData& own = RowData::of(*this);
  for (const Column& column : own.layout().columns()) {
    if (column.is_key) RowData::of(key).set(column, column.read(own.bytes()));
  }
  *this = table_.snapshot(std::move(key));
}

}  // namespace weir
