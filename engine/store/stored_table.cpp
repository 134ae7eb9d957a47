#include "store/stored_table.hpp"

#include <algorithm>

#include "formats/csv/csv_writer.hpp"
#include "formats/value/value_text.hpp"
#include "schema/row_order.hpp"

namespace weir {

bool has_lower_key(const RowLayout& layout, const std::vector<std::size_t>& key, const std::byte* a,
                   const std::byte* b) {
  for (const std::size_t column : key) {
    if (const std::int64_t order = compare_values(layout[column], a, b); order != 0) return order < 0;
  }
  return false;
}

StoredTable::StoredTable(const plan::Table& table, StoreDriver* driver, KernelContext& context,
                         ir::Backend& backend)
    : declaration_(table),
      context_(context),
      layout_(table.schema),
      key_(table.key_columns(), lower::KeyLayout::Use::Group, layout_, context, backend),
      rows_(key_.layout(), sizeof(Version) + layout_.size(), context.pool),
      replaced_(layout_.size()),
      link_(driver != nullptr ? driver->open(table.name, layout_, table.key) : nullptr) {
  for (const std::vector<plan::Expr>& columns : table.indexes)
    watch(indexes_.emplace_back(columns, layout_, context, backend));
}

void StoredTable::sort_by_key(std::vector<Slot>& slots) const {
  std::ranges::sort(slots,
                    [&](Slot a, Slot b) { return has_lower_key(layout_, declaration_.key, row(a), row(b)); });
}

std::vector<Slot> StoredTable::lowest_slots(std::size_t count) const {
  if (count == 0) return {};
  if (key_heap_ && count < size()) return key_heap_->first(count);
  std::vector<Slot> slots;
  slots.reserve(size());
  rows_.for_each([&](Slot slot) { slots.push_back(slot); });
  if (count >= size()) return slots;
  key_heap_ = std::make_unique<KeyHeap>(std::move(slots), [this](Slot a, Slot b) {
    return has_lower_key(layout_, declaration_.key, row(a), row(b));
  });
  return key_heap_->first(count);
}

void StoredTable::find_by_index(std::size_t index, const KeyWord* key, std::vector<Slot>& slots) const {
  slots.clear();
  indexes_[index].add_matches(key, slots);
  sort_by_key(slots);
}

void StoredTable::find_all(std::vector<Slot>& slots) const {
  slots.clear();
  rows_.for_each([&](Slot slot) { slots.push_back(slot); });
  sort_by_key(slots);
}

void StoredTable::append_key_text(std::string& out, const std::byte* row) const {
  const std::vector<std::size_t>& key = declaration_.key;
  if (key.size() == 1) return append_column(out, layout_[key.front()], row);
  for (const std::size_t& column : key) {
    if (&column != key.data()) out += ',';
    append_csv_cell(out, layout_[column], row);
  }
}

bool StoredTable::commit_to_store(Slot slot, const std::byte* row, WriteKind kind) {
  // Others would take what a warm-up writes for news.
  if (!context_.is_live) return true;
  const bool removes = kind == WriteKind::Remove;
  // Changes that the store delivers before this write may free the bytes that the row borrows, so it is
  // copied.
  return link_->commit({kept_row(layout_, row, context_.arena), removes, version(slot), ++writes_}, *this);
}

bool StoredTable::insert(const KeyWord* key, const std::byte* row) {
  if (link_ != nullptr) return commit_to_store(kAbsent, row, WriteKind::Upsert);
  add(key, row, commits_ + 1);
  return true;
}

bool StoredTable::remove(Slot slot) {
  if (link_ != nullptr) return commit_to_store(slot, row(slot), WriteKind::Remove);
  erase(slot, commits_ + 1);
  return true;
}

void StoredTable::put(const std::byte* row) {
  for (bool is_done = false; !is_done;) {
    const Slot slot = find_by_key_of(row);
    is_done = slot == kAbsent ? insert(row) : update(slot, row);
  }
}

void StoredTable::remove_by_key_of(const std::byte* row) {
  Slot slot = find_by_key_of(row);
  while (slot != kAbsent && !remove(slot)) slot = find_by_key_of(row);
}

void StoredTable::clear() {
  std::vector<Slot> slots;
  find_all(slots);
  for (const Slot slot : slots) {
    for (bool is_done = false; !is_done && has(slot);) is_done = remove(slot);
  }
}

void StoredTable::poll() {
  if (link_ != nullptr) link_->poll(*this);
}

void StoredTable::apply(const StoreChange& change) {
  const Slot slot = find_by_key_of(change.row);
  if (change.removes) {
    if (slot != kAbsent) erase(slot, change.version);
  } else if (slot == kAbsent) {
    add(key_.of(change.row), change.row, change.version);
  } else {
    replace(slot, change.row, change.version);
  }
}

void StoredTable::reload(std::span<const StoreChange> rows) {
  ++loads_;
  std::vector<Slot> kept;
  for (const StoreChange& change : rows) kept.push_back(find_by_key_of(change.row));
  std::ranges::sort(kept);
  std::vector<Slot> slots;
  find_all(slots);
  for (const Slot slot : slots) {
    if (!std::ranges::binary_search(kept, slot)) erase(slot, commits_);
  }
  // A store that has lost its data reuses version numbers, so the values are compared too.
  for (const StoreChange& change : rows) {
    const Slot slot = find_by_key_of(change.row);
    const auto is_same = [&](const Column& column) {
      return compare_values(column, row(slot), change.row) == 0;
    };
    if (version(slot) != change.version || !std::ranges::all_of(layout_.columns(), is_same)) apply(change);
  }
}

std::vector<StoreChange> StoredTable::snapshot() const {
  std::vector<StoreChange> all;
  all.reserve(size());
  rows_.for_each([&](Slot slot) { all.push_back({.row = row(slot), .version = version(slot)}); });
  return all;
}

void StoredTable::restore_row(const std::byte* row, Version version) {
  const Slot slot = add_without_notifying(key_.of(row), row, version);
  for (TableIndex& index : indexes_) index.on_change(slot, nullptr, row);
}

void StoredTable::add(const KeyWord* key, const std::byte* row, Version version) {
  notify(add_without_notifying(key, row, version), nullptr, row);
}

Slot StoredTable::add_without_notifying(const KeyWord* key, const std::byte* row, Version version) {
  const Slot slot = rows_.insert(key);
  std::byte* const stored = set_version(slot, version);
  copy_words(stored, row, layout_.size());
  keep_strings(layout_, stored, context_.pool);
  if (key_heap_) key_heap_->insert(slot);
  return slot;
}

// The new row may borrow any of the old row's strings, so the old ones are released last.
void StoredTable::replace_with_bytes(std::byte* stored, const std::byte* row) {
  std::byte* const old_row = replaced_.data();
  copy_words(old_row, stored, layout_.size());
  copy_words(stored, row, layout_.size());
  for (const Place& place : layout_.strings()) {
    if (place.is_null(row)) continue;
    const auto text = place.load<Text>(row);
    const auto old_text = place.load<Text>(old_row);
    const bool is_same = !place.is_null(old_row) && text.size == old_text.size &&
                         (text.data == old_text.data || text.view() == old_text.view());
    place.store(stored, is_same ? old_text : kept_text(text, context_.pool));
    if (is_same) place.set_null(old_row, true);
  }
  release_strings(layout_, old_row, context_.pool);
}

void StoredTable::erase(Slot slot, Version version) {
  const std::byte* const stored = set_version(slot, version);
  notify(slot, stored, nullptr);
  if (key_heap_) key_heap_->erase(slot);
  release_strings(layout_, stored, context_.pool);
  rows_.erase(slot);
}

}  // namespace weir
