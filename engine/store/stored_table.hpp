// The in-memory storage of a SQL table: its rows, their versions, its indexes and its link to a shared store.
#pragma once

#include <deque>

#include "plan/plan.hpp"
#include "schema/row_copy.hpp"
#include "store/key_heap.hpp"
#include "store/store_driver.hpp"
#include "store/table_index.hpp"

namespace weir {

/// Whether row `a` comes before row `b` in the order of the key's columns.
bool has_lower_key(const RowLayout& layout, const std::vector<std::size_t>& key, const std::byte* a,
                   const std::byte* b);

/// One project's copy of a table: a KeyTable whose payload is a version and a row. A row keeps its slot until
/// it is removed, or the project's state is compacted.
class StoredTable final : public Replica {
 public:
  static constexpr Slot kAbsent = KeyTable::kAbsent;

  /// `driver` is null for the store `memory`.
  StoredTable(const plan::Table& table, StoreDriver* driver, KernelContext& context, ir::Backend& backend);

  const plan::Table& declaration() const { return declaration_; }
  const RowLayout& layout() const { return layout_; }
  /// The key layout of the given index, or by default of the table's primary key.
  const lower::KeyLayout& key_layout(std::optional<std::size_t> index = {}) const {
    return index ? indexes_[*index].key_layout() : key_.layout();
  }

  std::size_t size() const { return rows_.size(); }
  Slot find(const KeyWord* key) const { return rows_.find(key); }
  /// Finds the stored row that has the same key columns as `row`.
  Slot find_by_key_of(const std::byte* row) const { return find(key_.of(row)); }
  bool has(Slot slot) const { return rows_.has(slot); }
  const std::byte* row(Slot slot) const { return rows_.payload(slot) + sizeof(Version); }
  Version version(Slot slot) const {
    return slot == kAbsent ? kNoVersion : Place{}.load<Version>(rows_.payload(slot));
  }

  // These two return slots sorted by key. Unlike slot order, key order does not depend on the table's
  // history, so a restored table or a replica produces the same results as the original.
  void find_by_index(std::size_t index, const KeyWord* key, std::vector<Slot>& slots) const;
  Slot find_any_by_index(std::size_t index, const KeyWord* key) const {
    return indexes_[index].any_match(key);
  }
  void find_all(std::vector<Slot>& slots) const;
  /// Visits each row's slot without sorting. The order depends on the table's history, so no result may
  /// depend on it.
  template <class Visit>
  void for_each_unordered(const Visit& visit) const {
    rows_.for_each(visit);
  }

  /// The slots of the `count` rows with the lowest keys, in no particular order. The first call that leaves
  /// rows out builds a heap, which writes then maintain, so the cost of later calls does not depend on the
  /// table's size.
  std::vector<Slot> lowest_slots(std::size_t count) const;

  // These emit lookups and writes into a kernel.

  const KeyTable& records() const { return rows_; }
  const KeyTable& index_values(std::size_t index) const { return indexes_[index].values(); }
  /// Returns the address of the only record that has these values in the index, or jumps to one of the
  /// labels.
  ir::Int emit_find_by_index(lower::Emitter& code, std::size_t index,
                             const std::vector<lower::Scalar>& values, ir::Label none,
                             ir::Label several) const {
    return rows_.emit_record(code, indexes_[index].emit_only_match(code, values, none, several));
  }
  ir::Address row_in(ir::Int record) const {
    return ir::Address{record} + rows_.payload_offset() + sizeof(Version);
  }
  /// Counts a commit of the record, which the kernel changes in place. No watcher is told.
  void emit_commit(lower::Emitter& code, ir::Int record) const {
    code.increase(code.fixed(&commits_), 1);
    code.store(ir::Address{record} + rows_.payload_offset(), code.load(code.fixed(&commits_)));
  }
  /// The watchers besides the table's indexes.
  std::span<TableWatcher* const> outside_watchers() const {
    return std::span(watchers_).subspan(indexes_.size());
  }

