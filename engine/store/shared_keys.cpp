#include "store/shared_keys.hpp"

#include <algorithm>

namespace weir {

namespace {

std::byte* record_for(SharedKeys* keys, const KeyWord* key) { return keys->find_or_insert(key); }

}  // namespace

std::size_t SharedKeys::add_part(std::span<const std::byte> blank) {
  blank_.insert(blank_.end(), blank.begin(), blank.end());
  blank_.resize(aligned_to(8, blank_.size()));
  return table_.widen(blank.size());
}

std::byte* SharedKeys::find(const KeyWord* key) {
  const Slot slot = table_.find(key);
  return slot != KeyTable::kAbsent ? table_.record(slot) : nullptr;
}

std::byte* SharedKeys::find_or_insert(const KeyWord* key) {
  if (std::byte* const found = find(key)) return found;
  collect();
  const Slot slot = table_.insert(key);
  header_of(table_.record(slot)) = {slot, 0};
  std::ranges::copy(blank_, table_.payload(slot) + sizeof(Header));
  ++unused_;
  return table_.record(slot);
}

ir::Int SharedKeys::emit_find(lower::Emitter& code, const std::vector<lower::Scalar>& key, Missing missing) {
  if (missing == Missing::Null) return table_.emit_find(code, key);
  return table_.emit_find(
      code, key, [&](ir::Int stored) { return code.call_out<record_for>(code.pointer(this), stored); });
}

// The scan takes a step for each slot, and is paid for by the records that it removes.
void SharedKeys::collect() {
  constexpr std::size_t kMinUnusedBytes = std::size_t{1} << 20U;
  if (unused_ * 2 <= table_.size() || unused_ * 16 <= table_.slots() ||
      (unused_ <= kMaxKeptUnused && unused_ * table_.record_size() <= kMinUnusedBytes))
    return;
  if (std::exchange(unused_, 0) == table_.size()) return table_.clear();
  table_.for_each([&](Slot slot) {
    if (header_of(table_.record(slot)).users == 0) table_.erase(slot);
  });
}

}  // namespace weir
