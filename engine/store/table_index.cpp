#include "store/table_index.hpp"

#include <utility>

namespace weir {

constexpr Slot kAbsent = KeyTable::kAbsent;

Slot TableIndex::any_match(const KeyWord* key) const {
  const Slot value = values_.find(key);
  return value != kAbsent ? first_of(value) : kAbsent;
}

void TableIndex::add_matches(const KeyWord* key, std::vector<Slot>& rows) const {
  for (Slot row = any_match(key); row != kAbsent; row = links_[row].next) rows.push_back(row);
}

ir::Int TableIndex::emit_only_match(lower::Emitter& code, const std::vector<lower::Scalar>& values,
                                    ir::Label none, ir::Label several) const {
  const ir::Int record = values_.emit_find(code, values);
  code.branch_unless(record, none);
  const ir::Address matches = ir::Address{record} + values_.payload_offset();
  code.branch_if(code.load(matches + offsetof(Matches, count), ir::Width::U32), ir::Condition::NotEqual,
                 code.constant(1), several);
  return code.load(matches + offsetof(Matches, first), ir::Width::U32);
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
  matches_of(links_[row].value) = {row, value != kAbsent ? matches_of(value).count + 1 : 1};
  if (next != kAbsent) links_[next].previous = row;
}

void TableIndex::unlink(Slot row) {
  const auto [value, previous, next] = std::exchange(links_[row], {});
  --matches_of(value).count;
  if (next != kAbsent) links_[next].previous = previous;
  if (previous != kAbsent) {
    links_[previous].next = next;
  } else if (next != kAbsent) {
    matches_of(value).first = next;
  } else {
    values_.erase(value);
  }
}

}  // namespace weir
