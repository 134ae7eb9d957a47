#include "store/table_index.hpp"

#include <utility>

namespace weir {

constexpr Slot kAbsent = KeyTable::kAbsent;

void TableIndex::add_matches(const KeyWord* key, std::vector<Slot>& rows) const {
  const Slot value = values_.find(key);
  for (Slot row = value != kAbsent ? first_of(value) : kAbsent; row != kAbsent; row = links_[row].next)
    rows.push_back(row);
}

void TableIndex::on_change(Slot slot, const std::byte* /*old_row*/, const std::byte* new_row) {
  if (slot >= links_.size()) links_.resize(std::size_t{slot} + 1);
  const KeyWord* key = new_row != nullptr ? key_.of(new_row) : nullptr;
  const Slot value = key != nullptr ? values_.find(key) : kAbsent;
  if (value != kAbsent && value == links_[slot].value) return;
  if (links_[slot].value != kAbsent) unlink(slot);
  if (key != nullptr) link(slot, key, value);
}

void TableIndex::link(Slot row, const KeyWord* key, Slot value) {
  const Slot next = value != kAbsent ? first_of(value) : kAbsent;
  links_[row] = {value != kAbsent ? value : values_.insert(key), kAbsent, next};
  set_first(links_[row].value, row);
  if (next != kAbsent) links_[next].previous = row;
}

void TableIndex::unlink(Slot row) {
  const auto [value, previous, next] = std::exchange(links_[row], {});
  if (next != kAbsent) links_[next].previous = previous;
  if (previous != kAbsent) {
    links_[previous].next = next;
  } else if (next != kAbsent) {
    set_first(value, next);
  } else {
    values_.erase(value);
  }
}

}  // namespace weir
