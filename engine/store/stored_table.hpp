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

/// A table's rows, as one project has them. A row keeps its slot for as long as it is there, but any write
/// may move its bytes.
class StoredTable final : public Replica {
 public:
  static constexpr Slot kAbsent = KeyTable::kAbsent;

  /// `driver` is null for the store `memory`.
  StoredTable(const plan::Table& table, StoreDriver* driver, KernelContext& context, ir::Backend& backend);

  const plan::Table& declaration() const { return declaration_; }
  const RowLayout& layout() const { return layout_; }
  /// Of an index, or else of the table's own key.
  const lower::KeyLayout& key_layout(std::optional<std::size_t> index = {}) const {
    return index ? indexes_[*index].key_layout() : key_.layout();
  }

  std::size_t size() const { return rows_.size(); }
  Slot find(const KeyWord* key) const { return rows_.find(key); }
  /// By the key columns of a row.
  Slot find_like(const std::byte* row) const { return find(key_.of(row)); }
  bool has(Slot slot) const { return rows_.has(slot); }
  const std::byte* row(Slot slot) const { return rows_.payload(slot) + sizeof(Version); }
  Version version(Slot slot) const {
    return slot == kAbsent ? kNoVersion : Place{}.load<Version>(rows_.payload(slot));
  }

  // Rows come in the order of their keys, which unlike their slots does not depend on the table's past.
  void find_by_index(std::size_t index, const KeyWord* key, std::vector<Slot>& slots) const;
  void find_all(std::vector<Slot>& slots) const;
  /// Visits each row's slot without sorting. The order depends on the table's past, so no result may.
  template <class Visit>
  void for_each_unordered(const Visit& visit) const {
    rows_.for_each(visit);
  }

  /// The slots of the `count` rows with the lowest keys, in no particular order. The first call that leaves
  /// rows out builds a heap, which writes then keep up, so later calls do not depend on the table's size.
  std::vector<Slot> lowest_slots(std::size_t count) const;
  void reserve(std::size_t rows) { rows_.reserve(rows); }

  /// One key column as a file has it, or several as a record of CSV.
  void append_key_text(std::string& out, const std::byte* row) const;

  // A write gives false if a shared store has refused it. The table then has what another writer wrote, and
  // the caller starts again from there. Rows must meet the table's constraints.

  /// The key is the row's, and must be absent. The row must not borrow from this table.
  bool insert(const KeyWord* key, const std::byte* row);
  bool insert(const std::byte* row) { return insert(key_.of(row), row); }
  /// The row has the same key. `keeps_bytes` says that its strings, blobs and lists are still the stored
  /// ones.
  bool update(Slot slot, const std::byte* row, bool keeps_bytes = false) {
    if (link_ != nullptr) [[unlikely]]
      return commit_to_store(slot, row, WriteKind::Upsert);
    replace(slot, row, commits_ + 1, keeps_bytes);
    return true;
  }
  bool remove(Slot slot);

  /// Inserts or updates, whatever is there.
  void put(const std::byte* row);
  void remove_like(const std::byte* row);
  void clear();
  /// Takes the changes that its store has for it.
  void poll();

  /// Null for the store `memory`.
  StoreLink* link() const { return link_.get(); }
  /// How often it has missed some of its store's changes, and was loaded again.
  std::uint64_t gaps() const { return loads_ == 0 ? 0 : loads_ - 1; }

  /// Only before the first row.
  void watch(TableWatcher& watcher) { watchers_.push_back(&watcher); }

  void apply(const StoreChange& change) override;
  void reload(std::span<const StoreChange> rows) override;

  /// With the rows and their versions, all that is saved.
  struct Counts {
    Version commits;
    std::uint64_t writes;
  };
  Counts counts() const { return {commits_, writes_}; }
  /// Only the indexes hear of it.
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
  Slot add_quietly(const KeyWord* key, const std::byte* row, Version version);
  void replace(Slot slot, const std::byte* row, Version version, bool keeps_bytes = false) {
    std::byte* const stored = stamped(slot, version);
    notify(slot, stored, row);
    if (!keeps_bytes) return replace_with_bytes(stored, row);
    copy_words(stored, row, layout_.size());
  }
  void replace_with_bytes(std::byte* stored, const std::byte* row);
  void erase(Slot slot, Version version);

  /// Gives the slot's row.
  std::byte* stamped(Slot slot, Version version) {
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
  mutable std::unique_ptr<KeyHeap> lowest_;
  Version commits_ = 0;
  std::uint64_t writes_ = 0;
  std::uint64_t loads_ = 0;
};

}  // namespace weir