  /// Appends the row's key as text: a single column as a file would have it, or several as a CSV record.
  void append_key_text(std::string& out, const std::byte* row) const;

  // A write returns false if a shared store has refused it because of a conflict. The table then has what the
  // other writer wrote, and the caller retries from there. Rows must meet the table's constraints.

  /// `key` must be the row's key, and must not be in the table yet. The row must not borrow from this table.
  bool insert(const KeyWord* key, const std::byte* row);
  bool insert(const std::byte* row) { return insert(key_.of(row), row); }
  /// `row` must have the same key as the row in `slot`. `keeps_bytes` means that its strings, blobs and lists
  /// still point to the stored ones, so they need no copy.
  bool update(Slot slot, const std::byte* row, bool keeps_bytes = false) {
    if (link_ != nullptr) [[unlikely]]
      return commit_to_store(slot, row, WriteKind::Upsert);
    replace(slot, row, commits_ + 1, keeps_bytes);
    return true;
  }
  bool remove(Slot slot);

  /// Inserts or updates the row, and retries until the write succeeds.
  void put(const std::byte* row);
  void remove_by_key_of(const std::byte* row);
  void clear();
  /// Applies the changes that have arrived from the shared store.
  void poll();

  /// Null for the store `memory`.
  StoreLink* link() const { return link_.get(); }
  /// How often the table has missed some of its store's changes, and was reloaded.
  std::uint64_t gaps() const { return loads_ == 0 ? 0 : loads_ - 1; }

  /// Watchers must be added before the first row.
  void watch(TableWatcher& watcher) { watchers_.push_back(&watcher); }

  void apply(const StoreChange& change) override;
  void reload(std::span<const StoreChange> rows) override;
  std::vector<StoreChange> snapshot() const override;

  /// The counters that are saved along with the rows and their versions.
  struct Counts {
    Version commits;
    std::uint64_t writes;
  };
  Counts counts() const { return {commits_, writes_}; }
  /// Adds a row from saved state. It updates the indexes, but notifies no other watcher.
  void restore_row(const std::byte* row, Version version);
  void restore_counts(const Counts& counts) {
    commits_ = counts.commits;
    writes_ = counts.writes;
  }

 private:
  enum class WriteKind { Upsert, Remove };

  bool commit_to_store(Slot slot, const std::byte* row, WriteKind kind);
  void sort_by_key(std::vector<Slot>& slots) const;

  void add(const KeyWord* key, const std::byte* row, Version version);
  Slot add_without_notifying(const KeyWord* key, const std::byte* row, Version version);
  void replace(Slot slot, const std::byte* row, Version version, bool keeps_bytes = false) {
    std::byte* const stored = set_version(slot, version);
    notify(slot, stored, row);
    if (!keeps_bytes) return replace_with_bytes(stored, row);
    copy_words(stored, row, layout_.size());
  }
  void replace_with_bytes(std::byte* stored, const std::byte* row);
  void erase(Slot slot, Version version);

  /// Sets the slot's version, and returns its row.
  std::byte* set_version(Slot slot, Version version) {
    commits_ = std::max(commits_, version);
    Place{}.store(rows_.payload(slot), version);
    return rows_.payload(slot) + sizeof(Version);
  }
  void notify(Slot slot, const std::byte* old_row, const std::byte* new_row) {
    for (TableWatcher* watcher : watchers_) watcher->on_change(slot, old_row, new_row);
  }

  const plan::Table& declaration_;
  KernelContext& context_;
  RowLayout layout_;
  RowKey key_;
  KeyTable rows_;
  std::deque<TableIndex> indexes_;
  std::vector<TableWatcher*> watchers_;
  std::vector<std::byte> replaced_;
  std::unique_ptr<StoreLink> link_;
  /// Null until `lowest_slots` needs it.
  mutable std::unique_ptr<KeyHeap> key_heap_;
  Version commits_ = 0;
  std::uint64_t writes_ = 0;
  std::uint64_t loads_ = 0;
  Pool::OnClear on_clear_{context_.pool, [this] { key_heap_.reset(); }};
};

}  // namespace weir
